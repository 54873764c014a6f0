"""What one column of a sample holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onlinelin.data.vocabulary import Name
from onlinelin.features.table.columns import hours_of
from onlinelin.features.table.notation import folded, read_moment, read_number
from onlinelin.features.table.rules import Kind, Rules
from onlinelin.io.survey.profile import Profile

FEWEST_FOR_IDS = 50
"""Fewer rows than this cannot show that a column never repeats."""
_FEWEST_FOR_WORDS = 20
FEW_VALUES = 12
"""A column with no more different values than this may be codes, however they look."""
_GLANCE = 200  # distinct texts, which are enough to rule out numbers or dates
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|idx|index|key|no|row|rownum|serial))$|[a-z]I[dD]$|^(?i:id)[\W_]")
_TIME_NAME = re.compile(r"(?i)^t$|year|month|week|day|hour|time|age")
_UNIT = re.compile(r"^[-+(−]?([$€£¥₹])|[\d.,](?:\s*([%$€£¥₹])|\s+([^\d\s()]{1,12}))\)?$")
_SPREADSHEET_DAYS = (36526, 51136)  # from 2000 to 2039
_PLAIN_RULES = Rules()


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    needs_declaring: bool = False
    """Whether a `Table` could take its first value for another kind."""
    is_id: bool = False
    decimals: tuple[str, ...] = (".", ",")
    """The decimal marks under which its text is numbers."""
    has_commas: bool = False
    has_fractions: bool = False
    unit: str = ""
    orders: tuple[bool | None, ...] = (None,)
    """The values of `day_first` under which its text is dates."""
    misfit: Any = None
    """A value that is not of its kind."""
    remark: str | None = None
    """The topic of a note on it."""


def judge(name: Name, profile: Profile, *, is_typed: bool) -> Verdict:
    """Return what a column that nobody has declared holds. If `is_typed`, its table could have stored numbers."""
    if profile.is_coded:
        return Verdict(Kind.CATEGORY, needs_declaring=True)
    if (amounts := profile.amounts) is not None and not (is_typed and profile.is_text):
        return of_amounts(name, amounts) if len(amounts) else Verdict(Kind.UNKNOWN)
    if not profile.is_text and hours_of(profile.column, _PLAIN_RULES) is not None:
        return Verdict(Kind.DATE)
    kinds = set(map(_PLAIN_RULES.kind_of, profile.others))
    if not profile.texts:
        if len(kinds) > 1:
            return Verdict(Kind.CATEGORY, needs_declaring=True)
        return Verdict(kinds.pop(), needs_declaring=profile.has_markers) if kinds else Verdict(Kind.UNKNOWN)
    verdict = (kinds <= {Kind.NUMBER} and as_numbers(name, profile)) or (kinds <= {Kind.DATE} and as_dates(profile))
    if not verdict:
        return _of_texts(profile, is_mixed=bool(kinds - {Kind.CATEGORY}))
    if is_typed and verdict.kind is Kind.NUMBER and not (kinds or _are_amounts(profile, verdict)):
        is_sound = verdict.misfit is None and not verdict.unit
        return replace(_of_texts(profile, is_mixed=False), remark="quoted numbers" if is_sound else None)
    return verdict


def as_numbers(name: Name, profile: Profile, *, is_declared: bool = False) -> Verdict | None:
    """Return the verdict on a column of text that is numbers, perhaps but for a misfit; or None if it is not."""
    texts = profile.texts
    unit = _unit_of(texts)
    glance = [_is_number(text, unit) for text in texts[:_GLANCE]]
    if not (is_declared or profile.others) and 4 * sum(glance) < len(glance):
        return None
    readings = {mark: [read_number(text, mark, unit) for text in texts] for mark in ".,"}
    best = min(readings.values(), key=lambda numbers: numbers.count(None))
    stored = [
        _PLAIN_RULES.amount(name, value) for value in profile.others if _PLAIN_RULES.kind_of(value) is Kind.NUMBER
    ]
    numbers = np.array([*(number for number in best if number is not None), *stored])
    words = [text for text, number in zip(texts, best, strict=True) if number is None]
    has_fractions = bool((numbers != np.floor(numbers)).any())
    if not is_declared and _are_codes(profile, words, len(numbers), has_fractions, unit):
        return None
    is_single = profile.counts.total() == len(profile.counts)
    return Verdict(
        Kind.NUMBER,
        needs_declaring=True,
        is_id=is_single and not (words or unit) and _is_id(name, numbers),
        decimals=tuple(mark for mark, own in readings.items() if own.count(None) == len(words)),
        has_commas=any("," in text for text in texts),
        has_fractions=has_fractions,
        unit=unit,
        misfit=words[0] if words else None,
    )


def as_dates(profile: Profile) -> Verdict | None:
    """Return the verdict on a column of text that is dates, perhaps but for a misfit; or None if it is not."""
    if hours_of(profile.column, _PLAIN_RULES) is not None:
        return Verdict(Kind.DATE)
    texts = profile.texts
    if 2 * sum(map(_is_date, texts[:_GLANCE])) < len(texts[:_GLANCE]):
        return None
    unclear = [text for text in texts if read_moment(text) is None]
    if not unclear:
        return Verdict(Kind.DATE, needs_declaring=profile.has_markers)
    misfits = {order: [text for text in unclear if read_moment(text, order) is None] for order in (True, False)}
    fewest = min(misfits.values(), key=len)
    if len(fewest) > 2 and 10 * len(fewest) > len(texts):
        return None
    orders = tuple(order for order, own in misfits.items() if len(own) == len(fewest))
    if len(fewest) == len(unclear):
        return Verdict(Kind.DATE, misfit=fewest[0]) if len(texts) > FEW_VALUES else None
    return Verdict(Kind.DATE, needs_declaring=True, orders=orders, misfit=fewest[0] if fewest else None)


def respellings(profile: Profile) -> list[str]:
    """Return the first categories that differ only in letter case, or in a full stop at the end."""
    groups: dict[str, list[str]] = {}
    for text in profile.texts[: 5 * _GLANCE]:
        if len(key := folded(text)) > 1 and key not in ("true", "false"):
            groups.setdefault(key, []).append(text)
    return next((group for group in groups.values() if len(group) > 1), [])


def of_amounts(name: Name, amounts: np.ndarray) -> Verdict:
    first, last = _SPREADSHEET_DAYS
    may_be_days = len(amounts) >= _FEWEST_FOR_WORDS and first <= amounts.min() < amounts.max() <= last
    return Verdict(
        Kind.NUMBER,
        is_id=_is_id(name, amounts),
        has_fractions=bool((amounts != np.floor(amounts)).any()),
        remark="days" if may_be_days else None,
    )


def _of_texts(profile: Profile, *, is_mixed: bool) -> Verdict:
    texts = profile.texts
    n = sum(map(profile.counts.__getitem__, texts))
    glance = texts[:_GLANCE]
    n_words = sum(min(len(text.split()), 4) for text in glance)
    has_letters = 2 * sum(map(str.isalpha, "".join(glance)[:2000])) > len("".join(glance)[:2000])
    if n >= _FEWEST_FOR_WORDS and 2 * len(texts) > n and n_words >= 2 * len(glance) and has_letters:
        return Verdict(Kind.TEXT, needs_declaring=True, remark="sentences")
    remark = "rare" if FEWEST_FOR_IDS <= n < 2 * len(texts) else None
    if is_mixed or 2 * sum(map(str.isdecimal, glance)) > len(glance):
        remark = "codes"
    is_id = FEWEST_FOR_IDS <= n == len(texts) and not profile.others
    return Verdict(
        Kind.CATEGORY,
        needs_declaring=is_mixed or any(map(_is_date, glance)),
        is_id=is_id,
        remark=remark,
    )


def _is_id(name: Name, amounts: np.ndarray) -> bool:
    """Return whether whole numbers never repeat, and are named as ids are, count the rows, or are long and alike."""
    n = len(amounts)
    if n < FEWEST_FOR_IDS or not float(amounts[0]).is_integer() or (amounts != np.floor(amounts)).any():
        return False
    if len(set(amounts.tolist())) < n:
        return False
    lowest = float(amounts.min())
    highest = float(amounts.max())
    counts_rows = highest - lowest < 1.1 * n and not _TIME_NAME.search(str(name))
    is_alike = lowest >= 10**7 and len(f"{lowest:.0f}") == len(f"{highest:.0f}")
    return bool(_ID_NAME.search(str(name))) or counts_rows or is_alike


def _are_codes(profile: Profile, words: Sequence[str], n_numbers: int, has_fractions: bool, unit: str) -> bool:
    """Return whether numbers, with some words among them, are categories rather than amounts with a fault."""
    if not words:
        return unit.isalpha() and not has_fractions and n_numbers <= FEW_VALUES
    share = sum(map(profile.counts.__getitem__, words)) / profile.counts.total()
    has_digits = all(any(map(str.isdigit, word)) for word in words)
    if not n_numbers or (share > 0.5 and len(words) > 2):
        return True
    if has_fractions:
        return n_numbers <= 2 < len(words)
    if share >= 0.1:
        return has_digits or len(words) > 2 or n_numbers <= FEW_VALUES
    return len(words) > 2 and has_digits and not any(" " in word for word in words)


def _are_amounts(profile: Profile, verdict: Verdict) -> bool:
    """Return whether texts that could have been stored as numbers show that they were meant as such all the same."""
    if not (verdict.has_fractions or verdict.unit or profile.has_markers) or is_padded(profile):
        return False
    numbers = [read_number(text, verdict.decimals[0], verdict.unit) for text in profile.texts]
    return len(set(numbers)) == len(numbers) or len(numbers) > _GLANCE


def is_padded(profile: Profile) -> bool:
    """Return whether some text has a leading zero, as codes do."""
    return any(text[0] == "0" and text[1:2].isdigit() for text in profile.texts)


def _unit_of(texts: Sequence[str]) -> str:
    """Return the sign or word that stands beside most of the first numbers, if one does."""
    found = [_UNIT.search(text) for text in texts[:20]]
    units = [match[1] or match[2] or match[3] for match in found if match]
    return units[0] if units and 2 * units.count(units[0]) > len(found) else ""


def _is_number(text: str, unit: str) -> bool:
    return read_number(text, ".", unit) is not None or read_number(text, ",", unit) is not None


def _is_date(text: str) -> bool:
    return read_moment(text, True) is not None or read_moment(text, False) is not None

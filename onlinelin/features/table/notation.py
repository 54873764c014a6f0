"""How numbers, dates and missing cells are written as text."""

import datetime
import math
import re
import unicodedata
from contextlib import suppress

MARKERS = frozenset((
    "", "?", "-", "--", ".", "na", "n/a", "nan", "nat", "<na>", "null", "none", "\\n",
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
))  # fmt: skip
"""In any letter case, these stand for a missing number or date."""
TRUTHS = ("false", "true")
MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip

Moment = datetime.date | datetime.time


def _number_pattern(point: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '’])\d{{3}}(?:(?P=gap)\d{{3}})*"
    return re.compile(rf"[-+]?(?:(?:{groups}|\d+)(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_ACCOUNTED_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")

_CLOCK = (
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?)? ?(?P<half>[ap]m)? ?"
    r"(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
)
_DATES = [
    re.compile(rf"{date}(?:(?:t|,? +){_CLOCK})?", re.ASCII | re.IGNORECASE)
    for date in (
        r"(?P<year>\d{4})([-/])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})\.(?P<month>\d\d)\.(?P<day>\d\d)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)-(?P<second>\d\d?)-(?P<year>\d{4})",
        r"(?P<day>\d\d?)([- ])(?P<month>[a-z]{3,9})\2(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_MAY_BE_MOMENT = re.compile(r"\d{1,4}[-/.: ]|[A-Za-z]{3,9} \d", re.ASCII)
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]\d):[0-5]\d(\.\d+)?", re.ASCII)
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}


def tidy(text: str) -> str:
    """Return a cell's text trimmed, with its accents composed."""
    return unicodedata.normalize("NFC", text.strip())


def folded(name: object) -> str:
    """Return what two spellings of a name or a label share: all but letter case, and blanks or stops at the ends."""
    return tidy(str(name)).casefold().rstrip(".")


def read_number(text: str, decimal: str = ".", unit: str = "") -> float | None:
    """Return the number that a text spells, NaN for a marker of a missing one, or else None.

    >>> read_number("1.234,5 €", ",", "€"), read_number("(1,200)"), read_number("1,5")
    (1234.5, -1200.0, None)
    """
    text = text.strip()
    if text.lower() in MARKERS:
        return math.nan
    if unit:
        text = re.sub(rf"\s*{re.escape(unit)}\s*", "", text, count=1)
    if not text.isascii():
        wide_digits = {ord(letter): unicodedata.normalize("NFKC", letter) for letter in text if letter >= "！"}
        text = re.sub(r"\s", " ", text.translate(wide_digits)).replace("−", "-")
    if negative := _ACCOUNTED_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if number := _NUMBERS[decimal].fullmatch(text):
        return float((text.replace(number["gap"], "") if number["gap"] else text).replace(",", "."))
    return float(text) if _INFINITY.fullmatch(text) else None


def read_moment(text: str, day_first: bool | None = None) -> Moment | None:
    """Return the date or time that a text spells, if it does. One such as 1/2/2024 is read only given `day_first`.

    >>> read_moment("1/2/2024 3:00 pm", day_first=True)
    datetime.datetime(2024, 2, 1, 15, 0)
    """
    if text[4:8:3] == "--" and text[10:11] in "T ":
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(text)
    if not _MAY_BE_MOMENT.match(text):
        return None
    if clock := _TIME_OF_DAY.fullmatch(text):
        return datetime.time(int(clock[1]), int(clock[2]))
    for pattern in _DATES:
        if found := pattern.fullmatch(text):
            with suppress(ValueError, KeyError):
                return _built(found.groupdict(), day_first)
    return None


def _built(parts: dict[str, str], day_first: bool | None) -> datetime.datetime | None:
    if "first" in parts:
        if day_first is None:
            return None
        parts["day"] = parts["first" if day_first else "second"]
        parts["month"] = parts["second" if day_first else "first"]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NUMBERS[parts["month"].lower()]
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = None
    if parts["zone"]:
        offset = "Z" if parts["zone"].isalpha() else parts["zone"]
        zone = datetime.time.fromisoformat(f"00{offset}").tzinfo
    return datetime.datetime(year, month, int(parts["day"]), hour, int(parts["minute"] or 0), tzinfo=zone)

"""What one cell means. Dicts, frames and files all go by these rules."""

import datetime
import enum
import math
import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from onlinelin.data.vocabulary import Name
from onlinelin.errors import InputError, Message, Option
from onlinelin.features.table.notation import MARKERS, MONTHS, TRUTHS, Moment, read_moment, read_number, tidy
from onlinelin.features.words import BagOfWords


class Kind(enum.Enum):
    UNKNOWN = "unknown"
    """The column has had no telling value yet."""
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"
    IGNORED = "ignored"


FEWEST_WORDS = 4
"""An undeclared category of this many words is likely a sentence, so it gives its words too."""
_LONGEST_PHRASE = 200  # letters; past these, it gives only its words
_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_NUMBER_TYPES = (numbers.Real, Decimal, np.bool_, datetime.timedelta)


class Rules:
    """The arguments are a `Table`'s parameters. An error names the column, and leaves the row to the caller."""

    def __init__(
        self,
        *,
        categorical: Collection[Name] = (),
        verbatim: Collection[Name] = (),
        missing: Collection[str] = (),
        decimal: str = ".",
        units: Mapping[Name, str] | None = None,
        day_first: bool | None = None,
        ngrams: int = 1,
    ) -> None:
        self._categorical = set(categorical)
        self._verbatim = set(verbatim)
        self._missing = {"", *missing}
        self._decimal = decimal
        self._units = units or {}
        self._day_first = day_first
        self._bag = BagOfWords(ngrams)
        self._special = {*TRUTHS, *map(str.lower, missing)}
        readings = (read_number(marker, decimal) for marker in missing)
        self.missing_numbers = [number for number in readings if number is not None and number == number]
        """The declared markers that are numbers, such as −999."""

    @property
    def has_markers(self) -> bool:
        return len(self._missing) > 1

    @property
    def has_decimal_point(self) -> bool:
        return self._decimal == "."

    def kind_of(self, value: Any) -> Kind:
        """Return the kind that a column's first value gives it. A marker such as NA shows nothing."""
        if isinstance(value, str):
            text = tidy(value)
            if self._is_marker(text):
                return Kind.UNKNOWN
            return Kind.CATEGORY if read_moment(text, self._day_first) is None else Kind.DATE
        if is_missing(value):
            return Kind.UNKNOWN
        if isinstance(value, Moment | np.datetime64):
            return Kind.DATE
        if isinstance(value, bool | np.bool_ | enum.Enum):
            return Kind.CATEGORY
        return Kind.NUMBER if isinstance(value, _NUMBER_TYPES) else Kind.CATEGORY

    def amount(self, column: Name, value: Any) -> float:
        """Return a cell of a column of numbers, or NaN if it is missing."""
        if isinstance(value, str):
            number = self._read_amount(column, tidy(value))
        elif is_missing(value):
            return math.nan
        elif isinstance(value, datetime.timedelta | np.timedelta64):
            number = float(np.timedelta64(value) / np.timedelta64(1, "s"))
        elif isinstance(value, _NUMBER_TYPES):
            number = as_float(value)
        else:
            raise misfit(column, "numbers", value)
        return math.nan if number in self.missing_numbers else number

    def names(self, column: Name, kind: Kind, value: Any) -> tuple[str, ...]:
        """Return the features that a cell of any other column switches on."""
        if kind is Kind.DATE:
            return self._parts(column, value)
        if kind is Kind.TEXT:
            return tuple(f"{column}={word}" for word in self.words(self.text(column, value)))
        if type(value) is str and value.isalnum() and value.isascii() and value.lower() not in self._special:
            return (f"{column}={value}",)
        return self._category(column, value)

    def words(self, text: str) -> dict[str, float]:
        """Return the words and runs of words that a text has, as keys."""
        return self._bag.transform_one(text)

    def text(self, column: Name, value: Any) -> str:
        """Return a cell as text, which is empty if it is missing."""
        if isinstance(value, str):
            text = tidy(value)
        elif is_missing(value):
            return ""
        elif column in self._verbatim and isinstance(value, float | Decimal):
            text = str(value)
        else:
            text = _spelt(column, value)
        return "" if text in self._missing else text

    def moment(self, column: Name, value: Any) -> Moment | None:
        """Return a cell of a column of dates, in UTC if it has a zone; or None if it is missing."""
        if isinstance(value, str):
            text = value.strip()
            if self._is_marker(text):
                return None
            moment: Any = read_moment(text, self._day_first)
        elif is_missing(value):
            return None
        else:
            moment = value.astype("M8[us]").item() if isinstance(value, np.datetime64) else value
        if not isinstance(moment, Moment):
            raise self._not_a_date(column, value)
        if isinstance(moment, datetime.datetime) and moment.tzinfo:
            try:
                return moment.astimezone(datetime.UTC)
            except OverflowError:  # at the end of the calendar
                return moment
        return moment

    def _is_marker(self, text: str) -> bool:
        return text in self._missing or text.lower() in MARKERS

    def _read_amount(self, column: Name, text: str) -> float:
        number = math.nan if text in self._missing else read_number(text, self._decimal, self._units.get(column, ""))
        if number is not None:
            return number
        other_mark = "," if self._decimal == "." else "."
        if read_number(text, other_mark) is None:
            raise misfit(column, "numbers", text)
        raise misfit(column, "numbers", text, Message("for that decimal mark use ", Option("decimal", other_mark)))

    def _category(self, column: Name, value: Any) -> tuple[str, ...]:
        text = self.text(column, value)
        if not text:
            return ()
        if text.lower() in TRUTHS:
            text = text.lower()
        if column in self._categorical:
            text = whole[1] if (whole := _WHOLE_WITH_POINT.fullmatch(text)) else text
        elif column not in self._verbatim and len(text.split(maxsplit=FEWEST_WORDS)) >= FEWEST_WORDS:
            phrases = [text] if len(text) <= _LONGEST_PHRASE else []
            return tuple(f"{column}={part}" for part in dict.fromkeys([*phrases, *self.words(text)]))
        return (f"{column}={text}",)

    def _parts(self, column: Name, value: Any) -> tuple[str, ...]:
        moment = self.moment(column, value)
        if moment is None:
            return ()
        hours, weekdays, months = part_names(column)
        if isinstance(moment, datetime.time):
            return (hours[moment.hour],)
        return hours[getattr(moment, "hour", 0)], weekdays[moment.weekday()], months[moment.month - 1]

    def _not_a_date(self, column: Name, value: Any) -> InputError:
        orders = [first for first in (True, False) if isinstance(value, str) and read_moment(value.strip(), first)]
        if not orders:
            return misfit(column, "dates", value)
        advice = Message("say which comes first, with ", Option("day_first", True), " or ", Option("day_first", False))
        return misfit(column, "dates", value, advice)


@cache
def part_names(column: Name) -> tuple[list[str], list[str], list[str]]:
    """Return the features of a column of dates: for each hour, each weekday from Monday, and each month."""
    return (
        [f"{column}=hour {hour}" for hour in range(24)],
        [f"{column}=weekday {day}" for day in _WEEKDAYS],
        [f"{column}=month {month[:3].title()}" for month in MONTHS],
    )


def is_missing(value: Any) -> bool:
    """Return whether a value is None, or any library's NaN, NaT or NA."""
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | np.generic | Decimal) and bool(value != value)


def misfit(column: Name, holds: str, value: Any, advice: str | None = None) -> InputError:
    """Return the error for a cell that is not of its column's kind."""
    if is_nested(value):
        return nested(column)
    advice = advice or Message("if it marks a missing cell use ", Option("missing", str(value)[:60]))
    cause = f"column {column!r} has {holds}, but {value!r:.60} is not one; "
    return InputError(Message(cause, advice, "; for categories use ", Option("categorical", column)))


def nested(column: Name) -> InputError:
    return InputError(Message(f"column {column!r} is nested; flatten it, or use ", Option("ignore", column)))


def is_nested(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | enum.Enum)


def as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _spelt(column: Name, value: Any) -> str:
    """Return one spelling for a value that is not text, whichever type holds it."""
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(value, bool | np.bool_):
        return TRUTHS[bool(value)]
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]").item()
    if isinstance(value, numbers.Real | Decimal):
        is_whole = abs(value) < math.inf and value == int(value)  # type: ignore[operator, arg-type]
        return str(int(value)) if is_whole else repr(float(value))  # type: ignore[arg-type]
    if isinstance(value, datetime.datetime):
        zone = "+00" if value.tzinfo else ""
        moment = value.astimezone(datetime.UTC) if zone else value
        return f"{moment:%Y-%m-%d %H:%M:%S.%f}".rstrip("0").rstrip(".") + zone
    if is_nested(value):
        raise nested(column)
    if type(value).__str__ is object.__str__:
        raise InputError(f"column {column!r} has {value!r:.60}, which is not a number, a text or a date")
    return str(value)

"""Text as counts of words and n-grams."""

import sys
import unicodedata
from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import InputError, Message, Option
from onlinelin.features.transform import Transform
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable, vector
from onlinelin.jit.cpython import OBJECT, address, failed
from onlinelin.jit.primitives import FNV_START, fnv, scramble
from onlinelin.model.call import Call
from onlinelin.model.parameters import Range

_UNKNOWN, _SEPARATOR, _LETTER = range(3)
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)  # filled in as characters are met
_LONGEST_NGRAM = 8
_SPACE = ord(" ")
_FEWEST_FOR_ROWS = 32  # texts; fewer go through dicts
_FIRST_NAMES = 2**15
# A slot of a batch's words has a hash, a number, and one more than the word's latest entry.
_SLOT = 4
_NUMBER, _LATEST = 1, 2
_ROW, _ROW_START, _END, _N_NAMES, _IS_FULL, _STARTS = range(6)
_code_points = types.ExternalFunction("PyUnicode_AsUCS4", OBJECT(OBJECT, types.voidptr, types.intp, types.intc))
_new_text = types.ExternalFunction("PyUnicode_FromKindAndData", OBJECT(types.intc, types.voidptr, types.intp))


def _scanner(count: Compiled) -> Compiled:
    """Make a function that calls `count(sink, letters, start, stop)` for each word and run of words of a text.

    It returns 0; or one more than a character whose kind is unknown; or −1 if memory has run out.
    """

    @jitable
    def scan(sink: Any, text: Any, ngrams: int, kinds: Any, room: Any) -> int:
        starts = room[:_LONGEST_NGRAM]
        letters = room[_LONGEST_NGRAM:]
        size = cpython.text_length(text)
        if size + 1 > len(letters) or not address(_code_points(text, letters.ctypes.data, size, 0)):
            failed()
            return -1
        for position in range(size):
            if kinds[letters[position]] == _UNKNOWN:
                return integer(letters[position]) + 1
        # Words are moved up to stand one space apart, so that each n-gram is one run of letters.
        end = words = 0
        in_word = False
        for position in range(size + 1):
            if position < size and kinds[letters[position]] == _LETTER:
                if not in_word:
                    starts[words % _LONGEST_NGRAM] = end
                    words += 1
                letters[end] = letters[position]
                end += 1
                in_word = True
            elif in_word:
                for n in range(1, min(ngrams, words) + 1):
                    count(sink, letters, starts[(words - n) % _LONGEST_NGRAM], end)
                letters[end] = _SPACE
                end += 1
                in_word = False
        return -1 if failed() else 0

    return scan


@jitable
def _count_in_bag(sink: Any, letters: Any, start: int, stop: int) -> None:
    bag, one = sink
    name = _new_text(4, letters[start:].ctypes.data, stop - start)
    if address(name):
        old = cpython.dict_get(bag, name)
        count = cpython.new_float(cpython.float_value(old) + 1.0) if address(old) else one
        if address(count):
            cpython.dict_set(bag, name, count)
            if address(old):
                cpython.release(count)
        cpython.release(name)


@jitable
def _count_in_row(sink: Any, letters: Any, start: int, stop: int) -> None:
    """A word becomes a string only the first time that a batch has it. It is known again by a 64-bit hash."""
    names, slots, values, indices, tally = sink
    code = np.uint64(FNV_START)
    for position in range(start, stop):
        code = fnv(code, letters[np.uintp(position)])
    key = integer(code) | 1
    mask = len(slots) - _SLOT
    slot = integer(scramble(code)) & mask
    while slots[slot] and slots[slot] != key:
        slot = (slot + _SLOT) & mask
    if not slots[slot]:
        if tally[_N_NAMES] == cpython.list_size(names):
            tally[_IS_FULL] = 1
            return
        name = _new_text(4, letters[start:].ctypes.data, stop - start)
        if not address(name):
            return
        cpython.set_list_item(names, tally[_N_NAMES], name)
        slots[slot] = key
        slots[slot + _NUMBER] = tally[_N_NAMES]
        tally[_N_NAMES] += 1
    if slots[slot + _LATEST] > tally[_ROW_START]:
        values[slots[slot + _LATEST] - 1] += 1.0
        return
    values[tally[_END]] = 1.0
    indices[tally[_END]] = slots[slot + _NUMBER]
    tally[_END] += 1
    slots[slot + _LATEST] = tally[_END]


_scan_into_bag = _scanner(_count_in_bag)
_scan_into_row = _scanner(_count_in_row)


def _fill_bag(text: Any, ngrams: int, kinds: Any, room: Any, bag: Any, one: Any) -> int:
    return _scan_into_bag((bag, one), text, ngrams, kinds, room)


def _fill_rows(
    texts: Any, ngrams: int, kinds: Any, room: Any, names: Any, slots: Any, values: Any, indices: Any, tally: Any
) -> int:
    """`tally` ends with each row's start. A text with a new character stops it, and it can go on from there."""
    starts = tally[_STARTS:]
    while tally[_ROW] < len(starts) - 1 and not tally[_IS_FULL]:
        text = cpython.list_item(texts, tally[_ROW])
        status = _scan_into_row((names, slots, values, indices, tally), text, ngrams, kinds, room)
        if status:
            return status
        tally[_ROW] += 1
        starts[tally[_ROW]] = tally[_ROW_START] = tally[_END]
    return 0


@cache
def _compiled(function: Any) -> Compiled:
    common = (OBJECT, types.intp, vector(np.uint8), vector(np.uint32, writable=True), OBJECT)
    whole = vector(np.intp, writable=True)
    rows = (whole, vector(np.float64, writable=True), vector(np.int32, writable=True), whole)
    return entry_point(function, (*common, *((OBJECT,) if function is _fill_bag else rows)), nogil=False)


def _meet_letters(text: str, status: int) -> None:
    """Find the kinds of a text's characters, after a scan of it has stopped."""
    if status < 0:
        raise MemoryError
    for letter in set(text):
        _KINDS[ord(letter)] = _LETTER if letter == "_" or unicodedata.category(letter)[0] in "LMN" else _SEPARATOR


def _as_rows(texts: list[str], ngrams: int) -> NamedRows | None:
    """Return the texts' counts; or None if they might be too many for one matrix."""
    from scipy.sparse import csr_array

    lengths = list(map(len, texts))
    most = ngrams * (sum(lengths) + len(texts)) // 2
    if most >= 2**31:
        return None
    room = np.empty(max(lengths) + 1 + _LONGEST_NGRAM, np.uint32)
    values = np.empty(most)
    indices = np.empty(most, np.int32)
    most_names = min(2 ** most.bit_length(), _FIRST_NAMES)
    while True:
        names: list[Any] = [None] * most_names
        slots = np.zeros(2 * _SLOT * most_names, np.intp)
        tally = np.zeros(_STARTS + len(texts) + 1, np.intp)
        while status := _compiled(_fill_rows)(texts, ngrams, _KINDS, room, names, slots, values, indices, tally):
            _meet_letters(texts[tally[_ROW]], status)
        if not tally[_IS_FULL]:
            break
        most_names *= 4
    del names[tally[_N_NAMES] :]
    entries = (values[: tally[_END]], indices[: tally[_END]], tally[_STARTS:].astype(np.int32))
    return NamedRows(csr_array(entries, (len(texts), len(names))), names) if names else None


class BagOfWords(Transform):
    """Turn a text into a dict from each word, and each run of words, to how often it occurs.

    A word is a run of letters, combining marks, digits and underscores, in any script.

    Args:
        ngrams: The longest run of words. Runs are joined by one space.
        lowercase: Fold the text to lower case first.

    >>> BagOfWords(ngrams=2).transform_one("Not good, not bad")
    {'not': 2.0, 'good': 1.0, 'not good': 1.0, 'good not': 1.0, 'bad': 1.0, 'not bad': 1.0}
    """

    ngrams: Annotated[int, Range(at_least=1, at_most=_LONGEST_NGRAM)] = 1
    lowercase: bool = True

    def transform_one(self, x: str) -> dict[Any, float]:
        if not isinstance(x, str):
            if isinstance(x, NamedRows) and len(x) == 1:
                return self.transform_many(x)[0]
            raise InputError(f"a bag of words needs a string, not {x!r:.60}")
        text = str.lower(x) if self.lowercase else x
        bag: dict[Any, float] = {}
        room = np.empty(str.__len__(text) + 1 + _LONGEST_NGRAM, np.uint32)
        while status := _compiled(_fill_bag)(text, self.ngrams, _KINDS, room, bag, 1.0):
            _meet_letters(text, status)
        return bag

    def transform_many(self, X: Any) -> list[dict[Any, float]]:
        """From a list of texts, or from a table that was read with `text=`, whose other features get the prefix ":"."""
        if isinstance(X, str) or not hasattr(X, "__iter__") or hasattr(X, "columns"):
            raise InputError(f"a bag of words needs a list or a column of texts, not {X!r:.60}")
        if isinstance(X, NamedRows) and X.texts is None:
            raise InputError(Message("a bag of words needs a column of text; name one with ", Option("text")))
        texts: Any = X.texts if isinstance(X, NamedRows) else list(X)
        try:
            bags = list(map(self.transform_one, texts))
        except InputError as error:
            raise InputError(
                error.cause, next(row for row, text in enumerate(texts) if not isinstance(text, str))
            ) from None
        if isinstance(X, NamedRows) and X.shape[1]:
            for bag, others in zip(bags, NamedRows(X.matrix, [f":{name}" for name in X.names]), strict=True):
                bag.update(others)
        return bags

    def _one(self, x: Any, call: Call | None) -> dict[Any, float]:
        return self.transform_one(x)

    def _many(self, X: Any, call: Call) -> Any:
        texts = X.tolist() if hasattr(X, "tolist") else X
        is_many = type(texts) is list and len(texts) >= _FEWEST_FOR_ROWS and set(map(type, texts)) == {str}
        if call.is_shown or not is_many or type(self) is not BagOfWords:
            return super()._many(X, call)
        rows = _as_rows(list(map(str.lower, texts)) if self.lowercase else list(texts), self.ngrams)
        return super()._many(X, call) if rows is None else rows

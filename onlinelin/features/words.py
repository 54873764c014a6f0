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
from onlinelin.model.call import Call
from onlinelin.model.parameters import Range

_UNKNOWN, _SEPARATOR, _LETTER = range(3)
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)  # filled in as characters are met
_LONGEST_NGRAM = 8
_SPACE = ord(" ")
_code_points = types.ExternalFunction("PyUnicode_AsUCS4", OBJECT(OBJECT, types.voidptr, types.intp, types.intc))
_new_text = types.ExternalFunction("PyUnicode_FromKindAndData", OBJECT(types.intc, types.voidptr, types.intp))


@jitable
def _count(bag: Any, letters: Any, start: int, stop: int, one: Any) -> None:
    name = _new_text(4, letters[start:].ctypes.data, stop - start)
    if address(name):
        old = cpython.dict_get(bag, name)
        count = cpython.new_float(cpython.float_value(old) + 1.0) if address(old) else one
        if address(count):
            cpython.dict_set(bag, name, count)
            if address(old):
                cpython.release(count)
        cpython.release(name)


def _fill(bag: Any, text: Any, ngrams: int, kinds: Any, room: Any, one: Any) -> int:
    """Return 0; or one more than a character whose kind is unknown; or −1 if memory has run out."""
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
                _count(bag, letters, starts[(words - n) % _LONGEST_NGRAM], end, one)
            letters[end] = _SPACE
            end += 1
            in_word = False
    return -1 if failed() else 0


@cache
def _filler() -> Compiled:
    numbers = vector(np.uint32, writable=True)
    return entry_point(_fill, (OBJECT, OBJECT, types.intp, vector(np.uint8), numbers, OBJECT), nogil=False)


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
        while status := _filler()(bag, text, self.ngrams, _KINDS, room, 1.0):
            if status < 0:
                raise MemoryError
            for letter in set(text):
                _KINDS[ord(letter)] = (
                    _LETTER if letter == "_" or unicodedata.category(letter)[0] in "LMN" else _SEPARATOR
                )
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

"""The compiled side of the shortcuts: from one Python object, through a chain of stages, to a Python answer.

These functions are compiled once for all models. They hold the GIL and run no Python code, so each is one step as
far as other threads can tell. Whatever they cannot do they decline, with nothing changed, by answering
NotImplemented. The general path then does the job or explains the fault.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data.gathering import Lookup, add_unseen, can_look_up, gather_row, lookup
from onlinelin.data.importance import HEAVIEST
from onlinelin.data.inputs import Rows
from onlinelin.data.labels import LARGEST_TARGET
from onlinelin.data.marks import mark_of
from onlinelin.data.vocabulary import RecentKeys
from onlinelin.engine.heads.outputs import best
from onlinelin.engine.heads.single import side_of
from onlinelin.engine.stage import GUESS, IS_DISTINCT, WIDTH, Record, hand_on
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable
from onlinelin.jit.cpython import OBJECT, address, none, object_at, type_of
from onlinelin.jit.unpacking import INDEX_VECTOR, OPAQUE, form_of, item, unpacker, vector_letter
from onlinelin.model.guard import LEARNING, SCORING

BINARY, MULTICLASS, REGRESSION = range(3)
TASK, TAKES_WEIGHTS, ARRAY_TYPE, ROWS_TYPE = range(4)  # the entries of `Shortcut.facts`
CONTAINER_TYPES = (id(np.ndarray), id(Rows))

# A door is a tuple: a gate, and a list with a `Shortcut` or None at 2·(LEARNING or SCORING) + (is it sparse).
_GATE, _SHORTCUTS = 0, 1


class Shortcut(NamedTuple):
    """A chain of stages that is bound to a buffer of one row, and to one allocation of each state."""

    stage: Any
    facts: Any
    width: Any
    """A view of the width in the ledger of the first machine."""
    values: Any
    indices: Any
    starts: Any
    extent: Any
    vocabulary: Any
    names: Lookup
    marks: Any
    codes: Any
    """The dict from labels to their codes."""
    guesses: Any
    code: Any
    """The target, as an integer. The stages read the same bytes in their own dtype."""
    number: Any
    """The target, as a float."""
    weight: Any
    record: Record


def _shortcut_form() -> Any:
    floats = form_of(np.zeros(1))
    unsigned = form_of(np.zeros(1, np.uint32))
    forms = dict.fromkeys(("stage", "vocabulary", "codes", "guesses"), OPAQUE)
    forms |= dict.fromkeys(("facts", "width", "extent", "code"), INDEX_VECTOR)
    forms |= dict.fromkeys(("values", "number", "weight"), floats)
    forms |= {"indices": unsigned, "starts": unsigned, "marks": unsigned}
    forms["names"] = form_of(lookup({}, RecentKeys(1), 1))
    forms["record"] = form_of(Record(np.zeros(1), np.zeros(1, np.int32), np.zeros((1, 1))))
    return Shortcut, tuple(forms[name] for name in Shortcut._fields)


unpack_shortcut = unpacker(_shortcut_form())
_unpack_words = unpacker(INDEX_VECTOR)
_doubles, _singles, _longs, _truths, _unsigned = (
    unpacker((np.dtype(letter), 1, "A")) for letter in ("d", "f", "l", "?", "I")
)
_DOUBLE, _SINGLE, _LONG, _TRUTH, _UNSIGNED, _SIGNED = b"dfl?Ii"


@jitable
def copy_values(source: Any, start: int, size: int, target: Any) -> int:
    """Return the size, or −1 if there is not room."""
    if size > len(target) or not 0 <= start <= start + size <= len(source):
        return -1
    for position in range(size):
        target[position] = source[np.uintp(start + position)]
    return size


@jitable
def _read_array(x: Any, values: Any) -> int:
    letter = vector_letter(x)
    if letter == _DOUBLE:
        return copy_values(_doubles(x), 0, len(_doubles(x)), values)
    if letter == _SINGLE:
        return copy_values(_singles(x), 0, len(_singles(x)), values)
    if letter == _LONG:
        return copy_values(_longs(x), 0, len(_longs(x)), values)
    return copy_values(_truths(x), 0, len(_truths(x)), values) if letter == _TRUTH else -1


@jitable
def _read_list(x: Any, values: Any, number_types: Any) -> int:
    size = cpython.list_size(x)
    if size > len(values):
        return -1
    for position in range(size):
        values[position] = cpython.number(cpython.list_item(x, position), number_types)
    return size


@jitable
def _has_32_bits(vector: Any) -> bool:
    """A negative index is read as a huge one, which the loop refuses."""
    letter = vector_letter(vector)
    return (letter == _UNSIGNED) | (letter == _SIGNED)


@jitable
def _read_rows(x: Any, shortcut: Shortcut) -> bool:
    """Copy a sparse `Rows` of one row."""
    batch = item(x, 0)
    values, indices, starts = item(batch, 0), item(batch, 1), item(batch, 2)
    if address(item(x, 1)) != address(shortcut.vocabulary) or address(indices) == none():
        return False
    if vector_letter(values) != _DOUBLE or not (_has_32_bits(indices) and _has_32_bits(starts)):
        return False
    bounds = _unsigned(starts)
    if len(bounds) != 2:
        return False
    start = integer(bounds[0])
    size = integer(bounds[1]) - start
    shortcut.starts[1] = size
    shortcut.extent[WIDTH] = cpython.as_int(item(batch, 4))
    shortcut.extent[IS_DISTINCT] = cpython.as_int(item(batch, 5))
    has_values = copy_values(_doubles(values), start, size, shortcut.values) >= 0
    return has_values and copy_values(_unsigned(indices), start, size, shortcut.indices) >= 0


@jitable
def _read_dict(x: Any, shortcut: Shortcut) -> int:
    """Return how many of its keys are new, or −1 to decline."""
    if address(shortcut.vocabulary) == none():
        return -1
    end, n_unseen = gather_row(x, shortcut.names, shortcut.values, shortcut.indices, 0)
    known = cpython.dict_size(shortcut.names.numbers)
    shortcut.starts[1] = max(end, 0)
    shortcut.extent[WIDTH] = known + n_unseen
    shortcut.extent[IS_DISTINCT] = True
    for rank in range(min(n_unseen, len(shortcut.marks) - known)):
        shortcut.marks[known + rank] = mark_of(object_at(shortcut.names.unseen[rank]))
    return n_unseen if end >= 0 else -1


@jitable
def _enter(door: Any, verb: int, x: Any) -> tuple[Any, int]:
    """Copy x into the buffer of the shortcut that serves it. Return that, and how many keys are new or −1."""
    kind = type_of(x)
    is_sparse = kind == cpython.dict_type() or cpython.is_tuple(x)
    pointer = cpython.list_item(item(door, _SHORTCUTS), 2 * verb + is_sparse)
    if address(pointer) == none() or not _unpack_words(item(door, _GATE))[verb]:
        return pointer, -1
    shortcut = unpack_shortcut(pointer)
    if kind == shortcut.facts[ARRAY_TYPE]:
        size = _read_array(x, shortcut.values)
    elif kind == cpython.dict_type():
        return pointer, _read_dict(x, shortcut)
    elif kind == cpython.list_type():
        size = _read_list(x, shortcut.values, shortcut.names.number_types)
    else:
        return pointer, 0 if kind == shortcut.facts[ROWS_TYPE] and _read_rows(x, shortcut) else -1
    shortcut.extent[WIDTH] = size
    return pointer, 0 if size == shortcut.width[0] else -1


@jitable
def read_lesson(y: Any, weight: Any, shortcut: Shortcut) -> bool:
    number_types = shortcut.names.number_types
    importance = cpython.number(weight, number_types)
    shortcut.weight[0] = importance
    if importance != 1.0 and not (shortcut.facts[TAKES_WEIGHTS] and 0.0 <= importance < HEAVIEST):
        return False
    if shortcut.facts[TASK] == REGRESSION:
        shortcut.number[0] = cpython.number(y, number_types)
        return abs(shortcut.number[0]) < LARGEST_TARGET
    if not can_look_up(y, shortcut.names):
        return False
    code = cpython.dict_get(shortcut.codes, y)
    if address(code):
        shortcut.code[0] = cpython.as_int(code)
    return address(code) != 0


@jitable
def _answer(pointer: Any) -> Any:
    cpython.retain(pointer)
    return pointer


@jitable
def _decline() -> Any:
    return _answer(object_at(cpython.not_implemented()))


def _learn_one(door: Any, x: Any, y: Any, weight: Any) -> Any:
    pointer, n_unseen = _enter(door, LEARNING, x)
    if n_unseen < 0:
        return _decline()
    shortcut = unpack_shortcut(pointer)
    if not read_lesson(y, weight, shortcut) or hand_on(shortcut.stage, 0):
        return _decline()
    add_unseen(shortcut.names, n_unseen)
    if shortcut.facts[TASK] == REGRESSION:
        return cpython.new_float(shortcut.record.scores[0])
    return _answer(cpython.list_item(shortcut.guesses, shortcut.record.outcomes[0] // GUESS))


def _score_one(door: Any, x: Any, wanted: Any) -> Any:
    """`wanted` is None for the prediction, a float for the one score, or an array to fill with each class's."""
    pointer, n_unseen = _enter(door, SCORING, x)
    if n_unseen < 0:
        return _decline()
    shortcut = unpack_shortcut(pointer)
    if hand_on(shortcut.stage, 0):
        return _decline()
    scores = shortcut.record.opinions[0]
    guesses = shortcut.guesses
    n_classes = min(cpython.list_size(guesses) - 1, len(scores))
    has_many_scores = shortcut.facts[TASK] == MULTICLASS or cpython.list_size(guesses) > 3
    if address(wanted) != none() and has_many_scores != (type_of(wanted) == shortcut.facts[ARRAY_TYPE]):
        return _decline()
    if type_of(wanted) == shortcut.facts[ARRAY_TYPE]:
        fits = vector_letter(wanted) == _DOUBLE and len(_doubles(wanted)) == n_classes
        return _answer(wanted) if fits and copy_values(scores, 0, n_classes, _doubles(wanted)) >= 0 else _decline()
    if address(wanted) != none() or shortcut.facts[TASK] == REGRESSION:
        return cpython.new_float(scores[0])
    if has_many_scores:
        return _answer(cpython.list_item(guesses, best(scores, n_classes, -1) + 1))
    known = (address(cpython.list_item(guesses, 1)) != none()) + 2 * (address(cpython.list_item(guesses, 2)) != none())
    return _answer(cpython.list_item(guesses, side_of(scores[0], known) + 1))


@cache
def learner() -> Compiled:
    """Return `learn(door, x, y, weight)`."""
    return entry_point(_learn_one, OBJECT(OBJECT, OBJECT, OBJECT, OBJECT), nogil=False)


@cache
def scorer() -> Compiled:
    """Return `score(door, x, wanted)`."""
    return entry_point(_score_one, OBJECT(OBJECT, OBJECT, OBJECT), nogil=False)

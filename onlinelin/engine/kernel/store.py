"""A kernel learner's stored examples, as compiled code uses them. `KernelMachine` allocates them."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.rows import Row, entry
from onlinelin.engine.state import FIRST, Floats, Part, State
from onlinelin.jit.compiler import Compiled, by_type, fused, integer, jitable
from onlinelin.jit.primitives import bits_of, scramble

EVICTED = 0

STORE = Part(
    settings={
        "n_slots": 0,  # examples stored, evicted ones included
        "n_live": 0,
        "n_entries": 0,  # their non-zeros, in a sparse store
        "slot": 0,  # where the current example is stored
        "slot_round": 0,  # the round for which `slot` holds
        "block_slots": 0,  # `n_slots` when the current block of products was computed
    }
)


class Postings(NamedTuple):
    """Wide sparse examples: for each feature, a linked list of the entries that have it."""

    heads: Any
    """For each feature, its latest entry plus one."""
    links: Any
    """For each entry, the previous entry of its feature plus one."""
    slots: Any
    features: Any
    values: Floats


class Store(NamedTuple):
    examples: Any
    """`Postings`, or a matrix with a row for each feature and a column for each slot."""
    norms: Floats
    fingerprints: Any
    """A 63-bit hash of each example, which finds repeats; EVICTED marks a slot that is out of use."""
    origins: Any
    """For an example stored during this block of rows, its row."""
    products: Floats
    """This block's rows times the examples stored before it, then times each other; or no rows."""
    row_products: Floats
    """Scratch: the current row's products, when the block has none."""
    similarities: Floats
    """Scratch: K(x, x_s) for the current row."""
    own: Floats
    """Scratch: its ‖x‖² and K(x, x)."""


@jitable
def _feature(examples: Floats, row: Row, k: int) -> tuple[float, Floats]:
    """Return the row's entry k, or zero past its end, and the stored examples' values of that feature."""
    last = len(row.values) - 1
    j, value = entry(row, min(k, last))
    return value * (k <= last), examples[integer(j) - FIRST]


@fused
def multiply_matrix(examples: Floats, row: Row, out: Floats, n_slots: int) -> None:
    """out += row·examples. It takes four features at a time, so that `out` is read and written a quarter as often."""
    for k in range(0, len(row.values), 4):
        a, first = _feature(examples, row, k)
        b, second = _feature(examples, row, k + 1)
        c, third = _feature(examples, row, k + 2)
        d, fourth = _feature(examples, row, k + 3)
        if a != 0.0 or b != 0.0 or c != 0.0 or d != 0.0:
            for s in range(n_slots):
                out[s] = out[s] + a * first[s] + b * second[s] + c * third[s] + d * fourth[s]


@by_type
def _multiply_stored(examples: Any, row: Any, out: Any, n_slots: Any) -> Any:
    def postings(examples: Postings, row: Row, out: Floats, n_slots: int) -> None:
        for k in range(len(row.values)):
            j, value = entry(row, k)
            link = examples.heads[integer(j) - FIRST]
            while link:
                position = np.uintp(link - 1)
                out[examples.slots[position]] += value * examples.values[position]
                link = examples.links[position]

    if hasattr(examples, "ndim"):
        return lambda examples, row, out, n_slots: multiply_matrix(examples, row, out, n_slots)
    return postings


@by_type
def _append_feature(examples: Any, j: Any, value: Any, slot: Any, ledger: Any) -> Any:
    def matrix(examples: Floats, j: int, value: float, slot: int, ledger: Any) -> None:
        examples[j, slot] = value

    def postings(examples: Postings, j: int, value: float, slot: int, ledger: Any) -> None:
        position = ledger.n_entries
        examples.links[position] = examples.heads[j]
        examples.slots[position] = slot
        examples.features[position] = j
        examples.values[position] = value
        examples.heads[j] = ledger.n_entries = position + 1

    return matrix if hasattr(examples, "ndim") else postings


@by_type
def _has_entries(examples: Any, needed: Any) -> Any:
    if hasattr(examples, "ndim"):
        return lambda examples, needed: True
    return lambda examples, needed: needed <= len(examples.values)


@by_type
def has_room(store: Any, ledger: Any, row: Any) -> Any:
    """Whether this row could be stored, if the learner has a store."""

    def kernel(store: Store, ledger: Any, row: Row) -> bool:
        entries = ledger.n_entries + len(row.values)
        return ledger.n_slots < len(store.norms) and _has_entries(store.examples, entries)

    return kernel if hasattr(store, "fields") else (lambda store, ledger, row: True)


@jitable
def multiply(state: State, row: Row, squared: float) -> tuple[Floats, float]:
    """The row's product with each stored example, and with itself."""
    store = state.store
    n_slots = state.ledger[0].n_slots
    if len(store.products):
        products = store.products[row.number]
        earlier = state.ledger[0].block_slots
        itself = products[earlier + row.number] if len(products) > earlier else squared
        for s in range(earlier, n_slots):  # origins rise, so this overwrites nothing that is still needed
            products[s] = products[earlier + store.origins[s]]
        return products, itself
    out = store.row_products
    for s in range(n_slots):
        out[s] = 0.0
    _multiply_stored(store.examples, row, out, n_slots)
    return out, squared


@jitable
def _fingerprint(row: Row) -> int:
    """The same for equal rows in any layout and order of entries."""
    total = np.uint64(0)
    for position in range(len(row.values)):
        j, value = entry(row, position)
        if value != 0.0:
            total += scramble(scramble(j) ^ np.uint64(bits_of(value)))
    return integer(total | np.uint64(1))


@jitable
def evict(state: State, slot: int) -> None:
    state.store.fingerprints[slot] = EVICTED
    state.ledger[0].n_live -= 1
    for k in range(state.table.shape[0]):
        for plane in range(state.table.shape[1]):
            state.table[k, plane, slot] = 0.0


@jitable
def _append(state: State, row: Row, fingerprint: int) -> None:
    ledger = state.ledger[0]
    store = state.store
    slot = ledger.n_slots
    for position in range(len(row.values)):
        j, value = entry(row, position)
        if value != 0.0:
            _append_feature(store.examples, integer(j) - FIRST, value, slot, ledger)
    store.fingerprints[slot] = fingerprint
    store.origins[slot] = row.number
    store.norms[slot] = store.own[0]
    store.similarities[slot] = store.own[1]
    ledger.n_slots += 1
    ledger.n_live += 1


@cache
def keeper(make_room: Compiled, merges: bool) -> Compiled:
    """Make `slot_of(state, row)`, which stores the current example unless it is there already."""

    @jitable
    def slot_of(state: State, row: Row) -> int:
        ledger = state.ledger[0]
        if ledger.slot_round == ledger.n_seen + 1:
            return ledger.slot
        fingerprint = _fingerprint(row)
        slot = 0 if merges else ledger.n_slots
        while slot < ledger.n_slots and state.store.fingerprints[slot] != fingerprint:
            slot += 1
        if slot == ledger.n_slots:
            make_room(state)
            _append(state, row, fingerprint)
        ledger.slot = slot
        ledger.slot_round = ledger.n_seen + 1
        return slot

    return slot_of

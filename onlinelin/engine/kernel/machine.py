"""The owner of a kernel learner's arrays, which also multiplies blocks of rows with the store by BLAS."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.batch import Batch, batch_of
from onlinelin.engine.kernel.store import EVICTED, Postings, Store
from onlinelin.engine.machine import Design, Machine
from onlinelin.engine.memory import Snapshot, aligned_zeros
from onlinelin.engine.stage import Lesson, Program, Window
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.errors import InputError

_WIDEST_MATRIX = 1024  # sparse examples up to this width are stored dense, which is faster to multiply
_BLOCK_ROWS = 128
_BLOCK_PRODUCTS = 2**21
_NARROWEST_FOR_BLAS = 12
_NO_PRODUCTS = np.zeros((0, 0))


class _Live(NamedTuple):
    """The examples that have not been evicted."""

    examples: Any
    norms: Floats
    fingerprints: Any
    table: Floats


class KernelMachine(Machine):
    """The state of a learner whose table has a column for each stored example."""

    _first_aligned = 0

    def __init__(self, design: Design, width: int, *, by_column: bool, is_fixed: bool) -> None:
        self._dense_width = 0 if by_column else width
        super().__init__(design, width, by_column=False, is_fixed=is_fixed)

    @property
    def nbytes(self) -> int:
        examples = self.state.store.examples
        return sum(array.nbytes for array in (examples if isinstance(examples, Postings) else [examples]))

    def examples(self) -> Any:
        """Return the live stored examples, a row each: dense, or CSR if they are wide and sparse."""
        return self._stored(self.width)[self._live_slots()]

    def coefficients(self) -> Floats:
        """Return, for each output, the deployed coefficients of the live examples."""
        return self._deployed(self["n_slots"])[:, self._live_slots()]

    def weights(self) -> Floats:
        if not self.design.has_weights:
            raise AttributeError("this model is not a weight vector; see its `support` and `coefficients`")
        coefficients = self.coefficients()
        constants = np.zeros((len(coefficients), FIRST))
        constants[:, 0] = self["constants"] * coefficients.sum(axis=1)
        return np.hstack([constants, coefficients @ self.examples()])

    def rows_at_once(self, rows: Batch) -> int:
        """A larger block spreads BLAS's packing of the store, but has more products with itself."""
        wanted = _BLOCK_ROWS if self["n_slots"] < 8 * _BLOCK_ROWS else 2 * _BLOCK_ROWS
        return min(wanted, max(32, _BLOCK_PRODUCTS // (self["n_slots"] + 1)))

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, State]:
        block = batch_of(window, n)
        is_buffer = len(window.starts) == 2 if block.is_sparse else len(window.values) == 1
        if lesson:
            self._make_room(n, n * window.values.size if is_buffer and n > 1 else _entries(block))
        program, state = super().program(window, lesson, output, n)
        if self.design.gram is None and (is_buffer or not self._suits_blas(block)):
            return program, state
        ledger = state.ledger if lesson else state.ledger.copy()
        ledger["block_slots"] = self["n_slots"]
        if self.design.gram and not lesson:  # the loop then reads only the products
            ledger["capacity"] = block.width + 1
        products = self._products(block, with_itself=bool(lesson))
        return program, state._replace(ledger=ledger, store=state.store._replace(products=products))

    def snapshot(self) -> Snapshot:
        live = self._live_slots()
        examples = self.examples()
        if not isinstance(examples, np.ndarray):
            examples = {"values": examples.data, "indices": examples.indices, "starts": examples.indptr}
        snapshot = super().snapshot()
        if len(live) < self["n_slots"]:
            snapshot["planes"] = {name: plane[:, live] for name, plane in snapshot["planes"].items()}
        return snapshot | {
            "dense_width": self._dense_width,
            "examples": examples,
            "norms": self.state.store.norms[live],
            "fingerprints": self.state.store.fingerprints[live],
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        examples = snapshot["examples"]
        norms = np.asarray(snapshot["norms"], np.float64)
        fingerprints = np.asarray(snapshot["fingerprints"], np.int64)
        shape = (len(norms), snapshot["ledger"]["width"])
        if not isinstance(examples, np.ndarray):
            from scipy.sparse import csr_array

            examples = csr_array((examples["values"], examples["indices"], examples["starts"]), shape, np.float64)
            examples.check_format()
        is_finite = np.isfinite(norms).all() and np.isfinite(examples.sum())
        if examples.shape != shape or fingerprints.shape != shape[:1] or EVICTED in fingerprints or not is_finite:
            raise ValueError("its stored examples do not fit its settings")
        self._dense_width = snapshot["dense_width"]
        self["width"] = shape[1]
        self._install(_Live(examples, norms, fingerprints, np.zeros((0, 0, 0))), shape[1], len(self.state.table))
        super().restore(snapshot)

    def _live_slots(self) -> Any:
        return np.flatnonzero(self.state.store.fingerprints[: self["n_slots"]] != EVICTED)

    def _live(self) -> _Live:
        if (store := self.state.store) is None:
            return _Live(np.zeros((0, 0)), np.zeros(0), np.zeros(0, np.int64), np.zeros((0, 0, 0)))
        live = self._live_slots()
        table = self.state.table[:, : self.n_planes(len(live)), live]
        return _Live(self.examples(), store.norms[live], store.fingerprints[live], table)

    def _stored(self, width: int) -> Any:
        """Return a row for each slot in use."""
        examples = self.state.store.examples
        n_slots = self["n_slots"]
        if not isinstance(examples, Postings):
            rows = examples[: min(width, self.width), :n_slots].T
            return rows if width <= self.width else np.pad(rows, ((0, 0), (0, width - self.width)))
        from scipy.sparse import csr_array

        used = slice(self["n_entries"])
        places = examples.slots[used], examples.features[used]
        return csr_array((examples.values[used], places), shape=(n_slots, width))

    def _n_columns(self) -> int:
        return self["n_slots"]

    def _roomy(self, width: int, outputs: int) -> int:
        capacity = self["capacity"]
        if width < capacity:
            return capacity - 1
        widest_matrix = max(_WIDEST_MATRIX, self._dense_width)
        roomy = max(width, 2 * capacity)
        return min(roomy, widest_matrix) if width <= widest_matrix else roomy

    def _allocate(self, width: int, outputs: int) -> None:
        self._install(self._live(), width, outputs)

    def _install(self, live: _Live, width: int, outputs: int, slots: int = 0, entries: int = 0) -> None:
        """Build the store from these examples, with room for this width, and for more slots and entries."""
        n_live = len(live.norms)
        # An odd number of cache lines, so that the column of one example does not crowd one cache set.
        size = (n_live + max(slots, n_live // 2, 32)) // 16 * 16 + 24
        n_entries = 0
        if isinstance(live.examples, np.ndarray) and width <= max(_WIDEST_MATRIX, self._dense_width):
            examples = self._new_table(1, width + 1, size)[0]
            examples[: live.examples.shape[1], :n_live] = live.examples.T
        else:
            examples, n_entries = _postings(live.examples, width + 1, entries)
        table = self._new_table(outputs, self.n_planes(size), size)
        table[tuple(map(slice, live.table.shape))] = live.table
        store = Store(
            examples,
            np.pad(live.norms, (0, size - n_live)),
            np.pad(live.fingerprints, (0, size - n_live)),
            np.zeros(size, np.intp),
            _NO_PRODUCTS,
            *_scratch(size),
        )
        state = self._around(table, width + 1)._replace(store=store)
        state.ledger["n_slots"] = state.ledger["n_live"] = n_live
        state.ledger["n_entries"] = n_entries
        state.ledger["slot_round"] = 0
        self._replace_state(state)

    def _make_room(self, slots: int, entries: int) -> None:
        store = self.state.store
        is_short = isinstance(store.examples, Postings) and self["n_entries"] + entries > len(store.examples.values)
        if is_short or self["n_slots"] + slots > len(store.norms):
            self._install(self._live(), self["capacity"] - 1, len(self.state.table), slots, entries)

    def _scoring_state(self) -> State:
        state = super()._scoring_state()
        row_products, similarities, own = _scratch(len(state.store.norms))
        return state._replace(store=state.store._replace(row_products=row_products, similarities=similarities, own=own))

    def _products(self, block: Batch, *, with_itself: bool) -> Floats:
        """Return the block times the stored examples, and then times itself."""
        n_slots = self["n_slots"]
        stored = self._stored(max(block.width, self.width))
        rows = _like(stored, block.matrix())
        products = np.empty((block.n, n_slots + with_itself * block.n))
        multiply = self._apply_gram if self.design.gram else _multiply
        if n_slots:
            multiply(rows, stored, products[:, :n_slots])
        if with_itself:
            multiply(rows, rows, products[:, n_slots:])
        return products

    def _apply_gram(self, rows: Any, others: Any, out: Floats) -> None:
        assert self.design.gram
        values: Any = self.design.gram(rows, others)
        values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
        if values.shape != out.shape:
            raise InputError(
                f"the kernel returned shape {values.shape} where {out.shape} was due: one value for each pair"
            )
        if not np.isfinite(values).all():
            raise InputError("the kernel returned a value that is not finite")
        out[:] = values

    def _suits_blas(self, block: Batch) -> bool:
        """Return whether a matrix product would beat the loop's own."""
        if isinstance(self.state.store.examples, Postings) or not 8 <= block.n <= 2 * self["n_slots"]:
            return False
        if not block.is_sparse:
            return block.width == self.width >= _NARROWEST_FOR_BLAS
        is_full_enough = _entries(block) / block.n >= _NARROWEST_FOR_BLAS + self.width / 3
        return is_full_enough and block.width <= self.width and not block.first_refusal()


def _entries(block: Batch) -> int:
    return int(block.starts[-1] - block.starts[0]) if block.is_sparse else block.n * block.width


def _multiply(rows: Floats, others: Floats, out: Floats) -> None:
    with np.errstate(all="ignore"):  # the loop refuses a row that is not finite
        np.matmul(rows, others.T, out=out)


def _scratch(size: int) -> tuple[Floats, Floats, Floats]:
    return aligned_zeros(size), aligned_zeros(size), np.zeros(2)


def _like(stored: Any, rows: Any) -> Any:
    """Return the rows in the layout and width of the stored ones."""
    if isinstance(stored, np.ndarray) and isinstance(rows, np.ndarray) and rows.shape[1] == stored.shape[1]:
        return rows
    from scipy.sparse import csr_array

    rows = csr_array(rows)
    rows.resize(rows.shape[0], stored.shape[1])
    return rows.toarray() if isinstance(stored, np.ndarray) else rows


def _postings(examples: Any, n_features: int, room: int) -> tuple[Postings, int]:
    from scipy.sparse import csc_array

    matrix = csc_array(examples).tocoo()  # by feature, then by slot
    n = matrix.nnz
    slots = matrix.row.astype(np.uint32)
    features = matrix.col.astype(np.uint32)
    links = np.arange(n, dtype=np.uint32)
    links[np.flatnonzero(np.diff(matrix.col, prepend=-1))] = 0
    heads = np.zeros(n_features, np.uint32)
    np.maximum.at(heads, features, np.arange(1, n + 1, dtype=np.uint32))
    spare = max(room, n // 2, 1024)
    return Postings(heads, *(np.pad(array, (0, spare)) for array in (links, slots, features, matrix.data))), n

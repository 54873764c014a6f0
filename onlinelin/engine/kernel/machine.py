"""The owner of a kernel learner's arrays, which also multiplies blocks of rows with the store by BLAS."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from onlinelin.engine.batch import Batch
from onlinelin.engine.kernel.store import EVICTED, Postings, Store
from onlinelin.engine.machine import Machine, aligned_zeros
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.errors import InputError

_WIDEST_MATRIX = 1024  # sparse examples up to this width are stored dense, which is faster to multiply
_BLOCK_ROWS = 128
_BLOCK_PRODUCTS = 2**21
_NARROWEST_FOR_BLAS = 12
_NO_PRODUCTS = np.zeros((0, 0))


class KernelMachine(Machine):
    """The state of a learner whose table has a column for each stored example."""

    _first_aligned = 0

    def __init__(self, design: Any, width: int, *, sparse: bool) -> None:
        self._dense_width = 0 if sparse else width
        super().__init__(design, width, sparse=False)

    @property
    def nbytes(self) -> int:
        examples = self.state.store.examples
        return sum(array.nbytes for array in (examples if isinstance(examples, Postings) else [examples]))

    def examples(self) -> Any:
        """The live stored examples, a row each: dense, or CSR if they are wide and sparse."""
        return self._stored(self.width)[self._live()]

    def coefficients(self) -> Floats:
        """For each output, the deployed coefficients of the live examples."""
        return self._deployed(self["n_slots"])[:, self._live()]

    def weights(self) -> Floats:
        if not self.design.has_weights:
            raise AttributeError("this model is not a weight vector; see its `support` and `coefficients`")
        coefficients = self.coefficients()
        constants = np.zeros((len(coefficients), FIRST))
        constants[:, 0] = self["constants"] * coefficients.sum(axis=1)
        return np.hstack([constants, coefficients @ self.examples()])

    def snapshot(self) -> dict[str, Any]:
        live, store, examples = self._live(), self.state.store, self.examples()
        snapshot = super().snapshot()
        if not isinstance(examples, np.ndarray):
            examples = {"values": examples.data, "indices": examples.indices, "starts": examples.indptr}
        return snapshot | {
            "table": snapshot["table"][:, :, live],
            "dense_width": self._dense_width,
            "examples": examples,
            "norms": store.norms[live],
            "fingerprints": store.fingerprints[live],
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        examples, norms = snapshot["examples"], snapshot["norms"]
        if not isinstance(examples, np.ndarray):
            from scipy.sparse import csr_array

            parts = examples["values"], examples["indices"], examples["starts"]
            examples = csr_array(parts, shape=(len(norms), self.width))
            examples.check_format()
        if examples.shape != (len(norms), self.width) or (snapshot["fingerprints"] == EVICTED).any():
            raise ValueError("its stored examples do not fit its settings")
        self._dense_width = snapshot["dense_width"]
        empty = np.zeros((1, self._planes(0), len(norms)))
        self._install(examples, norms, snapshot["fingerprints"], empty, self.width, len(self.state.table), self.width)
        super().restore(snapshot)

    def _live(self) -> Any:
        return np.flatnonzero(self.state.store.fingerprints[: self["n_slots"]] != EVICTED)

    def _stored(self, width: int) -> Any:
        """A row for each slot in use."""
        examples, n_slots = self.state.store.examples, self["n_slots"]
        if not isinstance(examples, Postings):
            rows = examples[: min(width, self.width), :n_slots].T
            return rows if width <= self.width else np.pad(rows, ((0, 0), (0, width - self.width)))
        from scipy.sparse import csr_array

        values, slots, features = (a[: self["n_entries"]] for a in (examples.values, examples.slots, examples.features))
        return csr_array((values, (slots, features)), shape=(n_slots, width))

    def _used_table(self) -> Floats:
        return self.state.table[: self.n_outputs, :, : self["n_slots"]]

    def _allocate(self, width: int, outputs: int, capacity: int, slots: int = 0, entries: int = 0) -> None:
        """Rebuild the store without its evicted examples, with room for this many more slots and entries."""
        if (store := self.state.store) is None:
            kept = np.zeros((0, 0)), np.zeros(0), np.zeros(0, np.int64), np.zeros((1, self._planes(0), 0))
        else:
            live = self._live()
            kept = self.examples(), store.norms[live], store.fingerprints[live], self.state.table[:, :, live]
        self._install(*kept, width, outputs, capacity, slots, entries)

    def _install(
        self, examples: Any, norms: Floats, fingerprints: Any, planes: Floats,
        width: int, outputs: int, capacity: int, slots: int = 0, entries: int = 0,
    ) -> None:  # fmt: skip
        n_live = len(norms)
        # An odd number of cache lines, so that the column of one example does not crowd one cache set.
        size = (n_live + max(slots, n_live // 2, 32)) // 16 * 16 + 24
        if width <= max(_WIDEST_MATRIX, self._dense_width) and isinstance(examples, np.ndarray):
            held, n_entries = self._new_table(1, capacity + 1, size)[0], 0
            held[: examples.shape[1], :n_live] = examples.T
        else:
            held, n_entries = _postings(examples, capacity + 1, entries)
        table = self._new_table(outputs, self._planes(0), size)
        table[: len(planes), :, :n_live] = planes
        padded = (np.pad(array, (0, size - n_live)) for array in (norms, fingerprints))
        store = Store._make((held, *padded, np.zeros(size, np.intp), _NO_PRODUCTS, *_scratch(size)))
        state = self._grown(table, width)._replace(store=store)
        for name, value in {
            "n_slots": n_live,
            "n_live": n_live,
            "n_entries": n_entries,
            "slot_round": 0,
        }.items():
            state.ledger[name] = value
        self._capacity = capacity + 1
        self._adopt(state)

    def _make_room(self, block: Batch) -> None:
        store, entries = self.state.store, block.n_entries
        is_short = isinstance(store.examples, Postings) and self["n_entries"] + entries > len(store.examples.values)
        if is_short or self["n_slots"] + block.n > len(store.norms):
            self._allocate(self.width, len(self.state.table), self._capacity - 1, block.n, entries)

    def _blocks(self, batch: Batch, *, learning: bool) -> Iterator[tuple[int, Batch]]:
        start = 0
        while start < batch.n:
            size = min(_BLOCK_ROWS, max(32, _BLOCK_PRODUCTS // (self["n_slots"] + 1)))
            block = batch.part(start, start + size)
            if learning:
                self._make_room(block)
                self.state.ledger["block_slots"] = self["n_slots"]
                store = self.state.store._replace(products=self._products(block, with_itself=True))
                self._block_state = self.state._replace(store=store)
            yield start, block
            start += block.n
        self._block_state = self.state

    def _scoring_state(self, block: Batch | None) -> State:
        """A state with scratch space of its own, and the block's products."""
        store, ledger = self.state.store, self.state.ledger
        products = _NO_PRODUCTS if block is None else self._products(block, with_itself=False)
        if len(products):
            ledger = ledger.copy()
            ledger["block_slots"] = ledger["n_slots"]
        store = Store._make((*store[:4], products, *_scratch(len(store.norms))))
        return self._ruleless._replace(store=store, ledger=ledger)

    def _products(self, block: Batch, *, with_itself: bool) -> Floats:
        """The block times the stored examples, or no rows where the loop does better by itself."""
        n_slots, gram = self["n_slots"], self.design.gram
        if gram is None and not self._suits_blas(block):
            return _NO_PRODUCTS
        stored = self._stored(max(block.width, self.width))
        rows = _like(stored, block.matrix())
        products = np.empty((block.n, n_slots + with_itself * block.n))
        if gram is None:
            with np.errstate(all="ignore"):  # the loop refuses a row that is not finite
                np.matmul(rows, stored.T, out=products[:, :n_slots])
                if with_itself:
                    np.matmul(rows, rows.T, out=products[:, n_slots:])
            return products
        if n_slots:
            products[:, :n_slots] = _vetted(gram, rows, stored)
        if with_itself:
            products[:, n_slots:] = _vetted(gram, rows, rows)
        return products

    def _suits_blas(self, block: Batch) -> bool:
        if isinstance(self.state.store.examples, Postings) or not 8 <= block.n <= 2 * self["n_slots"]:
            return False
        if block.indices is None:
            return block.width == self.width >= _NARROWEST_FOR_BLAS
        is_full_enough = block.n_entries / block.n >= _NARROWEST_FOR_BLAS + self.width / 3
        return is_full_enough and block.width <= self.width and not block.first_refusal()


def _scratch(size: int) -> tuple[Floats, Floats, Floats]:
    return aligned_zeros(size), aligned_zeros(size), np.zeros(2)


def _like(stored: Any, rows: Any) -> Any:
    """The rows in the layout and width of the stored ones."""
    if isinstance(stored, np.ndarray) and isinstance(rows, np.ndarray):
        return rows
    from scipy.sparse import csr_array

    rows = csr_array(rows)
    rows.resize(rows.shape[0], stored.shape[1])
    return rows.toarray() if isinstance(stored, np.ndarray) else rows


def _vetted(gram: Any, rows: Any, others: Any) -> Floats:
    values = gram(rows, others)
    values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    if values.shape != (shape := (rows.shape[0], others.shape[0])):
        raise InputError(f"the kernel returned shape {values.shape} where {shape} was due: one value for each pair")
    if not np.isfinite(values).all():
        raise InputError("the kernel returned a value that is not finite")
    return values


def _postings(examples: Any, n_features: int, room: int) -> tuple[Postings, int]:
    from scipy.sparse import csc_array

    matrix = csc_array(examples).tocoo()  # by feature, then by slot
    n = matrix.nnz
    slots, features = matrix.row.astype(np.uint32), matrix.col.astype(np.uint32)
    links = np.arange(n, dtype=np.uint32)
    links[np.flatnonzero(np.diff(matrix.col, prepend=-1))] = 0
    heads = np.zeros(n_features, np.uint32)
    np.maximum.at(heads, features, np.arange(1, n + 1, dtype=np.uint32))
    spare = max(room, n // 2, 1024)
    return Postings(heads, *(np.pad(array, (0, spare)) for array in (links, slots, features, matrix.data))), n

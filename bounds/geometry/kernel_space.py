"""Explicit features for a kernel, so that every linear theorem is also its kernel form."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from bounds.geometry.graph import Graph
from bounds.geometry.rows import Floats, Integers, Rows, dense, row_squares
from onlinelin import kernels

Gram: TypeAlias = Callable[[Rows, Rows], Floats]
"""A kernel, as a function of two matrices that gives its value for each pair of rows."""

MAX_BASIS = 1200
"""Past this many distinct rows, comparators lie in the span of a sample, which only loosens a bound."""
_MAX_CELLS = 2**24
_PRECISION = 1e-10  # a tenth of what an audit allows for rounding
_ENTRY_BYTES = 16  # a column and a value
_WIDEST_DENSE = 1024  # as the learners promise to a user's kernel


def gram_of(kernel: object) -> Gram | None:
    """The kernel as a `Gram`, or None if it is no kernel.

    The built-in formulas are written again here, so that a fault in one cannot sit on both sides of a check.
    """

    def own(A: Rows, B: Rows) -> Floats:
        assert callable(kernel)
        given = [rows if rows.shape[1] > _WIDEST_DENSE else dense(rows) for rows in (A, B)]
        return np.asarray(dense(kernel(*given)), np.float64)

    match kernel:
        case kernels.Linear():
            return _products
        case kernels.Polynomial(degree=degree, gamma=gamma, coef0=coef0):
            return lambda A, B: (gamma * _products(A, B) + coef0) ** degree
        case kernels.RBF(gamma=gamma):
            return lambda A, B: np.exp(-gamma * _squared_distances(A, B))
        case kernels.Graph():
            return Graph(kernel)
    return own if callable(kernel) else None


def rounding_of(kernel: object, X: Rows) -> float:
    """The relative error to expect of a kernel's values. An RBF's distances are differences of squares."""
    if not isinstance(kernel, kernels.RBF):
        return 0.0
    return 1e-14 * kernel.gamma * float(row_squares(X).max())


def _products(A: Rows, B: Rows) -> Floats:
    return dense(A @ B.T)


def _squared_distances(A: Rows, B: Rows) -> Floats:
    return np.maximum(row_squares(A)[:, None] + row_squares(B) - 2 * _products(A, B), 0.0)


class KernelFeatures:
    """Rows whose products are the kernel's, intercept included, within the span of a basis of examples."""

    def __init__(self, gram: Gram, X: Rows, constant: float) -> None:
        self._gram = gram
        self._X = X
        self._constant = constant
        self._first_row = distinct_rows(X)
        self.basis = _sample(np.array(list(self._first_row.values())), X.shape[0])
        """The numbers of the examples that span the features."""

        self.columns = gram(X, X[self.basis]) + constant**2
        """The kernel of each example with each of the basis."""
        # With each example scaled to length 1, the large ones do not drown the digits of the small.
        lengths = np.sqrt(np.abs(np.diag(self.columns[self.basis])))
        lengths[lengths == 0] = 1.0
        square = self.columns[self.basis] / np.outer(lengths, lengths)
        values, vectors = np.linalg.eigh(square)
        self.is_semidefinite = bool(values[0] >= -1e-8 * values[-1]) and np.allclose(square, square.T)
        kept = values > 1e-14 * values[-1]
        self._to_coefficients = vectors[:, kept] / np.sqrt(values[kept]) / lengths[:, None]
        self.rows = self.columns @ self._to_coefficients

        blocks = (X[start : start + 128] for start in range(0, X.shape[0], 128))
        self.squared = np.concatenate([np.diag(gram(block, block)) for block in blocks]) + constant**2
        """K(x, x) for each example."""
        lost = np.abs(row_squares(self.rows) - self.squared) / np.where(self.squared > 0, self.squared, 1.0)
        self._error = max(float(lost.max()), 1e-15)

    @property
    def is_complete(self) -> bool:
        """Whether the features hold all of every example, as an audit needs."""
        return self._error <= _PRECISION

    def can_hold(self, term_sizes: float, norm: float) -> bool:
        """Whether a sum of examples with this norm is still accurate, given the total norm of its terms."""
        return self._error * term_sizes <= _PRECISION * norm

    def coefficients(self, u: Floats) -> Floats:
        """β, with one entry for each example, such that the comparator is Σβᵢ·K(xᵢ, ·). Each class has its own."""
        blocks = u.reshape(-1, self.rows.shape[1])
        beta = np.zeros((len(blocks), len(self.rows)))
        beta[:, self.basis] = blocks @ self._to_coefficients.T
        return beta if len(blocks) > 1 else beta[0]

    def between(self, some: Integers, others: Integers) -> Floats:
        """The kernel of each pair of these examples, in full."""
        return self._gram(self._X[some], self._X[others]) + self._constant**2

    def from_scores(self, scores: Floats) -> Floats:
        """The weights of the function that gives the examples of the basis these scores."""
        return scores @ self._to_coefficients

    def find(self, examples: Rows) -> Integers:
        """Where each of these examples first comes in the stream."""
        return np.array([self._first_row[key] for key in _keys(examples)], np.intp)


def distinct_rows(X: Rows) -> dict[bytes, int]:
    """Where each row first comes, by its key."""
    first_row: dict[bytes, int] = {}
    for row, key in enumerate(_keys(X)):
        first_row.setdefault(key, row)
    return first_row


def _sample(distinct: Integers, n: int) -> Integers:
    size = min(MAX_BASIS, max(200, _MAX_CELLS // n))
    if len(distinct) <= size:
        return distinct
    return np.random.default_rng(0).choice(distinct, size, replace=False)


def _keys(X: Rows) -> list[bytes]:
    """Bytes that are equal for equal rows, dense or sparse."""
    if isinstance(X, np.ndarray):
        owners, columns = np.nonzero(X)
        values = X[owners, columns]
        starts = np.searchsorted(owners, np.arange(len(X) + 1))
    else:
        canonical = X.sorted_indices()
        canonical.eliminate_zeros()
        values = canonical.data
        columns = canonical.indices
        starts = canonical.indptr
    entries = np.column_stack([columns, values]).astype(np.float64).tobytes()
    return [entries[_ENTRY_BYTES * start : _ENTRY_BYTES * stop] for start, stop in pairwise(starts.tolist())]

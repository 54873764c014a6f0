"""Explicit features for a kernel, so that every linear theorem is also its kernel form."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from bounds.geometry.problem import dense
from bounds.geometry.solvers import Floats, row_squares
from onlinelin import kernels

MAX_BASIS = 1200
"""Past this many distinct rows, comparators lie in the span of a sample, which only loosens a bound."""
_MAX_CELLS = 2**24


def gram(kernel: Any, A: Any, B: Any) -> Floats:
    """All pairs of rows. The formulas are written again here, so that no fault sits on both sides of a check."""
    if callable(kernel):
        as_given = (rows if rows.shape[1] > 1024 else dense(rows) for rows in (A, B))
        return np.asarray(dense(kernel(*as_given)), np.float64)
    return _from_products(kernel, dense(A @ B.T), row_squares(A)[:, None], row_squares(B))


def _from_products(kernel: Any, products: Floats, first: Floats, second: Floats) -> Floats:
    if isinstance(kernel, kernels.Polynomial):
        return (kernel.gamma * products + kernel.coef0) ** kernel.degree
    if isinstance(kernel, kernels.RBF):
        return np.exp(-kernel.gamma * np.maximum(first + second - 2 * products, 0.0))
    return products


class KernelFeatures:
    """Rows whose products are the kernel's, intercept included, within the span of a basis of examples."""

    def __init__(self, kernel: Any, X: Any, fit_intercept: bool) -> None:
        self._first_row: dict[bytes, int] = {}
        for row, key in enumerate(_keys(X)):
            self._first_row.setdefault(key, row)
        basis = np.array(list(self._first_row.values()))
        size = min(MAX_BASIS, max(200, _MAX_CELLS // X.shape[0]))
        self.is_complete = len(basis) <= size
        self._basis = basis if self.is_complete else np.random.default_rng(0).choice(basis, size, replace=False)
        columns = gram(kernel, X, X[self._basis]) + fit_intercept
        values, vectors = np.linalg.eigh(columns[self._basis])
        self.is_semidefinite = bool(values[0] >= -1e-8 * values[-1]) and np.allclose(
            columns[self._basis], columns[self._basis].T
        )
        kept = values > 1e-12 * values[-1]
        self._to_coefficients = vectors[:, kept] / np.sqrt(values[kept])
        self.rows = columns @ self._to_coefficients
        if callable(kernel):
            blocks = (X[start : start + 256] for start in range(0, X.shape[0], 256))
            diagonal = np.concatenate([np.diag(gram(kernel, block, block)) for block in blocks])
        else:
            diagonal = _from_products(kernel, *[row_squares(X)] * 3)
        self.squared = diagonal + fit_intercept
        # The learner's own sums are no more exact than this, beside the largest of their terms.
        self.is_complete &= bool(np.allclose(row_squares(self.rows), self.squared, rtol=1e-10, atol=0))

    def coefficients(self, u: Floats) -> Floats:
        """β, with one entry for each example, such that the comparator is Σβᵢ·K(xᵢ, ·)."""
        blocks = u.reshape(-1, self.rows.shape[1])
        beta = np.zeros((len(blocks), len(self.rows)))
        beta[:, self._basis] = blocks @ self._to_coefficients.T
        return beta if len(blocks) > 1 else beta[0]

    def weights(self, model: Any) -> Floats:
        """A kernel learner's function, as weights on these features."""
        rows = [self._first_row[key] for key in _keys(model.support)]
        return (model.coefficients @ self.rows[rows]).ravel()


def _keys(X: Any) -> list[bytes]:
    """Bytes that are equal for equal rows, dense or sparse."""
    rows = sparse.csr_array(X, copy=True)
    rows.eliminate_zeros()
    rows.sort_indices()
    indices, ends = rows.indices.astype(np.int64), rows.indptr.tolist()
    return [indices[a:b].tobytes() + rows.data[a:b].tobytes() for a, b in pairwise(ends)]

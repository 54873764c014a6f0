"""Programs that find comparators. Callers take only the vector, and verify it on the data.

Each constraint is a row z and a target b, and asks for z·u ≥ b. Rows may be dense or sparse.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

Floats = NDArray[np.float64]

_DENSE_CELLS = 2**22  # the most that a working set may hold as a dense matrix
_WORK = 3e8  # how many non-zeros one coordinate descent may visit


def row_squares(Z: Any) -> Floats:
    return np.asarray(Z.multiply(Z).sum(axis=1)).ravel() if sparse.issparse(Z) else np.einsum("ij,ij->i", Z, Z)


def hard_margin(Z: Any, targets: Floats, radius: float) -> Floats | None:
    """The shortest u with Z·u ≥ targets, nearly; or None if none is found."""
    n, width = Z.shape
    if min(n, 3 * width) * width <= _DENSE_CELLS:
        return _on_working_set(Z, targets, lambda rows, wanted: _least_distance(rows, wanted, radius))
    descent = Descent(Z, targets)
    for _ in descent.rounds():
        u = descent.solve(1e9 / radius**2, squared=False)
        if (Z @ u - targets).min() > -1e-4:
            break
    return u


def least_norm(Z: Any, q: float, radius: float, *, positive: bool = False) -> Floats | None:
    """The u of least q-norm, for 1 ≤ q < 2, with Z·u ≥ 1, and with u ≥ 0 if `positive`; or None."""
    if min(Z.shape) > 500 or Z.shape[1] > 5000:  # an interior-point method would take minutes
        return None
    return _on_working_set(Z, np.ones(Z.shape[0]), lambda rows, _: _cone_program(rows, q, radius, positive))


def _on_working_set(Z: Any, targets: Floats, solve: Callable[[Any, Floats], Floats | None]) -> Floats | None:
    """Solve on some rows, add those that the answer violates most, and repeat."""
    n, width = Z.shape
    size = max(2 * width, 200)
    rows = np.arange(0, n, max(n // size, 1))
    for _ in range(60):
        if (u := solve(Z[rows], targets[rows])) is None or len(rows) == n:
            break
        slack = Z @ u - targets
        violated = np.setdiff1d(np.flatnonzero(slack < -1e-9), rows)
        if not len(violated):
            break
        nearest = rows[np.argsort(slack[rows])[: 3 * size]]
        rows = np.union1d(nearest, violated[np.argsort(slack[violated])[:size]])
    return u


def _least_distance(rows: Any, targets: Floats, radius: float) -> Floats | None:
    """Lawson and Hanson's reduction to non-negative least squares, which ends on the exact active set."""
    rows = rows.toarray() if sparse.issparse(rows) else rows
    system, last = np.vstack([rows.T / radius, targets]), np.zeros(rows.shape[1] + 1)
    last[-1] = 1.0
    try:
        multipliers, residual = optimize.nnls(system, last, maxiter=30 * max(system.shape))
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    active = multipliers > 0
    u = np.linalg.lstsq(rows[active], targets[active], rcond=None)[0]
    return u if residual > 1e-12 and (rows @ u - targets).min() > -0.5 else None


def _cone_program(rows: Any, q: float, radius: float, positive: bool) -> Floats | None:
    """Over (u, s), minimise Σs with s ≥ |u|^q."""
    import clarabel

    n, width = rows.shape
    eye, zero = sparse.eye_array(width), sparse.csr_array((width, width))
    margins = sparse.hstack([sparse.csr_array(rows) / radius, sparse.csr_array((n, width))])
    own, size = sparse.hstack([eye, zero]), sparse.hstack([zero, eye])
    if q == 1:
        blocks, offsets = [margins, size - own, own if positive else size + own], np.zeros(2 * width)
        cones = [clarabel.NonnegativeConeT(n + 2 * width)]
    else:
        triples = sparse.vstack([size, sparse.hstack([zero, zero]), own]).tocsr()
        blocks, offsets = (
            [margins, triples[np.arange(3 * width).reshape(3, -1).T.ravel()]],
            np.tile([0.0, 1, 0], width),
        )
        cones = [clarabel.NonnegativeConeT(n), *(clarabel.PowerConeT(1 / q) for _ in range(width))]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    program = (
        sparse.csc_matrix((2 * width, 2 * width)),
        np.repeat([0.0, 1.0], width),
        -sparse.csc_matrix(sparse.vstack(blocks)),
        np.concatenate([-np.ones(n), offsets]),
    )
    u = np.array(clarabel.DefaultSolver(*program, cones, settings).solve().x[:width]) / radius
    return u if np.isfinite(u).all() and (rows @ u).min() > 0 else None


class Descent:
    """Dual coordinate descent (Hsieh et al. 2008) on ½‖u‖² + C·Σℓ or C·Σℓ². Each solve goes on from the last."""

    def __init__(self, Z: Any, targets: Floats) -> None:
        self._Z, self._targets, self._squares = sparse.csr_array(Z), targets, row_squares(Z)
        self._alpha, self._u = np.zeros(Z.shape[0]), np.zeros(Z.shape[1])
        self._rng = np.random.default_rng(0)

    def rounds(self) -> Iterator[int]:
        """As many solves as the size of the data affords."""
        return iter(range(int(np.clip(_WORK / (4 * self._Z.nnz + 1), 4, 12 if self._Z.nnz < 2000 else 40))))

    def solve(self, C: float, *, squared: bool) -> Floats:
        Z, order = self._Z, self._rng.permutation(len(self._alpha))
        ceiling, ridge = (np.inf, 0.5 / C) if squared else (C, 0.0)
        arrays = Z.data, Z.indices.astype(np.intp, copy=False), Z.indptr.astype(np.intp, copy=False)
        _sweep(*arrays, self._targets, self._squares, order, ceiling, ridge, self._alpha, self._u)
        return self._u.copy()


@numba.njit
def _sweep(
    values: Floats, indices: Any, starts: Any, targets: Floats, squares: Floats, order: Any,
    ceiling: float, ridge: float, alpha: Floats, u: Floats,
) -> None:  # fmt: skip
    for _ in range(4):
        for i in order:
            if squares[i] > 0.0:
                gradient = ridge * alpha[i] - targets[i]
                for k in range(starts[i], starts[i + 1]):
                    gradient += values[k] * u[indices[k]]
                change = min(max(alpha[i] - gradient / (squares[i] + ridge), 0.0), ceiling) - alpha[i]
                if change != 0.0:
                    alpha[i] += change
                    for k in range(starts[i], starts[i + 1]):
                        u[indices[k]] += change * values[k]


with suppress(RuntimeError):  # no folder can be written to
    _sweep.enable_caching()

"""Programs that find comparators. Callers take only the vector, and verify it on the data.

Each constraint is a row z and a target b, and asks for z·u ≥ b. Rows may be dense or sparse.
"""

from collections.abc import Callable
from contextlib import suppress

import numba
import numpy as np
from scipy import optimize, sparse

from bounds.geometry.rows import Floats, Integers, Rows, dense, row_squares

_DENSE_CELLS = 2**22  # the most that a working set may hold as a dense matrix
_WORK = 3e8  # how many non-zeros one coordinate descent may visit


def hard_margin(Z: Rows, targets: Floats, radius: float) -> Floats | None:
    """The shortest u with Z·u ≥ targets, nearly; or None if none is found."""
    n, width = Z.shape
    if min(n, 3 * width) * width <= _DENSE_CELLS:
        return _on_working_set(Z, targets, lambda rows, wanted: _least_distance(rows, wanted, radius))
    descent = Descent(Z, targets)
    for _ in range(descent.affordable_solves):
        u = descent.solve(1e9 / radius**2, squared=False)
        if (Z @ u - targets).min() > -1e-4:
            break
    return u


def least_norm(Z: Rows, q: float, radius: float, *, positive: bool = False) -> Floats | None:
    """The u of least q-norm, for 1 ≤ q < 2, with Z·u ≥ 1, and with u ≥ 0 if `positive`; or None."""
    if min(Z.shape) > 500 or Z.shape[1] > 5000:  # an interior-point method would take minutes
        return None
    return _on_working_set(Z, np.ones(Z.shape[0]), lambda rows, _: _cone_program(rows, q, radius, positive))


def _on_working_set(Z: Rows, targets: Floats, solve: Callable[[Rows, Floats], Floats | None]) -> Floats | None:
    """Solve on some rows, add those that the answer violates most, and repeat."""
    n, width = Z.shape
    size = max(2 * width, 200)
    rows = np.arange(0, n, max(n // size, 1))
    mixer = np.random.default_rng(0).normal(size=width)
    for _ in range(60):
        fingerprints = np.column_stack([Z[rows] @ mixer, targets[rows]])
        distinct = rows[np.sort(np.unique(fingerprints, axis=0, return_index=True)[1])]  # repeats only slow a solver
        u = solve(Z[distinct], targets[distinct])
        if u is None or len(rows) == n:
            break
        slack = Z @ u - targets
        violated = np.setdiff1d(np.flatnonzero(slack < -1e-9), rows)
        if not len(violated):
            break
        nearest = rows[np.argsort(slack[rows])[: 3 * size]]
        rows = np.union1d(nearest, violated[np.argsort(slack[violated])[:size]])
    return u


def _least_distance(rows: Rows, targets: Floats, radius: float) -> Floats | None:
    """Lawson and Hanson's reduction to non-negative least squares, which ends on the exact active set."""
    rows = dense(rows)
    system = np.vstack([rows.T / radius, targets])
    last = np.zeros(rows.shape[1] + 1)
    last[-1] = 1.0
    try:
        multipliers, residual = optimize.nnls(system, last, maxiter=30 * max(system.shape))
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    active = multipliers > 0
    u = np.linalg.lstsq(rows[active], targets[active], rcond=None)[0]
    is_feasible = residual > 1e-12 and (rows @ u - targets).min() > -0.5
    return u if is_feasible else None


def _cone_program(rows: Rows, q: float, radius: float, positive: bool) -> Floats | None:
    """Over (u, s), minimise Σs with s ≥ |u|^q."""
    import clarabel

    n, width = rows.shape
    eye = sparse.eye_array(width)
    zero = sparse.csr_array((width, width))
    margins = sparse.hstack([sparse.csr_array(rows) / radius, sparse.csr_array((n, width))])
    pick_u = sparse.hstack([eye, zero])
    pick_s = sparse.hstack([zero, eye])
    if q == 1:
        blocks = [margins, pick_s - pick_u, pick_u if positive else pick_s + pick_u]
        offsets = np.zeros(2 * width)
        cones = [clarabel.NonnegativeConeT(n + 2 * width)]
    else:  # each feature has the cone of (s, 1, u)
        triples = sparse.vstack([pick_s, sparse.hstack([zero, zero]), pick_u]).tocsr()
        blocks = [margins, triples[np.arange(3 * width).reshape(3, -1).T.ravel()]]
        offsets = np.tile([0.0, 1.0, 0.0], width)
        cones = [clarabel.NonnegativeConeT(n), *(clarabel.PowerConeT(1 / q) for _ in range(width))]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    no_quadratic_cost = sparse.csc_matrix((2 * width, 2 * width))
    cost = np.repeat([0.0, 1.0], width)
    constraints = -sparse.csc_matrix(sparse.vstack(blocks))
    limits = np.concatenate([-np.ones(n), offsets])
    solution = clarabel.DefaultSolver(no_quadratic_cost, cost, constraints, limits, cones, settings).solve()
    u = np.array(solution.x[:width]) / radius
    is_feasible = np.isfinite(u).all() and (rows @ u).min() > 0
    return u if is_feasible else None


class Descent:
    """Dual coordinate descent (Hsieh et al. 2008) on ½‖u‖² + C·Σℓ or C·Σℓ². Each solve goes on from the last."""

    def __init__(self, Z: Rows, targets: Floats) -> None:
        self._Z = sparse.csr_array(Z)
        self._targets = targets
        self._squares = row_squares(Z)
        self._alpha = np.zeros(Z.shape[0])
        self._u = np.zeros(Z.shape[1])
        self._rng = np.random.default_rng(0)

    @property
    def affordable_solves(self) -> int:
        """How many solves the size of the data affords."""
        most = 12 if self._Z.nnz < 2000 else 40
        return int(np.clip(_WORK / (4 * self._Z.nnz + 1), 4, most))

    def solve(self, C: float, *, squared: bool) -> Floats:
        indices = self._Z.indices.astype(np.intp, copy=False)
        starts = self._Z.indptr.astype(np.intp, copy=False)
        order = self._rng.permutation(len(self._alpha))
        ceiling = np.inf if squared else C
        ridge = 0.5 / C if squared else 0.0
        _sweep(self._Z.data, indices, starts, self._targets, self._squares, order, ceiling, ridge, self._alpha, self._u)
        return self._u.copy()


@numba.njit
def _sweep(
    values: Floats, indices: Integers, starts: Integers, targets: Floats, squares: Floats, order: Integers,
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

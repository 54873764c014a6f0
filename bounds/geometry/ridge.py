"""Ridge regression on every prefix of a stream, by triangular roots, which stay accurate on unscaled rows."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from bounds.geometry.rows import Floats, Rows, dense, row_squares


class Ridge(NamedTuple):
    """For J(u) = Σ(y − u·x)² + ‖u‖², and A = I + Σxxᵀ."""

    rises: Floats
    """How much each row adds to the least J."""
    variances: Floats
    """v = xᵀA⁻¹x for each row, before it is added."""
    solution: Floats
    """The u with the least J, at the end."""
    magnified: Floats
    """How much a filter that updates A⁻¹ may have magnified its rounding, beside what a check allows."""


def ridge(rows: Rows, targets: Floats) -> Ridge:
    n, width = rows.shape
    root = np.eye(width, width + 1)  # of A, with the targets as a last column
    solution = np.zeros(width)
    rises = np.zeros(n)
    variances = np.zeros(n)
    size = max(32, width // 2)
    for start in range(0, n, size):
        block = slice(start, start + size)
        X = dense(rows[block])
        whitened = linalg.solve_triangular(root[:, :-1], X.T, trans="T", check_finite=False)
        spread = np.linalg.qr(np.vstack([whitened, np.eye(len(X))]), "r")  # the root of the errors' covariance
        rises[block] = (
            linalg.solve_triangular(spread, targets[block] - X @ solution, trans="T", check_finite=False) ** 2
        )
        variances[block] = np.diag(spread) ** 2 - 1
        root = np.asarray(np.linalg.qr(np.vstack([root, np.column_stack([X, targets[block]])]), "r"))[:width]
        solution = linalg.solve_triangular(root[:, :-1], root[:, -1], check_finite=False)
    return Ridge(rises, variances, solution, 1 + 1e-5 * np.cumsum(row_squares(rows)))

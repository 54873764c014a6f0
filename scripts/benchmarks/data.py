"""Seeded inputs. Labels come from a random hyperplane, and 5% are wrong, so that updates never stop."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse


def labels(X: Any, classes: int = 2, seed: int = 1) -> Any:
    rng = np.random.default_rng(seed)
    scores = X @ rng.normal(size=(X.shape[1], classes if classes > 2 else 1))
    y = scores.argmax(axis=1) if classes > 2 else (scores[:, 0] > 0) * 1
    y = np.where(rng.random(len(y)) < 0.05, (y + 1) % classes, y)
    return y if classes > 2 else 2 * y - 1


@lru_cache(maxsize=2)
def dense(n: int, width: int, classes: int = 2, dtype: str = "float64") -> tuple[Any, Any]:
    X = np.random.default_rng(width).standard_normal((n, width), dtype)
    return X, labels(X, classes)


@lru_cache(maxsize=2)
def csr(n: int, width: int, per_row: int = 50, classes: int = 2) -> tuple[Any, Any]:
    """Features drawn uniformly, which is the worst case for the cache."""
    rng = np.random.default_rng(width)
    indices = rng.integers(width, size=n * per_row, dtype=np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * per_row
    X = sparse.csr_array((rng.normal(size=n * per_row), indices, starts), shape=(n, width))
    X.sum_duplicates()
    return X, labels(X, classes)


def dicts(X: Any) -> list[dict[str, float]]:
    """Dense rows share their keys, and sparse rows each have strings of their own, as after parsing text."""
    if isinstance(X, np.ndarray):
        names = [f"x{j}" for j in range(X.shape[1])]
        return [dict(zip(names, row, strict=True)) for row in X.tolist()]
    rows = zip(np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1]), strict=True)
    return [dict(zip(map("x{}".format, indices.tolist()), values.tolist(), strict=True)) for indices, values in rows]

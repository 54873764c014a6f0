"""What the scikit-learn adapter asks of rows, whether they are a matrix or raw."""

from collections.abc import Mapping

import numpy as np

from onlinelin.data.inputs import Examples


def are_raw(X: Examples) -> bool:
    """Return whether rows would lose their names, or their cells' types, as an array."""
    if isinstance(X, list):
        return len(X) > 0 and isinstance(X[0], Mapping | list | str)
    return hasattr(type(X), "columns")


def n_values(X: Examples) -> int:
    if isinstance(X, list):
        return len(X) * len(X[0])
    return X.nnz if hasattr(type(X), "nnz") else X.shape[0] * X.shape[1]


def taken(X: Examples, rows: np.ndarray) -> Examples:
    if isinstance(X, list):
        return [X[row] for row in rows]
    if hasattr(type(X), "iloc"):
        return X.iloc[rows]
    return X.take(rows) if hasattr(type(X), "column_names") else X[rows]

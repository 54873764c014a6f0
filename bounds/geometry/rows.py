"""Arithmetic on rows that may be dense or sparse. Sparse rows stay sparse."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.intp]
Rows: TypeAlias = Floats | sparse.csr_array
"""A matrix with a row for each example: a float64 array, or a CSR array in canonical form."""


def dense(rows: Rows) -> Floats:
    return rows.toarray() if isinstance(rows, sparse.sparray | sparse.spmatrix) else rows


def each_dense(rows: Rows) -> Iterator[Floats]:
    """Each row as a 1-D array."""
    if isinstance(rows, np.ndarray):
        yield from rows
        return
    for start, stop in pairwise(rows.indptr):
        row = np.zeros(rows.shape[1])
        row[rows.indices[start:stop]] = rows.data[start:stop]
        yield row


def each_as_given(rows: Rows) -> Iterator[Rows]:
    """Each row as a 1-D array, or as a sparse matrix of one row."""
    if isinstance(rows, np.ndarray):
        yield from rows
        return
    template = rows[:1]
    for start, stop in pairwise(rows.indptr):
        row = object.__new__(type(template))  # SciPy's own constructor takes longer than a round
        vars(row).update(vars(template))
        row.data = rows.data[start:stop]
        row.indices = rows.indices[start:stop]
        row.indptr = np.array([0, stop - start], rows.indices.dtype)
        yield row


def side_by_side(left: Rows, right: Rows) -> Rows:
    if isinstance(left, np.ndarray):
        return np.hstack([left, right])
    return sparse.csr_array(sparse.hstack([left, sparse.csr_array(right)], format="csr"))


def stacked(blocks: list[Rows]) -> Rows:
    if isinstance(blocks[0], np.ndarray):
        return np.vstack(blocks)
    return sparse.csr_array(sparse.vstack(blocks, format="csr"))


def with_constant(rows: Rows, constant: float) -> Rows:
    """The rows with a last feature of this value, unless it is 0."""
    if not constant:
        return rows
    return side_by_side(rows, np.full((rows.shape[0], 1), constant))


def scale_rows(rows: Rows, factors: Floats) -> Rows:
    if isinstance(rows, np.ndarray):
        return rows * factors[:, None]
    return sparse.csr_array(rows.multiply(factors[:, None]))


def row_squares(rows: Rows) -> Floats:
    """The squared norm of each row."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()


def row_norms(rows: Rows, p: float) -> Floats:
    """The p-norm of each row, without overflow."""
    if not rows.shape[1]:
        return np.zeros(rows.shape[0])
    largest = dense(abs(rows).max(axis=1)).ravel()
    if p == math.inf:
        return largest
    shares = abs(scale_rows(rows, 1 / np.where(largest > 0, largest, 1.0)))
    return largest * np.asarray((shares**p).sum(axis=1)).ravel() ** (1 / p)


def paired_dots(rows: Rows, vectors: Floats, chosen: Integers) -> Floats:
    """Each row i times the vector `chosen[i]`."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", vectors[chosen], rows)
    owners = np.repeat(np.arange(len(chosen)), np.diff(rows.indptr))
    products = rows.data * vectors[chosen[owners], rows.indices]
    return np.bincount(owners, products, len(chosen)).astype(np.float64)


def scaled_to_match(vectors: Floats, targets: Floats) -> Floats:
    """Each vector, times the positive number that gives it the largest entry, in size, of its target."""
    sizes = np.abs(vectors).max(axis=-1, keepdims=True, initial=0.0)
    wanted = np.abs(targets).max(axis=-1, keepdims=True, initial=0.0)
    can_scale = (sizes > 0) & (wanted > 0)
    return vectors / np.where(can_scale, sizes, 1.0) * np.where(can_scale, wanted, 1.0)

"""Kernels. Wherever one is taken, so is your own function `k(A, B)` that returns the matrix of all pairs.

With `fit_intercept=True` a learner adds 1 to its kernel.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Annotated, Any

import numpy as np

from onlinelin.engine.kernel.eviction import AT_RANDOM, Eviction
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.kernel import kernel_space
from onlinelin.engine.state import Floats
from onlinelin.errors import InputError, require
from onlinelin.jit.compiler import Compiled, fused, jitable
from onlinelin.jit.primitives import LN2, exp2
from onlinelin.limits import MAX_GRAPH_VERTICES
from onlinelin.model.component import Component
from onlinelin.model.parameters import Count, NotNegative, Positive, Range

__all__ = ["RBF", "Graph", "Linear", "Polynomial"]


class Kernel(Component):
    """The base of the kernels."""

    def _value(self) -> Compiled:
        """Return K as a compiled function of x·x′, ‖x‖², ‖x′‖², gamma and coef0."""
        return _product


KernelLike = Kernel | Callable[[Any, Any], Any]


@jitable
def _product(product: float, first: float, second: float, gamma: float, coef0: float) -> float:
    return product


class Linear(Kernel):
    """K(x, x′) = x·x′."""


@cache
def _polynomial(degree: int) -> Compiled:
    def value(product: float, first: float, second: float, gamma: float, coef0: float) -> float:
        power = base = gamma * product + coef0
        for _ in range(degree - 1):
            power *= base
        return power

    return fused(value)


class Polynomial(Kernel):
    """K(x, x′) = (gamma·x·x′ + coef0)^degree."""

    degree: Annotated[int, Range(at_least=1, at_most=100)] = 2
    gamma: Positive = 1.0
    coef0: NotNegative = 1.0

    def _value(self) -> Compiled:
        return _polynomial(int(self.degree))


@fused
def _gaussian(product: float, first: float, second: float, gamma: float, coef0: float) -> float:
    distance = (first - product) + (second - product)
    return exp2((-gamma / LN2) * (distance if distance > 0.0 else 0.0))


class RBF(Kernel):
    """K(x, x′) = exp(−gamma·‖x − x′‖²). No gamma suits all data; 1/(width × variance) is a fair start."""

    gamma: Positive

    def _value(self) -> Compiled:
        return _gaussian


class Graph(Kernel):
    """The kernel of Herbster and Pontil, "Prediction on a graph with a perceptron", NIPS 2006.

    K = G⁺ + b·[same component], where G is the Laplacian. An example is `[vertex]`. `edges` has a row
    (i, j) or (i, j, weight) for each undirected edge; vertices count from 0, and a repeated edge counts
    once, at its largest weight. Time is cubic, and memory quadratic, in the number of vertices.
    """

    edges: Any
    n_vertices: Count | None = None
    b: Positive = 1.0

    def __post_init__(self) -> None:
        self.edges = np.array(self.edges, np.float64)
        super().__post_init__()

    def __repr__(self) -> str:
        return f"Graph(<{len(self.edges):,} edges>, n_vertices={self.size}, b={self.b})"

    def __call__(self, A: Any, B: Any) -> Floats:
        return self.matrix[np.ix_(self._vertices(A), self._vertices(B))]

    @property
    def size(self) -> int:
        return self.n_vertices or int(self.edges[:, :2].max(initial=-1)) + 1

    @cached_property
    def matrix(self) -> Floats:
        """K for all pairs of vertices."""
        from scipy.sparse import coo_array, csgraph

        ends = np.sort(self.edges[:, :2].astype(np.intp), axis=1)
        weights = self.edges[:, 2] if self.edges.shape[1] == 3 else np.ones(len(ends))
        heaviest_first = np.argsort(-weights)
        ends, first = np.unique(ends[heaviest_first], axis=0, return_index=True)
        upper = coo_array((weights[heaviest_first][first], ends.T.astype(np.int32)), shape=(self.size, self.size))
        laplacian = csgraph.laplacian((upper + upper.T).tocsr()).tocsr()
        count, component = csgraph.connected_components(upper, directed=False)
        matrix = np.zeros((self.size, self.size))
        for members in (np.flatnonzero(component == c) for c in range(count)):
            mean = 1.0 / len(members)
            inverse = np.linalg.inv(laplacian[members][:, members].toarray() + mean)
            matrix[np.ix_(members, members)] = inverse + (self.b - mean)
        return matrix

    def _check(self) -> None:
        edges = self.edges
        require(
            edges.ndim == 2 and edges.shape[1] in (2, 3),
            f"edges must have 2 or 3 columns, not shape {edges.shape}",
        )
        require(
            np.isfinite(edges).all() and (edges[:, 2:] > 0).all(),
            "edges must be finite, with positive weights",
        )
        ends = edges[:, :2]
        require(
            ((ends >= 0) & (ends < self.size) & (ends % 1 == 0)).all(),
            "an edge's ends must be vertex numbers",
        )
        require(
            0 < self.size <= MAX_GRAPH_VERTICES,
            f"a graph needs 1 to {MAX_GRAPH_VERTICES:,} vertices, not {self.size:,}",
        )

    def _vertices(self, rows: Any) -> Any:
        if rows.shape[1] != 1:
            raise InputError(f"under a graph kernel an example is [vertex], not {rows.shape[1]:,} features")
        vertices = rows[:, 0]
        if (is_bad := (vertices < 0) | (vertices >= self.size) | (vertices % 1 != 0)).any():
            raise InputError(f"{vertices[is_bad][0]:g} is not a vertex of this graph, which has {self.size:,}")
        return vertices.astype(np.intp)


def require_kernel(kernel: Any) -> None:
    is_kernel = isinstance(kernel, Kernel) or (callable(kernel) and not isinstance(kernel, type))
    require(is_kernel, f"kernel must be like kernels.RBF(gamma), or a function k(A, B), not {kernel!r}")


def require_optional(kernel: Any, budget: int | None = None) -> None:
    if kernel is not None:
        require_kernel(kernel)
    require(kernel is not None or budget is None, "a budget limits a kernel's stored examples, but there is no kernel")


def kernelised(
    design: Design,
    kernel: KernelLike,
    *,
    budget: int | None = None,
    seed: int = 0,
    merges: bool = True,
    eviction: Eviction = AT_RANDOM,
) -> Design:
    """Return the same rule in the kernel's space."""
    tracks_norm = bool(design.needs & {"keep", "limit", "w_squared"})
    require(not (tracks_norm and budget), "a budget evicts at random, so its rule cannot shrink w or read its norm")
    value = kernel._value() if isinstance(kernel, Kernel) else _product
    shape = {} if callable(kernel) else {name: getattr(kernel, name, 0.0) for name in ("gamma", "coef0")}
    return design.but(
        space=kernel_space(value, eviction, tracks_norm, merges),
        settings={**shape, "budget": budget or 0, "seed": seed},
        has_kernel=True,
        has_weights=isinstance(kernel, Linear),
        gram=kernel if callable(kernel) else None,
    )

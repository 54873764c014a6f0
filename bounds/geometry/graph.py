"""A graph's cuts and its kernel, computed from the edges alone and apart from `onlinelin.kernels.Graph`."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

import onlinelin as ol
from bounds.geometry.rows import Floats, Integers, Rows, dense


class Graph:
    """Calling it gives the kernel G⁺ + b·[same component], where G is the Laplacian."""

    def __init__(self, kernel: ol.kernels.Graph) -> None:
        self.size = kernel.size
        self.b = kernel.b
        self.adjacency = _adjacency(kernel.edges, self.size)
        self.laplacian = sparse.csr_array(csgraph.laplacian(self.adjacency))
        self.component = csgraph.connected_components(self.adjacency, directed=False)[1]

    def __call__(self, A: Rows, B: Rows) -> Floats:
        rows = self.vertices(A)
        columns = self.vertices(B)
        units = np.zeros((self.size, len(columns)))
        units[columns, np.arange(len(columns))] = 1.0
        pseudoinverse = self._centred(self._grounded.solve(self._centred(units)))
        return pseudoinverse[rows] + self.b * (self.component[rows, None] == self.component[columns])

    def vertices(self, X: Rows) -> Integers:
        """The vertex of each example."""
        if X.shape[1] != 1:
            raise ol.InputError(f"under a graph kernel an example is [vertex], not {X.shape[1]:,} features")
        values = dense(X)[:, 0]
        is_vertex = (values >= 0) & (values < self.size) & (values % 1 == 0)
        if not is_vertex.all():
            raise ol.InputError(f"{values[~is_vertex][0]:g} is not a vertex of this graph, which has {self.size:,}")
        return values.astype(np.intp)

    def cut(self, labelling: Floats) -> float:
        """The total weight of the edges whose ends have different labels."""
        edges = sparse.triu(self.adjacency).tocoo()
        return float(edges.data[labelling[edges.row] != labelling[edges.col]].sum())

    def component_means(self, values: Floats) -> Floats:
        """The mean over each component's vertices."""
        return self._averager @ values

    @cached_property
    def _averager(self) -> Rows:
        shares = 1 / np.bincount(self.component)[self.component]
        return sparse.csr_array((shares, (self.component, np.arange(self.size))))

    @cached_property
    def _grounded(self) -> linalg.SuperLU:
        """The Laplacian's factors, with one vertex of each component tied to zero so that it has an inverse."""
        ties = np.zeros(self.size)
        ties[np.unique(self.component, return_index=True)[1]] = self.adjacency.max() or 1.0
        return linalg.splu(sparse.csc_matrix(self.laplacian + sparse.diags_array(ties)))

    def _centred(self, columns: Floats) -> Floats:
        return columns - self.component_means(columns)[self.component]


def _adjacency(edges: Floats, size: int) -> Rows:
    """The symmetric matrix of weights. A repeated edge counts once, at its largest weight."""
    heaviest: dict[tuple[int, int], float] = {}
    for first, second, *given in edges.tolist():
        weight = given[0] if given else 1.0
        for ends in ((int(first), int(second)), (int(second), int(first))):
            heaviest[ends] = max(heaviest.get(ends, 0.0), weight)
    places = np.array(list(heaviest), np.int32).reshape(-1, 2).T
    return sparse.csr_array((list(heaviest.values()), places), shape=(size, size), dtype=np.float64)

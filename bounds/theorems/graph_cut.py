"""On a graph, the kernel Perceptron's mistakes are limited by the weight of the edges that a labelling cuts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

import onlinelin as ol
from bounds.geometry.problem import dense
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import growth, largest_count, starts_at_zero


class GraphCut(Theorem):
    """The comparator labels each vertex with its commoner label, or with its neighbours' if it has none."""

    name = "graph-cut"
    rank = 1.8
    source = "Herbster and Pontil 2006, with a term for each component"
    assumptions = "a graph kernel; the labelling u cuts edges of weight Φ, and k rounds disagree with it"
    inequality = r"M \le H(2k, a), \quad a^2 = \left(4 \Phi + \sum_c \bar u_c^2 / b\right) \max_t K(x_t, x_t)"
    inputs = "vertices"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.KernelPerceptron) and isinstance(learner.kernel, ol.kernels.Graph)

    def learners(self) -> list[Any]:
        ring_and_path = [(i, (i + 1) % 12) for i in range(12)] + [(i, i + 1) for i in range(12, 19)]
        return [ol.KernelPerceptron(ol.kernels.Graph(ring_and_path, b=0.5), fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        adjacency, vertices = _adjacency(run), _vertices(run)
        votes = np.bincount(vertices, run.problem.signs, adjacency.shape[0])
        unseen = np.setdiff1d(np.arange(len(votes)), vertices)
        if len(unseen):
            laplacian = csgraph.laplacian(adjacency).tocsr()[unseen]
            system = (laplacian[:, unseen] + 1e-9 * sparse.eye_array(len(unseen))).tocsc()
            votes[unseen] = linalg.spsolve(system, -laplacian @ np.sign(votes))
        return np.where(votes > 0, 1.0, -1.0)

    def sides(self, run: Run, u: Floats) -> Sides:
        disagreements = np.cumsum((u[_vertices(run)] != run.problem.signs)[run.order])
        return Sides(
            np.cumsum(run.mistakes),
            largest_count(2 * disagreements, _squared_norm(run, u) * run.radius_squared),
        )

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        signs = run.problem.signs
        projected = np.linalg.lstsq(run.problem.Z, signs * u[_vertices(run)], rcond=None)[0]
        before, after = run.weights.dots(projected)
        size = np.sqrt(_squared_norm(run, u) * run.weights.squares[1])
        yield starts_at_zero(run)
        yield ProofStep(
            "⟨u, f⟩ + y·u(x) ≤ ⟨u, f′⟩ on an update",
            before + run.mistakes * run.margins_of(projected),
            after,
            size,
        )
        yield ProofStep("‖u‖² ≤ 4Φ + Σū²/b", projected @ projected, _squared_norm(run, u))
        yield growth(run, run.mistakes)

    def published(self, run: Run, u: Floats) -> Floats:
        return u


def _adjacency(run: Run) -> Any:
    graph = run.settings.get("kernel", None)
    if not isinstance(graph, ol.kernels.Graph):
        raise NotApplicable("it needs a graph kernel")
    heaviest: dict[tuple[int, int], float] = {}
    for first, second, *weight in graph.edges.tolist():
        for ends in ((int(first), int(second)), (int(second), int(first))):
            heaviest[ends] = max(heaviest.get(ends, 0.0), *weight or [1.0])
    places = np.array(list(heaviest), np.int32).reshape(-1, 2).T
    return sparse.csr_array((list(heaviest.values()), places), shape=(graph.size, graph.size))


def _vertices(run: Run) -> Any:
    return dense(run.problem.X)[:, 0].astype(np.intp)


def _squared_norm(run: Run, u: Floats) -> float:
    """4Φ + Σū²/b. An intercept adds to the kernel, which can only make the true norm smaller."""
    edges = _adjacency(run).tocoo()
    cut = edges.data[u[edges.row] != u[edges.col]].sum() / 2
    component = csgraph.connected_components(edges, directed=False)[1]
    means = np.bincount(component, u) / np.bincount(component)
    return 4 * cut + means @ means / run.settings.get("kernel").b

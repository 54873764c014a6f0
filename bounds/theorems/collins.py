"""The structured Perceptron is the Perceptron on z = Φ(x, y) − Φ(x, rival), so it keeps the hinge bound.

R is taken from the data alone: with c a sentence's feature counts and n its length, ‖z‖² ≤ 2‖c‖² + 2(n − 1)².
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry import solvers
from bounds.geometry.problem import Problem
from bounds.geometry.solvers import Floats
from bounds.recording.play import Recorder
from bounds.recording.run import NotApplicable, Run, Settings
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import growth, largest_count, progress, starts_at_zero


class Collins(Theorem):
    """The comparator has a column for each tag, and a row for each feature and then for each previous tag."""

    name = "collins"
    rank = 6.9
    source = "Collins 2002"
    assumptions = "any sentences; u's loss is taken against its own best rival"
    inequality = r"M \le H(L, R \lVert u \rVert), \quad \text{which is } (R / \gamma)^2 \text{ if } u \text{ separates}"
    kinds = ("structured",)
    inputs = "sentences"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.StructuredPerceptron)

    def learners(self) -> list[Any]:
        return [ol.StructuredPerceptron()]

    def comparator(self, run: Run) -> Floats:
        """By cutting planes: add each sentence's best rival as a constraint, solve, and repeat."""
        if run.settings.get("update", "perceptron") != "perceptron":
            raise NotApplicable('it is stated for update="perceptron"')
        problem: Any = run.problem
        u, rows, candidates = np.zeros(problem.width), [], []
        for _ in range(int(np.clip(3e5 / problem.tokens.shape[0], 3, 40))):
            margins, differences = problem.rivals(u)
            candidates += [
                (u, margins),
                *([(u / margins.min(), margins / margins.min())] if margins.min() > 0 else []),
            ]
            if margins.min() > 1 - 1e-3:
                break
            rows.append(differences[margins < 1])
            descent = solvers.Descent(Z := sparse.vstack(rows, format="csr"), np.ones(Z.shape[0]))
            u = [descent.solve(100 / problem.radius**2, squared=False) for _ in range(8)][-1]

        def bound(candidate: tuple[Floats, Floats]) -> float:
            u, margins = candidate
            return largest_count(run.epochs * np.maximum(0, 1 - margins).sum(), problem.radius**2 * (u @ u))

        return min(candidates, key=bound)[0]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.mistakes), largest_count(np.cumsum(run.losses_of(u)), run.radius_squared * (u @ u)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield starts_at_zero(run)
        yield progress(run, u, run.mistakes, run.settings.get("rate"))
        yield growth(run, run.mistakes, step=run.settings.get("rate"))

    def tight(self) -> Case:
        return Case(ol.StructuredPerceptron(), [[[f"word{i}"]] for i in range(64)], [["AB"[i % 2]] for i in range(64)])


class Sentences(Problem):
    """Tagged sentences, decoded here in NumPy and apart from the learner's Viterbi."""

    def __init__(self, X: Any, y: Any, names: list[Any], tags: list[Any]) -> None:
        columns, codes = ({name: number for number, name in enumerate(items)} for items in (names, tags))
        self.n_tags, self.ends = len(tags), np.cumsum([len(sentence) for sentence in X])
        indices = [columns[name] for sentence in X for token in sentence for name in token]
        starts = np.cumsum([0, *(len(token) for sentence in X for token in sentence)])
        self.tokens = sparse.csr_array((np.ones(len(indices)), indices, starts), shape=(self.ends[-1], len(names)))
        self.gold = np.array([codes[tag] for tags in y for tag in tags])
        self.lengths = np.diff(self.ends, prepend=0)
        self.owners = np.repeat(np.arange(len(X)), self.lengths)
        entries = self.tokens.tocoo()
        counts = sparse.csr_array((entries.data, (self.owners[entries.row], entries.col)), shape=(len(X), len(names)))
        squared = 2 * solvers.row_squares(counts) + 2 * (self.lengths - 1) ** 2
        empty = sparse.csr_array((0, (len(names) + self.n_tags) * self.n_tags))
        super().__init__(empty, squared, np.ones(len(X)), publish=lambda u: u.reshape(-1, len(tags)))

    def margins(self, u: Floats) -> Floats:
        return self.rivals(u)[0]

    def rivals(self, u: Floats) -> tuple[Floats, Any]:
        """Each sentence's margin against the best other tagging, and the z of that."""
        weights = u.reshape(-1, self.n_tags)
        emissions, transitions = self.tokens @ weights[: -self.n_tags], weights[-self.n_tags :]
        pairs = zip(np.split(emissions, self.ends[:-1]), np.split(self.gold, self.ends[:-1]), strict=True)
        rivals = np.concatenate([_best_other(scores, transitions, gold) for scores, gold in pairs])
        differences = self._features(self.gold) - self._features(rivals)
        return differences @ u, differences

    def _features(self, tags: Any) -> Any:
        entries, later = self.tokens.tocoo(), np.flatnonzero(self.owners[1:] == self.owners[:-1]) + 1
        rows = np.concatenate([self.owners[entries.row], self.owners[later]])
        sources = np.concatenate([entries.col, self.tokens.shape[1] + tags[later - 1]])
        columns = sources * self.n_tags + np.concatenate([tags[entries.row], tags[later]])
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(self.n, self.width))


def _best_other(emissions: Floats, transitions: Floats, gold: Any) -> Any:
    """Every other tagging differs from gold at some token, so take the best one forced through a wrong tag."""
    forward, backward = emissions.copy(), np.zeros_like(emissions)
    for t in range(1, len(gold)):
        forward[t] += (forward[t - 1, :, None] + transitions).max(axis=0)
        backward[-t - 1] = (transitions + emissions[-t] + backward[-t]).max(axis=1)
    through = forward + backward
    through[np.arange(len(gold)), gold] = -np.inf
    (pivot, tag), tags = np.unravel_index(through.argmax(), through.shape), gold.copy()
    tags[pivot] = tag
    for t in range(pivot - 1, -1, -1):
        tags[t] = (forward[t] + transitions[:, tags[t + 1]]).argmax()
    for t in range(pivot + 1, len(gold)):
        tags[t] = (transitions[tags[t - 1]] + emissions[t] + backward[t]).argmax()
    return tags


def play(learner: Any, X: Any, y: Any, epochs: int, keywords: Mapping[str, Any], audit: bool) -> Run:
    whole = learner.fresh()
    whole.learn_many(X, y)  # refuses bad input, and lists the names and tags
    if len(whole.classes) < 2 or not all(map(len, X)):
        raise NotApplicable("it needs at least two tags, and no empty sentence")
    learner, problem = (
        learner.fresh(classes=whole.classes),
        Sentences(X, y, whole.feature_names, list(whole.classes)),
    )
    recorder, traces = Recorder(np.zeros(problem.width)) if audit else None, []
    for _ in range(epochs):
        for sentence, tags in zip(X, y, strict=True):
            traces.append(learner.learn_many([sentence], [tags]))
            if recorder and not recorder.is_full:
                unseen = np.zeros((len(whole.feature_names) - learner.width, problem.n_tags))
                recorder.add(np.vstack([learner.weights.T, unseen, learner.transitions]).ravel())
    margins, updates = (np.concatenate([getattr(trace, name) for trace in traces]) for name in ("scores", "updates"))
    return Run(
        problem,
        Settings(learner, keywords),
        "structured",
        margins,
        margins,
        updates,
        recorder.path() if recorder else None,
        1e-9,
    )

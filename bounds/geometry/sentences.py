"""Tagged sentences as a `Problem`, decoded in NumPy and apart from the learner's Viterbi."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from bounds.geometry.problem import Problem
from bounds.geometry.rows import Floats, Integers, Rows, paired_dots, row_squares

Sentence: TypeAlias = Sequence[Sequence[Hashable]]
"""Its tokens, each a list of feature names."""
Tagging: TypeAlias = Sequence[Hashable]


class Sentences(Problem):
    """z is Φ(x, y) − Φ(x, rival). A vector has a column for each tag, and a row for each feature and previous tag.

    The rival changes from round to round, so ‖z‖² is bounded from the data alone: with c a sentence's feature
    counts and n its length, it is at most 2‖c‖² + 2(n − 1)².
    """

    def __init__(
        self, X: Sequence[Sentence], y: Sequence[Tagging], names: Sequence[Hashable], tags: Sequence[Hashable]
    ) -> None:
        self.column_of = {name: column for column, name in enumerate(names)}
        self.n_tags = len(tags)
        code_of = {tag: code for code, tag in enumerate(tags)}
        self._gold = np.array([code_of[tag] for tagging in y for tag in tagging])

        lengths = np.array([len(sentence) for sentence in X])
        self._stops = np.cumsum(lengths)
        self._starts = self._stops - lengths
        self._sentence_of = np.repeat(np.arange(len(X)), lengths)

        tokens = [token for sentence in X for token in sentence]
        columns = [self.column_of[name] for token in tokens for name in token]
        starts = np.cumsum([0, *map(len, tokens)])
        self.tokens = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(tokens), len(names)))

        entries = self.tokens.tocoo()
        places = (self._sentence_of[entries.row], entries.col)
        counts = sparse.csr_array((entries.data, places), shape=(len(X), len(names)))
        squared = 2 * row_squares(counts) + 2 * (lengths - 1) ** 2
        no_rows = sparse.csr_array((0, (len(names) + len(tags)) * len(tags)))
        super().__init__(no_rows, squared, np.ones(len(X)), publish=lambda u: u.reshape(-1, len(tags)))

    def margins(self, u: Floats) -> Floats:
        return self.against_best_rivals(u) @ u

    def paired_margins(self, examples: Integers, vectors: Floats, chosen: Integers) -> Floats:
        margins = np.empty(len(examples))
        for first in range(0, len(examples), self.n):
            epoch = slice(first, first + self.n)
            rivals = self._gold.copy()
            for example, vector in zip(examples[epoch], chosen[epoch], strict=True):
                tokens = slice(self._starts[example], self._stops[example])
                emissions, transitions = self._parts(vectors[vector])
                rivals[tokens] = _best_other(self.tokens[tokens] @ emissions, transitions, self._gold[tokens])
            Z = self._features(self._gold) - self._features(rivals)
            margins[epoch] = paired_dots(Z[examples[epoch]], vectors, chosen[epoch])
        return margins

    def against_best_rivals(self, u: Floats) -> Rows:
        """Each sentence's z, against the other tagging that u scores highest."""
        emissions, transitions = self._parts(u)
        scores = self.tokens @ emissions
        rivals = [
            _best_other(scores[start:stop], transitions, self._gold[start:stop])
            for start, stop in zip(self._starts, self._stops, strict=True)
        ]
        return self._features(self._gold) - self._features(np.concatenate(rivals))

    def _parts(self, u: Floats) -> tuple[Floats, Floats]:
        """The weights of the features, and those of the previous tags."""
        table = u.reshape(-1, self.n_tags)
        return table[: -self.n_tags], table[-self.n_tags :]

    def _features(self, tags: Integers) -> Rows:
        """Φ of each sentence, given a tag for each token."""
        entries = self.tokens.tocoo()
        followers = np.flatnonzero(self._sentence_of[1:] == self._sentence_of[:-1]) + 1
        tokens = np.concatenate([entries.row, followers])
        sources = np.concatenate([entries.col, self.tokens.shape[1] + tags[followers - 1]])
        places = (self._sentence_of[tokens], sources * self.n_tags + tags[tokens])
        return sparse.csr_array((np.ones(len(tokens)), places), shape=(self.n, self.width))


def _best_other(scores: Floats, transitions: Floats, gold: Integers) -> Integers:
    """The best tagging other than gold. Each differs at some token, so it is the best one through a wrong tag."""
    forward = scores.copy()
    backward = np.zeros_like(scores)
    for t in range(1, len(gold)):
        forward[t] += (forward[t - 1, :, None] + transitions).max(axis=0)
        backward[-t - 1] = (transitions + scores[-t] + backward[-t]).max(axis=1)
    through = forward + backward
    through[np.arange(len(gold)), gold] = -np.inf
    pivot, wrong_tag = np.unravel_index(through.argmax(), through.shape)
    tags = gold.copy()
    tags[pivot] = wrong_tag
    for t in range(pivot - 1, -1, -1):
        tags[t] = (forward[t] + transitions[:, tags[t + 1]]).argmax()
    for t in range(pivot + 1, len(gold)):
        tags[t] = (transitions[tags[t - 1]] + scores[t] + backward[t]).argmax()
    return tags

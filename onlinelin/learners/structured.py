"""Collins, "Discriminative training methods for hidden Markov models", EMNLP 2002."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY
from itertools import pairwise
from typing import Any

import numpy as np

from onlinelin.data.labels import Labels
from onlinelin.data.sentences import decode_tags, encode_tags, encode_text
from onlinelin.engine.machine import aligned_zeros
from onlinelin.engine.state import Floats
from onlinelin.engine.tagging import viterbi
from onlinelin.engine.tagging.name_index import NameIndex
from onlinelin.engine.tagging.viterbi import COUNTERS, Chain
from onlinelin.errors import InputError
from onlinelin.limits import MAX_TAGS, MAX_WEIGHTS
from onlinelin.model.rounds import Counted, importance_weights, require_epochs
from onlinelin.model.rule_learner import ClassesField
from onlinelin.model.trace import SentenceTrace

_UPDATES = {"perceptron": viterbi.PERCEPTRON, "hinge": viterbi.HINGE, "direct": viterbi.DIRECT}


class StructuredPerceptron(Counted):
    """With s the best tagging other than y: if w·Φ(x, y) ≤ w·Φ(x, s), then w += Φ(x, y) − Φ(x, s).

    An example is a list of tokens, each a list of feature names, and its label is a list of tags. Φ counts
    each pair of a feature and its token's tag, and each pair of neighbouring tags. A round is a sentence,
    and so is an error.

    Args:
        average: Predict with the mean of the weights after each round.
        update: "perceptron"; "hinge", where s is sought with a bonus of epsilon for each wrong tag; or
            "direct" (McAllester, Hazan and Keshet 2010), which steps from the best tagging toward the one
            that is best after a penalty of epsilon for each wrong tag.
        epsilon: That bonus or penalty. The default is 1 for "hinge". For "direct" it is 100·rate, since a
            step moves a token's score by about its number of features, and learning stalls if epsilon is less.
        rate: The step.
        classes: All the tags, if they are known. Otherwise a tag, like a feature, may first appear at any time.

    >>> model = StructuredPerceptron()
    >>> _ = model.learn_many([[["the"], ["dog"]], [["a"], ["cat"]]], [["DET", "NOUN"]] * 2, epochs=3)
    >>> model.predict_one([["the"], ["platypus"]])
    ['DET', 'NOUN']
    """

    average: bool = True
    update: str = "perceptron"
    epsilon: float | None = None
    rate: float = 1.0
    _: KW_ONLY
    classes: Any = ClassesField()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._labels = Labels(self.classes)
        self._names = NameIndex()
        ledger = np.zeros(1, viterbi.LEDGER)
        settings = {
            "average": self.average,
            "update": _UPDATES[self.update],
            "rate": self.rate,
            "epsilon": self.epsilon or (100 * self.rate if self.update == "direct" else 1.0),
        }
        for name, value in {**settings, "known": self._labels.known, "n_rows": 1}.items():
            ledger[name] = value
        self._chain = Chain(np.zeros((1, 0)), np.zeros(0, np.uint32), np.zeros((0, 0)), ledger)
        self._reserve()

    def learn_one(self, x: Any, y: Any, weight: float = 1.0) -> list[Any]:
        """Learn from one sentence, and return the tags that were predicted for it before."""
        return self.learn_many([x], [y], weight=weight).guesses[0]

    def learn_many(
        self,
        X: Any,
        y: Any,
        *,
        weight: Any = None,
        epochs: int = 1,
        until_converged: bool = False,
        trace: bool = True,
    ) -> SentenceTrace:
        """Learn from a list of sentences in order. The options are those of `Learner.learn_many`."""
        require_epochs(epochs)
        width = self.width
        try:
            text = encode_text(X, self._names, learning=True)
            tags, n = encode_tags(y, text, self._labels), len(text.sentence_starts) - 1
            weights = np.resize(importance_weights(weight, n), n)
            self._reserve()
        except BaseException:
            self._labels.keep(self._count("known"))
            self._names.keep(width)
            raise
        scratch, passes = self._scratch(text), []
        for epoch in range(1, epochs + 1):  # noqa: B007
            record, n_updates = (
                (np.empty(n), np.empty(n, np.uint8), np.empty(len(tags), np.int32)),
                self.n_updates,
            )
            viterbi.learner()(self._chain, text, scratch, tags, weights, *record)
            passes += [record] if trace else []
            if (converged := self.n_updates == n_updates) and until_converged:
                break
        return SentenceTrace(passes, text.sentence_starts, self._labels, epoch, converged)

    def predict_one(self, x: Any) -> list[Any]:
        """The best tagging of a sentence; each tag is None before any is known."""
        return self.predict_many([x])[0]

    def predict_many(self, X: Any) -> list[list[Any]]:
        """The best tagging of each sentence."""
        text, _, guesses = self._tag(X)
        return decode_tags(guesses, text.sentence_starts, self._labels)

    def score_one(self, x: Any) -> float:
        """The score of a sentence's best tagging."""
        return float(self.score_many([x])[0])

    def score_many(self, X: Any) -> Floats:
        """The score of each sentence's best tagging."""
        return self._tag(X)[1]

    @property
    def width(self) -> int:
        """How many features the model has."""
        return len(self._names)

    @property
    def feature_names(self) -> list[Hashable]:
        """The names, in the order of the columns of `weights`."""
        return list(self._names.numbers)

    @property
    def weights(self) -> Floats:
        """A row for each tag, and a column for each feature."""
        rows = self._chain.rows[: self._count("n_rows")]
        return self._deployed(self._by_plane(rows))[self._chain.row_of[: self.width]].T

    @property
    def transitions(self) -> Floats:
        """The weight of each tag (a column) after each tag (a row)."""
        return self._deployed(self._by_plane(self._chain.transitions[: self._count("known")]))

    @property
    def base(self) -> "StructuredPerceptron":
        """A copy of the running learner behind an averaged model; any other model itself."""
        if not self.average:
            return self
        base, snapshot = self.fresh(average=False), self._snapshot()
        counters = snapshot["counters"]
        counters.update(n_mistakes=counters["base_mistakes"], n_errors=counters["base_errors"])
        base._restore(snapshot | {name: snapshot[name][:, :1] for name in ("rows", "transitions")})
        return base

    def _check(self) -> None:
        self._require_choice("average", (True, False))
        self._require_choice("update", _UPDATES)
        if self.epsilon is not None:
            self._require_number("epsilon", 0, 1e100)
        self._require_number("rate", 0, 1e100)

    def _count(self, counter: str) -> int:
        return int(self._chain.ledger[counter][0])

    def _expect(self, tags: list[Any]) -> None:
        """Know these tags from now on, as if they had been declared."""
        self._labels.encode(tags, len(tags))
        self._reserve()
        self._chain.ledger["known"] = self._labels.known

    def _tag(self, X: Any) -> tuple[viterbi.Text, Floats, Any]:
        text = encode_text(X, self._names, learning=False)
        scores, guesses = np.zeros(len(text.sentence_starts) - 1), np.full(len(text.token_starts) - 1, -1, np.int32)
        viterbi.tagger()(self._chain, text, self._scratch(text), scores, guesses)
        return text, scores, guesses

    def _scratch(self, text: viterbi.Text) -> viterbi.Scratch:
        lengths = (stop - start for start, stop in pairwise(text.sentence_starts.tolist()))
        return viterbi.scratch_for(max(lengths, default=0), self._chain)

    def _by_plane(self, rows: Floats) -> Floats:
        """A view indexed by row, by weight or sum, and by known tag."""
        return rows.reshape(len(rows), 1 + self.average, len(self._chain.transitions))[:, :, : self._count("known")]

    def _deployed(self, planes: Floats) -> Floats:
        return planes[:, 0] - planes[:, 1] / max(self.n_seen, 1) if self.average else planes[:, 0].copy()

    def _reserve(self) -> None:
        """Make room for every name and tag. Memory for a row is not touched until the row is used."""
        old, n_tags = self._chain, self._labels.n_outputs
        if self.width < len(old.row_of) and n_tags <= len(old.transitions):
            return
        lanes = max(len(old.transitions), (n_tags + 7) // 8 * 8, 8)
        capacity = len(old.row_of) if self.width < len(old.row_of) else self.width * 3 // 2 + 16
        if n_tags > MAX_TAGS or (size := (1 + self.average) * lanes) * self.width > MAX_WEIGHTS:
            raise InputError(
                f"{self.width:,} features and {n_tags:,} tags are past the limit of {MAX_WEIGHTS:,} weights"
            )
        rows, transitions = (aligned_zeros(n * size).reshape(n, size) for n in (capacity + 1, lanes))
        kept = [self._by_plane(part) for part in (old.rows[: self._count("n_rows")], old.transitions)]
        self._chain = Chain(rows, np.pad(old.row_of, (0, capacity - len(old.row_of))), transitions, old.ledger)
        for new, part in zip((rows, transitions), kept, strict=True):
            self._by_plane(new)[: len(part), :, : part.shape[2]] = part

    def _snapshot(self) -> dict[str, Any]:
        chain = self._chain
        return {
            "classes": list(self.classes),
            "names": self.feature_names,
            "counters": {name: self._count(name) for name in COUNTERS},
            "row_of": chain.row_of[: self.width],
            "rows": self._by_plane(chain.rows[: self._count("n_rows")]),
            "transitions": self._by_plane(chain.transitions[: self._count("known")]),
        }

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._labels.restore(snapshot["classes"])
        self._names.numbers.update((name, column) for column, name in enumerate(snapshot["names"]))
        self._reserve()
        chain, counters, row_of = self._chain, snapshot["counters"], snapshot["row_of"]
        rows_in_use = np.sort(row_of[row_of != 0])
        if counters["known"] != self._labels.known or not np.array_equal(rows_in_use, np.arange(1, counters["n_rows"])):
            raise ValueError("its tags or feature names do not fit its weights")
        for name in COUNTERS:
            chain.ledger[name] = counters[name]
        chain.row_of[: self.width] = row_of
        self._by_plane(chain.rows[: counters["n_rows"]])[...] = snapshot["rows"]
        self._by_plane(chain.transitions[: counters["known"]])[...] = snapshot["transitions"]

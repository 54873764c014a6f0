"""Collins, "Discriminative training methods for hidden Markov models", EMNLP 2002."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from onlinelin.data.importance import counted_rows
from onlinelin.data.inputs import Example, Examples, repeatable
from onlinelin.data.labels import Label, Labels
from onlinelin.data.sentences import decode_tags, encode_tags, encode_text
from onlinelin.engine.stage import Record
from onlinelin.engine.state import Floats
from onlinelin.engine.tagging import viterbi
from onlinelin.engine.tagging.machine import Tagged, TaggingMachine
from onlinelin.model.base import Model, Task, Tracing
from onlinelin.model.call import Call
from onlinelin.model.learner import read_only
from onlinelin.model.parameters import Range
from onlinelin.model.rule_learner import ClassesField
from onlinelin.model.trace import Trace

_UPDATES = {"perceptron": viterbi.PERCEPTRON, "hinge": viterbi.HINGE, "direct": viterbi.DIRECT}
_Size = Annotated[float, Range(above=0, at_most=1e100)]


class SentenceTrace(Trace):
    """A round is a sentence, its score is the true tagging's lead over the best other, and a guess is a tagging."""

    @cached_property
    def errors(self) -> NDArray[np.bool_]:
        return self._outcomes & viterbi.ERROR != 0

    @cached_property
    def guesses(self) -> Any:
        starts = self._targets.text.sentence_starts
        return [tags for codes in self._opinions for tags in decode_tags(codes, starts, self._labels)]


class StructuredPerceptron(Model):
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
    update: Literal["perceptron", "hinge", "direct"] = "perceptron"
    epsilon: _Size | None = None
    rate: _Size = 1.0
    _: KW_ONLY
    classes: Any = ClassesField()

    def __post_init__(self) -> None:
        super().__post_init__()
        default_epsilon = 100 * self.rate if self.update == "direct" else 1.0
        self._machine = TaggingMachine(self.average, _UPDATES[self.update], self.rate, self.epsilon or default_epsilon)
        self._expect([])

    def learn_one(self, x: Example, y: Any, weight: float = 1.0) -> list[Label]:
        """Learn from one sentence, and return the tags that were predicted for it before."""
        return self.learn_many([x], [y], weight=weight).guesses[0]

    def predict_one(self, x: Example) -> list[Label]:
        """Return the best tagging of a sentence; each tag is None before any is known."""
        return self.predict_many([x])[0]

    def predict_many(self, X: Examples) -> list[list[Label]]:
        """Return the best tagging of each sentence."""
        return self._guard.share(self._taggings, repeatable(X))

    def score_one(self, x: Example) -> float:
        """Return the score of a sentence's best tagging."""
        return float(self.score_many([x])[0])

    def score_many(self, X: Examples) -> Floats:
        return self._guard.share(lambda: self._machine.tag(self._text(X))[0])

    @property
    def task(self) -> Task:
        return "tagging"

    @property
    def width(self) -> int:
        return len(self._machine.names)

    @property
    def feature_names(self) -> list[Hashable]:
        """The names, in the order of the columns of `weights`."""
        return self._guard.look(lambda: list(self._machine.names.numbers))

    @property
    def weights(self) -> Floats:
        """A row for each tag, and a column for each feature."""
        return read_only(self._guard.look(self._machine.weights))

    @property
    def transitions(self) -> Floats:
        """The weight of each tag (a column) after each tag (a row)."""
        return read_only(self._guard.look(self._machine.transitions))

    @property
    def base(self) -> Self:
        if not self.average:
            return self
        snapshot = self._copied_snapshot()
        counters = snapshot["counters"]
        counters.update(n_mistakes=counters["base_mistakes"], n_errors=counters["base_errors"])
        base = self.fresh(average=False)
        base._restore(snapshot | {name: snapshot[name][:, :1] for name in ("rows", "transitions")})
        return base

    def _new_labels(self) -> Labels:
        return Labels(self.classes)

    def _count(self, counter: str) -> int:
        return self._machine[counter]

    def _expect(self, labels: list[Label]) -> None:
        self._labels.encode(labels)
        self._machine.reserve(self._labels.n_outputs)
        self._machine["known"] = self._labels.known

    def _prepare(self, X: Examples, y: Any, weight: Any, call: Call) -> None:
        names = self._machine.names
        width = len(names)
        call.on_failure(lambda n_learnt: None if n_learnt else names.keep(width))
        text = encode_text(X, names, learning=True)
        n = len(text.sentence_starts) - 1
        call.weights = self._weights(weight, n)
        call.targets = Tagged(text, encode_tags(y, text, self._labels, counted_rows(call.weights, n)))
        call.n = n
        self._machine.reserve(self._labels.n_outputs)

    def _play(self, call: Call, is_traced: Tracing) -> Record:
        return self._machine.learn(call.targets, call.weights)

    def _trace(self, call: Call, passes: list[Record], epochs: int, converged: bool) -> Trace:
        return SentenceTrace(passes, call.targets, self._labels, epochs, converged)

    def _text(self, X: Examples) -> viterbi.Text:
        return encode_text(X, self._machine.names, learning=False)

    def _taggings(self, X: Examples) -> list[list[Label]]:
        text = self._text(X)
        return decode_tags(self._machine.tag(text)[1], text.sentence_starts, self._labels)

    def _snapshot(self) -> dict[str, Any]:
        return {"classes": self._labels.reached(self._count("known")), **self._machine.snapshot()}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._labels.restore(snapshot["classes"])
        if snapshot["counters"]["known"] != self._labels.known:
            raise ValueError("its tags do not fit its weights")
        self._machine.restore(snapshot)

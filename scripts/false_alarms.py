"""Run every theorem against each of its learners over many seeds, at scales from 1e-6 to 1e6.

    python scripts/false_alarms.py [SEEDS] [FIRST_SEED] [THEOREM ...]

Each learner runs as itself. Each classifier and regressor also runs as another library's would, showing only its
scores, and those that update on mistakes alone do so under all three tie rules. The learners are right, so each
violation that this prints is a false alarm, as is any that is found not to be linear. A seed takes about 40 seconds.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import onlinelin as ol
from bounds.catalog import look_up_all, theorems
from bounds.inputs import GivenLearner, Model
from bounds.search.falsification import Claim, Inconclusive
from bounds.search.schedule import Extent
from bounds.theorem import Theorem

SCALES = [10.0**power for power in range(-6, 7)]
GUESS_ON_A_TIE = {"mistake": 0, "positive": 1, "negative": -1}
SHORT_STREAMS = 12
SEEDS_PER_LARGE_SEARCH = 8


class Outsider:
    """One of our learners, with its parameters but not its weights. It skips a tie that it guesses rightly."""

    def __init__(self, learner: ol.Learner, ties: str, seed: int | None = None) -> None:
        vars(self).update(learner.parameters, fit_intercept=learner.fit_intercept)
        self.regression = isinstance(learner, ol.Regressor)
        changes: dict[str, object] = {} if self.regression else {"classes": (-1, 1)}
        if seed is not None and "seed" in learner.parameters:
            changes["seed"] = seed
        self._model = learner.fresh(**changes)
        self._guess = GUESS_ON_A_TIE[ties]
        if hasattr(learner, "general_form"):
            self.general_form = learner.general_form

    def score_one(self, x: np.ndarray) -> float:
        try:
            return self._model.score_one(x)
        except ol.InputError as error:
            raise OverflowError(error.cause) from None

    def learn_one(self, x: np.ndarray, y: float) -> None:
        if self.regression or y != self._guess or self.score_one(x) != 0:
            self._model.learn_one(x, y)


def updates_on_mistakes_alone(learner: Model) -> bool:
    if isinstance(learner, ol.Perceptron):
        return not learner.margin
    if isinstance(learner, ol.ROMMA | ol.Projectron):
        return not learner.aggressive
    kinds = ol.KernelPerceptron | ol.SecondOrderPerceptron | ol.ShiftingPerceptron | ol.Forgetron
    return isinstance(learner, kinds) or hasattr(learner, "general_form")


def forms(learner: Model) -> Iterator[tuple[str, GivenLearner]]:
    """The ways to run a learner, each with its name."""
    yield "as itself", learner
    if isinstance(learner, ol.Classifier | ol.Regressor):
        for ties in GUESS_ON_A_TIE if updates_on_mistakes_alone(learner) else ["mistake"]:
            yield f"from outside, ties={ties}", partial(Outsider, learner, ties)


def verdicts(theorem: Theorem, learner: GivenLearner, seed: int, turn: int) -> Iterator[tuple[str, str]]:
    """Each verdict of one search, with its reason. Only one turn in several has long and wide streams."""
    scales = [SCALES[(turn + 3 * step) % len(SCALES)] for step in range(4)]
    extent = Extent(seed, SHORT_STREAMS, scales)
    if turn % SEEDS_PER_LARGE_SEARCH:
        extent = Extent(seed, SHORT_STREAMS, scales, length=100, width=30)
    try:
        for _, result in Claim(learner, theorem).trials(extent):
            yield result.verdict, result.reason
    except Inconclusive as error:
        yield "violated", str(error)


def main(n_seeds: int = 22, first_seed: int = 0, names: Sequence[str] = ()) -> bool:
    """Print each false alarm and then the counts, and say whether there was any."""
    counts: dict[str, Counter[str]] = {}
    chosen = look_up_all(names or theorems())
    cases = [(theorem, learner) for theorem in chosen for learner in theorem.learners()]
    for seed in range(first_seed, first_seed + n_seeds):
        for number, (theorem, learner) in enumerate(cases):
            for form, given in forms(learner):
                for verdict, reason in verdicts(theorem, given, seed, turn=seed + number):
                    counts.setdefault(form, Counter())[verdict] += 1
                    if verdict == "violated":
                        print(f"{theorem.name}, {learner!r} {form}, seed {seed}: {reason}", flush=True)
    for form, count in counts.items():
        print(f"{form}: {dict(count)}")
    return any(count["violated"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3]), names=sys.argv[3:]))

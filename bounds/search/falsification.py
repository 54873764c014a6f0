"""`falsify` and `assert_holds`."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds import catalog
from bounds.checking import examine, require_known_settings, with_implied
from bounds.geometry.rows import Floats, Integers, Rows, dense
from bounds.geometry.sentences import Sentence
from bounds.inputs import GivenLearner, new_learner
from bounds.libraries import adapted
from bounds.recording.settings import Request, Settings
from bounds.result import Result, Verdict
from bounds.search.schedule import LENGTH, SCALES, STREAMS, WIDTH, Extent, Schedule
from bounds.search.shrinking import shrink
from bounds.search.trial import Trial
from bounds.theorem import GivenTheorem, Theorem

_MIXING_EPOCHS = 5


class Inconclusive(ol.ParameterError, AssertionError):
    """A search could not have found a counterexample, so a test that rests on it must fail."""


@dataclass(frozen=True, eq=False)
class Counterexample:
    """A small stream that breaks a bound or a step of its proof. Printing it gives code that replays it."""

    X: Rows | list[Sentence]
    y: Floats | Integers | list[Sequence[Hashable]]
    result: Result = field(repr=False)
    code: str
    weight: Floats | None = None
    """The importance weights, if the fault needs any."""

    @property
    def reason(self) -> str:
        return self.result.reason

    def __repr__(self) -> str:
        return f"# {self.result.theorem}: {self.reason}\n{self.code}"


@dataclass(frozen=True)
class Claim:
    """That a learner keeps a theorem."""

    learner: GivenLearner
    theorem: Theorem
    audit: bool = True
    keywords: Mapping[str, object] = field(default_factory=dict)

    @property
    def epochs(self) -> int:
        return _MIXING_EPOCHS if "mixed" in self.theorem.kinds else self.theorem.epochs

    def request(self, trial: Trial) -> Request:
        return Request(trial.X, trial.y, trial.weight, self.epochs, self.audit, self.keywords)

    def judge(self, trial: Trial) -> Result:
        """The verdict on one stream; with several classes, the gravest."""
        report = examine(self.learner, self.request(trial), [self.theorem])
        result = min(report.values(), key=lambda result: get_args(Verdict).index(result.verdict))
        if not report.can_be_audited:
            raise Inconclusive(f"{self.theorem.name} cannot be checked: {result.reason}")
        return result

    def trials(self, extent: Extent) -> Iterator[tuple[Trial, Result]]:
        """Each stream of a search, with its verdict."""
        keywords = with_implied(self.keywords, new_learner(self.learner), [self.theorem])
        for trial in Schedule(self.learner, self.theorem, keywords, extent):
            yield trial, self.judge(trial)


def falsify(
    learner: GivenLearner,
    theorem: GivenTheorem,
    seed: int = 0,
    *,
    streams: int = STREAMS,
    scales: Sequence[float] = SCALES,
    length: int = LENGTH,
    width: int = WIDTH,
    weighted: bool = True,
    audit: bool = True,
    **settings: object,
) -> Counterexample | None:
    """Search tight, adaptive and random streams for a violation, and return it shrunk; or None.

    Args:
        learner: A class or function that makes a fresh learner with `learn_one(x, y)` and `score_one(x)`.
        theorem: A name, which picks the rule to audit, or a `Theorem` of your own.
        seed: The same seed gives the same search.
        streams: How many to try.
        scales: The sizes of the rows, taken in turn.
        length: The rounds in the longest streams, up to 100,000.
        width: The features in the widest streams, up to 100,000.
        weighted: Whether to try importance weights, if the learner takes them and the theorem covers them.
        audit: Whether to check each round of the proof, which finds far more than the bound alone.
        settings: As for `check`.

    Raises ParameterError if the theorem applied to none of the streams, or if the learner cannot be audited, so
    that it cannot pass on nothing.
    """
    claim = Claim(learner, catalog.look_up(theorem), audit, settings)
    require_known_settings(settings, [claim.theorem])
    obstacle = "no stream was tried"
    has_held = False
    for trial, result in claim.trials(Extent(seed, streams, scales, length, width, weighted)):
        if result.verdict == "violated":
            return _counterexample(claim, trial, result)
        if result.verdict != "holds":
            obstacle = result.reason
        elif audit and claim.theorem.has_audit and not result.audited_rounds:
            obstacle = "no round could be audited; pass audit=False to check the bound alone"
        else:
            has_held = True
    if not has_held:
        raise Inconclusive(f"{claim.theorem.name} could not be checked on any stream: {obstacle}")
    return None


def assert_holds(learner: GivenLearner, theorem: GivenTheorem, seed: int = 0, **options: object) -> None:
    """For a test suite: raise AssertionError, with code to paste, if `falsify` finds a counterexample."""
    __tracebackhide__ = True
    found = falsify(learner, theorem, seed, **options)  # type: ignore[arg-type]
    if found is not None:
        raise AssertionError(f"{_source(learner)} does not keep {catalog.look_up(theorem).name}:\n\n{found}")


def _counterexample(claim: Claim, trial: Trial, result: Result) -> Counterexample:
    def fails(simpler: Trial) -> bool:
        try:
            return claim.judge(simpler).verdict == "violated"
        except (ol.InputError, Inconclusive):  # shrinking went too far, as to one class or another width
            return False

    beginning = trial.take(np.arange(min(result.first_bad_round or len(trial), len(trial))))
    if fails(beginning):
        trial = beginning
    keep_width = Settings(new_learner(claim.learner), claim.keywords).has("n_features")
    trial = shrink(trial, fails, keep_width)
    result = claim.judge(trial)
    if result.verdict != "violated":
        broken = f"{_source(claim.learner)} broke {claim.theorem.name}"
        raise RuntimeError(f"{broken}, but not again on the same stream; seed its randomness")
    return Counterexample(trial.X, trial.y, result, _replay(claim, trial), trial.weight)


def _replay(claim: Claim, trial: Trial) -> str:
    """Code that checks the claim on this stream."""
    options: dict[str, object] = {}
    if claim.epochs > 1:
        options["epochs"] = claim.epochs
    is_built_in = catalog.theorems().get(claim.theorem.name) is claim.theorem
    options["theorems"] = claim.theorem.name if is_built_in else claim.theorem
    if not claim.audit:
        options["audit"] = False
    if trial.weight is not None:
        options["weight"] = trial.weight.tolist()
    options.update(claim.keywords)
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())

    lines = [f"X = {_listed(dense(trial.X))!r}", f"y = {_listed(trial.y)!r}"]
    if sparse.issparse(trial.X):
        lines += ["from scipy import sparse", "X = sparse.csr_array(X)"]
    lines += [f"report = bounds.check({_source(claim.learner)}, X, y, {keywords})", "assert report.ok, report"]
    return "\n".join(lines)


def _listed(values: object) -> object:
    return values.tolist() if isinstance(values, np.ndarray) else values


def _source(learner: GivenLearner) -> str:
    """The learner as code, or else a name for the reader to fill in."""
    if hasattr(type(learner), "fresh") or adapted(learner):
        return repr(adapted(learner) or learner)
    name = getattr(learner, "__name__", "")
    return name if name.isidentifier() else "make_learner"

"""Record a committee, and each of its members on a run of its own."""

from collections.abc import Hashable, Iterator, Sized
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

import onlinelin as ol
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import as_codes, as_importance, as_signs, as_targets
from bounds.recording.players import Breakdown
from bounds.recording.run import Kind, Run
from bounds.recording.settings import NotApplicable, Request, Settings

_EXTREME = 1e30


@dataclass(frozen=True, eq=False)
class CommitteeRun(Run):
    """A score is a prediction, or for classes, the probability given to the label. The rows are not kept."""

    opinions: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """The members' scores, with a row for each round."""

    @property
    def is_new_label(self) -> Flags:
        """The rounds whose label comes for the first time."""
        is_new = np.zeros(self.n_rounds, bool)
        is_new[np.unique(self.problem.labels, return_index=True)[1]] = True
        return is_new


def record(committee: ol.Committee, request: Request) -> CommitteeRun:
    """Train fresh copies, and return the record. Raises NotApplicable or Breakdown."""
    if isinstance(request.X, Iterator):  # each member reads them
        request = replace(request, X=list(request.X))
    n = len(cast(Sized, request.y))
    if not n:
        raise ol.InputError("X must have at least one row")
    if (as_importance(request.weight, n) != 1).any():
        raise NotApplicable("it is not stated for importance weights")
    kind: Kind = "regression committee" if committee.task == "regression" else "committee"
    labels = as_targets(request.y, n) if committee.task == "regression" else as_codes(request.y, n)[0]

    members = [committee.member(number).fresh() for number in range(len(committee.members))]
    try:
        opinions = np.column_stack([_scores(member, request) for member in members])
    except ol.DivergenceError as error:
        raise NotApplicable(f"a member's arithmetic overflows: {error}") from None
    try:
        scores = _scores(committee.fresh(), request)
    except ol.DivergenceError as error:
        raise Breakdown((error.row or 0) + 1, error.cause, False, bool(np.abs(opinions).max() > _EXTREME)) from None

    problem = Problem(np.zeros((n, 0)), np.zeros(n), labels.astype(np.float64))
    settings = Settings(committee, request.keywords)
    no_margins = np.zeros(len(scores))
    return CommitteeRun(problem, settings, kind, scores, no_margins, np.ones(len(scores)), None, opinions=opinions)


def _scores(model: ol.Model, request: Request) -> Floats:
    if model.task == "regression":
        return model.learn_many(request.X, request.y, epochs=request.epochs).scores
    chances = model.learn_many(request.X, request.y, epochs=request.epochs, trace="probabilities").probabilities
    n = len(cast(Sized, request.y))
    classes: tuple[Hashable, ...] = model.classes
    if model.task == "binary" and len(classes) < 2:  # it has a column for each side, but names only one
        columns = (as_signs(request.y, n) > 0).astype(np.intp)
    else:
        columns = as_codes(request.y, n, classes)[0]
    return chances[np.arange(len(chances)), np.tile(columns, request.epochs)]

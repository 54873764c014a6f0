"""Several models that learn from one pass, and answer together."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np

from onlinelin.data.columns import Columns
from onlinelin.data.inputs import Examples
from onlinelin.data.labels import BinaryLabels, GrowingLabels, Label, Labels, Numbers
from onlinelin.data.matrices import vetted
from onlinelin.engine.chain import Task
from onlinelin.engine.memory import Memory
from onlinelin.engine.stacking.stack import CLASSES, GROWING, NUMBERS, SIDES, Joining, Stack
from onlinelin.engine.state import Floats
from onlinelin.errors import Message, Option, TooWideError, require
from onlinelin.features.pipeline import Pipeline
from onlinelin.features.transform import Transform
from onlinelin.learners.multiclass import AnyClasses, for_many_classes
from onlinelin.limits import MAX_COMMITTEE_WEIGHTS
from onlinelin.model.call import Call
from onlinelin.model.learner import read_only
from onlinelin.model.row_model import UNREAD, RowModel, new_record
from onlinelin.model.rule_learner import ClassesField, Classifier

_KINDS = {BinaryLabels: SIDES, Labels: CLASSES, GrowingLabels: GROWING, Numbers: NUMBERS}


class Committee(RowModel):
    """Classifiers with probabilities, or regressors, joined by how well each has done so far.

    Args:
        members: Learners, pipelines or committees. Only their parameters are used, not what they have learnt.
        classes: All the labels, if they are known.

    Each row is learnt by all the members or by none, and those that begin with equal transforms share them. If
    some members take many classes, the binary ones are made to.

    For classes, a stack weighs the members' log-probabilities, and the answer is a Bayesian mixture of the stack and
    the members. On every stream its log-loss is at most the best member's plus ln(2·members + 2). For numbers, the
    answer is the members' mean plus a least-squares blend of their departures from it.

    >>> from onlinelin import SGD, Kalman
    >>> model = Committee([Kalman(), SGD("logistic", rate=0.001)])
    >>> _ = model.learn_many([[1.0], [-1.0]] * 50, ["up", "down"] * 50)
    >>> model.predict_one([2.0]), bool(model.shares[0] > model.shares[1])
    ('up', True)
    """

    members: Any
    _: KW_ONLY
    classes: Any = ClassesField()

    def __post_init__(self) -> None:
        require(isinstance(self.members, Sequence) and len(self.members) > 0, "members must be a list of models")
        for member in self.members:
            is_fit = isinstance(member, RowModel) and (member.has_probabilities or member.task == "regression")
            require(is_fit, f"a member must be a regressor or have probabilities, and {member!r} is neither")
        self._given = _alike([member.fresh() for member in self.members], self.classes)
        self.members = tuple(member.fresh() for member in self.members)
        super().__post_init__()
        self._stack = Stack(len(self.members), _KINDS[type(self._labels)])
        self._stack["known"] = self._labels.known
        self._seat(_sharing_transforms(self._given))

    @property
    def shares(self) -> Floats:
        """Each member's weight in the answer. They need not add up to 1, and one can be negative."""
        return read_only(self._guard.look(self._stack.shares))

    @property
    def has_probabilities(self) -> bool:
        return self.task != "regression"

    @property
    def takes_weights(self) -> bool:
        return all(member.takes_weights for member in self._members)

    @property
    def width(self) -> int:
        entrance = self._members[0]._entrance(is_sparse=False)
        return entrance[1].width if entrance else self._members[0].width

    @property
    def feature_names(self) -> list[Hashable] | None:
        columns = self._members[0]._first_columns(1)
        if columns is None:
            return self._members[0].feature_names
        return self._guard.look(lambda: columns.vocabulary.names[: self.width] if columns.is_named else None)

    def __getattr__(self, name: str) -> Any:
        advice = "; each linear member has its own, as `member(0).weights`" if name in ("weights", "intercept") else ""
        raise AttributeError(f"a committee has no attribute {name!r}{advice}")

    def member(self, number: int) -> RowModel:
        """Return a copy of a member, with all that it has learnt."""
        return self._members[number].__copy__()

    def widest(self, n_outputs: int = 1) -> int:
        """Return the most features that it takes, with one score or with this many classes."""
        return MAX_COMMITTEE_WEIGHTS // (len(self.members) * (n_outputs + 2))

    def _new_labels(self) -> Labels:
        return self._given[0]._labels

    def _seat(self, members: Sequence[RowModel]) -> None:
        self._members = tuple(members)
        for member in members:
            member._use_labels(self._labels)
            self._share_guard(member)

    def _use_labels(self, labels: Labels) -> None:
        self._labels = labels
        self._seat(self._members)

    def _count(self, counter: str) -> int:
        return self._stack[counter]

    def _expect(self, labels: list[Label]) -> None:
        for member in self._members:
            member._expect(labels)
        self._stack["known"] = self._labels.known

    def _first_columns(self, n: int | None) -> Columns | None:
        """The members share the first one's columns, if all begin with numbers."""
        columns = [member._first_columns(n) for member in self._members]
        first = columns[0]
        if first is None or not all(other and other.can_follow(first.names) for other in columns):
            return None
        return first

    def _entrance(self, is_sparse: bool) -> tuple[Columns, Memory] | None:
        entrances = [member._entrance(is_sparse) for member in self._members]
        return entrances[0] if all(entrances) and self._first_columns(1) else None

    def _add_tasks(self, X: Examples, call: Call) -> None:
        call.is_careful = True  # no member could undo the others' rows
        if columns := self._first_columns(1):
            X = vetted(call.converted(X, columns, None if columns.is_named is None else self.width))
            if call.is_learning:
                self._require_room(X.batch.width)
        panel = self._stack.panel(self._labels.n_outputs, [member._has_separate_odds() for member in self._members])
        for member, opinion in zip(self._members, panel.opinions[:, None], strict=True):
            member._add_tasks(X, call)
            call.answer_in(UNREAD._replace(opinions=opinion) if call.is_learning else opinion)
        call.has_python_kernel = False
        output = new_record(1) if call.is_learning else np.empty((1, self._labels.n_outputs))
        call.tasks.append(Task(Joining(self._stack, panel), call.tasks[-1].rows, output))

    def _require_room(self, width: int) -> None:
        """Each member would check only its own share of the limit."""
        widest = self.widest(self._labels.n_outputs)
        if width > widest:
            raise TooWideError(
                Message(
                    f"{width:,} features are past this committee's limit of {widest:,}; hash them into fewer, with ",
                    Option("hash_bits"),
                    " or features.Hasher",
                )
            )

    def _snapshot(self) -> dict[str, Any]:
        return {"members": list(self._members), "stack": self._stack.snapshot()}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        members = snapshot["members"]
        if list(map(repr, members)) != list(map(repr, self._members)):
            raise ValueError("its members do not fit its parameters")
        if snapshot["stack"]["ledger"]["width"] != self._stack.width:
            raise ValueError("its shares do not fit its members")
        self._stack.restore(snapshot["stack"])
        if {member._count("known") for member in members} != {self._stack["known"]}:
            raise ValueError("its members know different labels")
        self._labels.restore(members[0]._labels.by_code)
        self._seat(members)


def _alike(members: list[RowModel], classes: Any) -> list[RowModel]:
    """Return fresh members that read labels in the same way."""
    is_regressor = {member.task == "regression" for member in members}
    require(len(is_regressor) == 1, "a committee's members must be all classifiers or all regressors")
    if True in is_regressor:
        require(classes is None, "regressors have no classes")
        return members
    declared = {member.classes for member in members if member.classes} | ({classes} if classes else set())
    require(len(declared) <= 1, "the members of a committee must declare the same classes")
    classes = declared.pop() if declared else None
    kinds = {type(member._labels) for member in members}
    is_multiclass = len(kinds) > 1 or (kinds == {BinaryLabels} and len(classes or ()) > 2)
    return [with_classes(member, classes, is_multiclass=is_multiclass) for member in members]


def with_classes(model: Any, classes: Any, *, is_multiclass: bool, one_vs_rest: bool = False) -> RowModel:
    """Return a fresh classifier with these classes; if `is_multiclass`, with a score for each from the start."""
    adapted = partial(with_classes, classes=classes, is_multiclass=is_multiclass, one_vs_rest=one_vs_rest)
    if isinstance(model, Pipeline) and (is_multiclass or "classes" not in model.parameters):
        return Pipeline([step.fresh() for step in model.features], adapted(model.learner))
    if isinstance(model, Committee):
        return model.fresh(members=list(map(adapted, model.members)), classes=classes)
    if is_multiclass and isinstance(model, AnyClasses):
        model = model.learner
    if is_multiclass and isinstance(model, Classifier):
        return for_many_classes(model.fresh(classes=None), classes, one_vs_rest=one_vs_rest)
    return model.fresh(classes=classes)


def _sharing_transforms(members: list[RowModel]) -> list[RowModel]:
    """Return the members, with one transform for each that several have at the same place of equal pipelines."""
    shared: dict[tuple[Any, ...], Transform] = {}
    seated: list[RowModel] = []
    for member in members:
        if isinstance(member, Pipeline):
            keys = [(type(step), repr(step)) for step in member.features]
            steps = [shared.setdefault(tuple(keys[: place + 1]), step) for place, step in enumerate(member.features)]
            member = Pipeline(steps, member.learner)
        seated.append(member)
    return seated

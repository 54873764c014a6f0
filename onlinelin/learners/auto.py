"""The default models: committees that need no tuning, behind a table."""

from dataclasses import KW_ONLY, field
from typing import Any, Self

from onlinelin.features import Cells, Core, Pipeline, Squasher, Table
from onlinelin.learners.committee import Committee
from onlinelin.learners.kalman import Kalman, KalmanRegressor
from onlinelin.learners.multiclass import AnyClasses
from onlinelin.model.row_model import RowModel
from onlinelin.model.rule_learner import ClassesField

_LINEAR = ({"variance": 1.0}, {"variance": 0.03}, {"variance": 0.1, "drift": 0.01})
"""The members that see every feature: a bold one, a cautious one, and one that follows drift."""
_CELLS_INPUTS = 1024
_MOST_CLASSES = 32
"""With more, the two members whose cost is high for each class abstain."""


class _Preset(Pipeline):
    """A pipeline that makes its own parts."""

    features: Any = field(init=False)
    learner: RowModel = field(init=False)

    def __post_init__(self) -> None:
        self.features = Table()
        self.learner = self._committee()
        super().__post_init__()

    def fresh(self, **changes: Any) -> Self:
        return RowModel.fresh(self, **changes)

    def prune(self) -> None:
        RowModel.prune(self)

    def _committee(self) -> Committee:
        raise NotImplementedError

    def _for_numbers(self) -> RowModel:
        return self.learner

    def _advice_on_setting(self, name: str) -> str:
        return RowModel._advice_on_setting(self, name)

    def _snapshot(self) -> dict[str, Any]:
        return {"table": self.features[0], "committee": self.learner}

    def _restore(self, snapshot: Any) -> None:
        table = snapshot["table"]
        committee = snapshot["committee"]
        if not (type(table) is Table and type(committee) is Committee):
            raise ValueError("it lacks its table or its committee")
        vars(self).update(features=(table,), learner=committee)
        self._labels = committee._labels
        self._join()


class Auto(_Preset):
    """The default classifier, for two classes or many, on raw rows or arrays. It has probabilities.

    Args:
        classes: All the labels, if they are known. Of two, the negative comes first.

    It is a `Table`, then a `Committee` of five `Kalman` filters. Three are linear in all the features, through a
    `Squasher`. One has a full covariance on a `Core` of them. One is not linear: it sees the `Cells` of a row.
    Columns and classes may arrive at any time. To declare columns, use `Pipeline(Table(...), Auto())`.

    >>> model = Auto()
    >>> _ = model.learn_many([{"city": "Oslo", "km": 3}, {"city": "Rome", "km": 90}] * 20, ["bike", "car"] * 20)
    >>> model.predict_one({"city": "Rome", "km": 75})
    'car'
    """

    _: KW_ONLY
    classes: Any = ClassesField()

    def _committee(self) -> Committee:
        members = [Pipeline(Squasher(), AnyClasses(Kalman(**settings))) for settings in _LINEAR]  # type: ignore[arg-type]
        full = AnyClasses(Kalman(covariance="full", variance=10.0), most_classes=_MOST_CLASSES)
        local = AnyClasses(Kalman(variance=100.0), most_classes=_MOST_CLASSES)
        members += [Pipeline(Core(), full), Pipeline([Core(_CELLS_INPUTS), Cells()], local)]
        return Committee(members, classes=self.classes)


class AutoRegressor(_Preset):
    """The default regressor: `Auto`'s five members, as `KalmanRegressor`s. The labels' units do not matter."""

    def _committee(self) -> Committee:
        members = [Pipeline(Squasher(), KalmanRegressor("diagonal", **settings)) for settings in _LINEAR]  # type: ignore[arg-type]
        full = KalmanRegressor("full", variance=10.0, unit_free=True)
        local = KalmanRegressor("diagonal", variance=10.0)
        members += [Pipeline(Core(anchored=True), full), Pipeline([Core(_CELLS_INPUTS), Cells()], local)]
        return Committee(members)

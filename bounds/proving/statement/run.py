"""A `Run` that stands for every stream at once. It inherits the definitions of mistakes, losses and R²."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

import numpy as np

from bounds import comparators
from bounds.proving.algebra import terms
from bounds.proving.algebra.terms import ONE, Term, Unsupported
from bounds.proving.rule.subject import Subject
from bounds.proving.statement import symbols
from bounds.proving.statement.quantities import MovingVector, Quantity, Vector, quantity
from bounds.proving.statement.symbols import NEW_UW, NEW_WW, TARGET, UU, UW, UZ, WW, WZ, ZZ
from bounds.recording.run import Kind, Run
from bounds.recording.settings import Settings

T = TypeVar("T")


def _array(term: Term) -> Quantity:
    return Quantity(term, is_array=True)


def _scalar(term: Term) -> Quantity:
    return Quantity(term, is_array=False)


class _Partial:
    """A stand-in that has only some of the attributes of the real thing."""

    place: str

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Unsupported(f"`{self.place}.{name}` is not modelled")


class _Order(_Partial):
    """`run.order`, which takes values from the examples to the rounds."""

    place = "run.order"


@dataclass
class _ByExample(_Partial):
    term: Term
    place = "an array by example"

    def __getitem__(self, index: object) -> Any:
        if not isinstance(index, _Order):
            raise Unsupported("an array by example can be indexed only by `run.order`")
        return _array(self.term)


class _Squares(_ByExample):
    def max(self) -> Quantity:
        return _scalar(symbols.last(symbols.peak(ZZ)))

    def min(self) -> Quantity:
        return _scalar(symbols.LEAST_ZZ)


class _Rows(_Partial):
    """`run.problem.Z`."""

    place = "run.problem.Z"

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def __getitem__(self, index: object) -> "_RowsByRound":
        if not isinstance(index, _Order) or self.kind == "multiclass":
            raise Unsupported("the rows are modelled only as `Z[run.order]`, and not with several classes")
        return _RowsByRound()

    def __matmul__(self, u: object) -> _ByExample:
        if self.kind == "multiclass":
            raise Unsupported("with several classes, use `run.margins_of(u)`")
        return _ByExample(_multiple(u) * UZ)


class _RowsByRound(_Partial):
    place = "run.problem.Z[run.order]"


class _Problem(_Partial):
    """Its solvers give any vector, and its separator any that has no loss."""

    place = "run.problem"

    def __init__(self, kind: Kind, settings: Settings) -> None:
        self._kind = kind
        self._settings = settings
        self._n_vectors = 0
        self.squared = _Squares(ZZ)
        self.radius = np.sqrt(self.squared.max())
        self.n = _scalar(terms.unsupported("the number of examples"))
        self.width = _scalar(terms.unsupported("the number of features"))
        self.Z = _Rows(kind)
        self.separator = Vector(terms.real("‖separator‖²"), is_separator=True)

    def fit(self, *arguments: object, **options: object) -> Vector:
        self._n_vectors += 1
        return Vector(terms.real(f"‖v{'′' * (self._n_vectors - 1)}‖²"))

    svm = fit

    def margins(self, u: object) -> _ByExample:
        if self._kind == "multiclass" and _multiple(u) is not ONE:
            raise Unsupported("with several classes, the margins of a multiple of u are not modelled")
        product = symbols.WORST_UZ if self._kind == "multiclass" else _multiple(u) * UZ
        return _ByExample(self.margin_of_product(product))

    def margin_of_product(self, product: Term) -> Term:
        """For a regressor it is 1 less the error beyond ε, so that the hinge loss is the usual one."""
        if self._kind != "regression":
            return product
        return ONE + quantity(self._settings.number("epsilon", 0.0)).number - terms.make("abs", product - TARGET)


class _Path(_Partial):
    place = "run.weights"

    def __init__(self) -> None:
        self.n_rounds = _scalar(symbols.N_ROUNDS)
        self.squares = (_array(WW), _array(NEW_WW))
        self.moved = _array(symbols.MOVE_SQUARED > 0)

    def dots(self, u: object) -> tuple[Quantity, Quantity]:
        return _array(_multiple(u) * UW), _array(_multiple(u) * NEW_UW)

    def approach(self, u: object) -> tuple[Quantity, Quantity]:
        """‖w − u‖² − ‖w′ − u‖², and a size that only rounding needs."""
        return _array(WW - NEW_WW + _multiple(u) * (NEW_UW - UW) * 2), _array(terms.ZERO)

    def dots_after(self, rows: object) -> Quantity:
        return _array(symbols.NEW_WZ if isinstance(rows, _RowsByRound) else terms.unsupported("w′ times other rows"))


@dataclass(frozen=True)
class _Settings(Settings):
    variables: Mapping[str, Term]

    def get(self, name: str, default: object = None) -> object:
        if name in self.variables and name not in self.keywords:
            return _scalar(self.variables[name])
        value = super().get(name, default)
        is_attribute = name not in self.keywords and hasattr(self.learner, name)
        if self.variables and is_attribute and name not in getattr(self.learner, "parameters", ()):
            raise Unsupported(f"the theorem reads the learner's `{name}`, which may depend on an open parameter")
        return value

    def number(self, name: str, default: float | None = None) -> Any:
        value = self.get(name, default)
        return value if isinstance(value, Quantity) else quantity(super().number(name, default))


class SymbolicRun(Run):
    """It has a path for all its rounds, and no allowance for rounding."""

    subject: Subject
    first_gains: list[Term]
    """η, if the theorem has asked for it."""

    @classmethod
    def of(cls, subject: Subject, importance: Term, keywords: Mapping[str, object]) -> "SymbolicRun":
        kind = subject.parts.kind
        settings = _Settings(subject.parts.owner, keywords, subject.parameters.variables)
        problem: Any = _Problem(kind, settings)
        path: Any = _Path()
        labels = terms.unsupported("a class's number") if kind == "multiclass" else TARGET
        scores: Any = _array(WZ if kind == "regression" else labels * WZ)
        margins: Any = _array(problem.margin_of_product(WZ))
        weights: Any = _array(importance)
        run = cls(problem, settings, kind, scores, margins, weights, path, tolerance=0.0)
        run = replace(run, has_intercept=subject.parts.owner.fit_intercept)
        vars(run).update(
            subject=subject,
            first_gains=[],
            order=_Order(),
            labels=_array(labels),
            moved=path.moved,
            audited=run,
        )
        return run

    @property
    def n_rounds(self) -> Any:
        return _scalar(symbols.N_ROUNDS)

    @property
    def epochs(self) -> Any:
        return _scalar(terms.unsupported("the number of epochs"))

    @property
    def is_weighted(self) -> NoReturn:
        raise Unsupported("`run.is_weighted` is not modelled; use `run.importance`")

    @property
    def step_size(self) -> Any:
        if not self.first_gains:
            self.first_gains.append(self.subject.first_gain())
        return _scalar(self.first_gains[0])

    @property
    def updates(self) -> Quantity:
        """The engine's count of updates, after each round. Only `invariants` and `lemmas` can read it."""
        return _array(symbols.UPDATES)

    def declared(self, name: str) -> Quantity:
        """A number that the rule keeps with `onlinelin.state`, after each round. Likewise."""
        if name not in self.subject.starts:
            raise Unsupported(f"the rule keeps no state named {name!r}")
        return _array(symbols.declared(name)[1])

    def again(self, *arguments: object, **options: object) -> NoReturn:
        raise Unsupported("another run of the learner is not modelled")

    new_learner = again

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        return compute()

    def total(self, values: Any) -> Any:
        if not quantity(values).is_array:
            raise Unsupported("`run.total` needs a value for each round")
        return np.cumsum(self.importance * values)


@comparators.moving.register
def _any_moving(run: SymbolicRun, cost: object, radius: object = math.inf) -> Any:
    longest = None if isinstance(radius, float) and radius == math.inf else quantity(radius).number
    return MovingVector(terms.real("‖moving‖²"), longest=longest)


def _multiple(u: object) -> Term:
    if not isinstance(u, Vector) or u.base_squared is not UU:
        raise Unsupported("the only vector modelled, beside w and z, is the comparator")
    return u.scale

"""Objects that are their parameters plus plain state, and so can be copied, pickled and saved."""

import copy
import dataclasses
import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from onlinelin.data.vocabulary import Vocabulary
from onlinelin.errors import ParameterError
from onlinelin.model import archive
from onlinelin.model.archive import Frozen, FrozenNames, Patched
from onlinelin.model.guard import Guard
from onlinelin.model.parameters import require_in_range


class Declared:
    """State that a user's rule or transform declares in its class. Its owner keeps, copies and saves it."""

    def __init__(self, start: Any, *, is_per_feature: bool) -> None:
        self.start = start
        self.is_per_feature = is_per_feature

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, component: "Component | None", owner: type | None = None) -> Any:
        return self if component is None else component._read_declared(self)

    def __set__(self, component: "Component", value: Any) -> None:
        component._write_declared(self, value)


def state(start: Any = 0.0) -> Any:
    """Declare, in a class, an attribute that its rule or transform changes as it learns.

    A rule's is a number, kept for each output. A transform's is any value that can be saved.
    """
    return Declared(start, is_per_feature=False)


def per_feature(start: float = 0.0) -> Any:
    """Declare, in a learner's class, a number that its `feature_rule` keeps for each feature and output."""
    return Declared(start, is_per_feature=True)


class _Sealed(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        component = super().__call__(*arguments, **keywords)
        if "_parameters" not in vars(component):
            advice = "declare each parameter in the class, as `rate: float = 1.0`"
            raise ParameterError(f"{cls.__name__} cannot have an __init__ of its own; {advice}")
        component.__dict__["_is_sealed"] = True
        return component


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class Component(metaclass=_Sealed):
    """Each subclass is a dataclass, whose fields are its parameters. Once it is built, no attribute can be set."""

    _fields: ClassVar[list[dataclasses.Field[Any]]]
    _declared: ClassVar[dict[str, Declared]]

    def __init_subclass__(cls) -> None:
        annotations = cls.__annotations__
        for name, value in vars(cls).items():
            if isinstance(value, Declared):
                annotations.pop(name, None)
        dataclasses.dataclass(cls, eq=False, repr=False)
        parameters = [field for field in dataclasses.fields(cls) if field.init]  # type: ignore[arg-type]
        cls._fields = sorted(parameters, key=lambda field: field.kw_only is True)
        members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        cls._declared = {name: value for name, value in members.items() if isinstance(value, Declared)}

    def __post_init__(self) -> None:
        self._parameters = {field.name: getattr(self, field.name) for field in self._fields}
        for field in self._fields:
            value = self._parameters[field.name]
            if value is not field.default:
                require_in_range(field.name, value, field.type)
        self._check()

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and "_is_sealed" in self.__dict__ and name not in self._declared:
            raise AttributeError(f"{name} cannot be set; {self._advice_on_setting(name)}")
        object.__setattr__(self, name, value)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters, as they were given."""
        return dict(self._parameters)

    def fresh(self, **changes: Any) -> Self:
        """Return a copy that has learnt nothing, with some parameters changed if you like."""
        if unknown := [name for name in changes if name not in self._parameters]:
            known = ", ".join(self._parameters) or "none"
            raise ParameterError(f"{type(self).__name__} has no parameter {unknown[0]!r}; it has {known}")
        return type(self)(**self._parameters | changes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file, atomically, for `onlinelin.load`."""
        archive.write(path, self._frozen())

    def __repr__(self) -> str:
        values = ((field, repr(self._parameters[field.name])) for field in self._fields)
        shown = (f"{field.name}={text}" for field, text in values if text != repr(field.default))
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return thaw, (self._frozen(),)

    def __copy__(self) -> Self:
        return thaw(self._frozen())

    def __deepcopy__(self, memo: object) -> Self:
        return thaw(self._frozen())

    def _check(self) -> None:
        """Refuse parameters that do not go together. Their ranges are declared on their fields."""

    def _advice_on_setting(self, name: str) -> str:
        change = f"{name}=..." if name in self._parameters else "..."
        return f"a {type(self).__name__} is fixed once built, and `fresh({change})` makes another"

    def _read_declared(self, declared: Declared) -> Any:
        raise AttributeError(f"a {type(self).__name__} cannot keep declared state")

    def _write_declared(self, declared: Declared, value: Any) -> None:
        raise AttributeError(f"{declared.name} cannot be set; it changes only as the model learns")

    def _frozen(self) -> Frozen:
        return freeze(self)

    def _snapshot(self) -> dict[str, Any]:
        """Return the state, as arrays, components, vocabularies and plain values. It may be views: they are copied."""
        return {}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        """Take the state of a snapshot, or raise ValueError if it does not fit."""


class Guarded(Component):
    """A component with state, which threads may share."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sharers: list[weakref.ref[Guarded]] = [weakref.ref(self)]
        self._use_guard(Guard())

    def _use_guard(self, guard: Guard) -> None:
        self._guard = guard

    def _share_guard(self, part: "Guarded") -> None:
        """Use a part's guard from now on, as must all that have shared ours."""
        if part._guard is self._guard:
            return
        sharers = part._sharers
        sharers[:] = [sharer for sharer in sharers if sharer() is not None]
        with self._guard.lock:
            for reference in self._sharers:
                if (sharer := reference()) is not None:
                    sharers.append(reference)
                    sharer._sharers = sharers
                    sharer._use_guard(part._guard)

    def _frozen(self) -> Frozen:
        return self._guard.share(freeze, self)


def freeze(value: Any) -> Any:
    """Return a deep copy in which each component is a `Frozen`. What is shared stays shared."""
    memo: dict[int, tuple[Any, Any]] = {}

    def visit(value: Any) -> Any:
        if not isinstance(value, Component | Vocabulary):
            return _copied(value, visit)
        if id(value) not in memo:
            if isinstance(value, Vocabulary):
                frozen: Any = FrozenNames(list(value.numbers))
            else:
                frozen = Frozen(type(value), visit(value._parameters), visit(value._snapshot()))
            memo[id(value)] = value, frozen
        return memo[id(value)][1]

    return visit(value)


def thaw(value: Any, migrate: Callable[[Any, dict[str, Any]], dict[str, Any]] | None = None) -> Any:
    """Undo `freeze`. `migrate(component, state)` may bring an old state up to date."""
    memo: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, Patched):
            return value.array()
        if not isinstance(value, Frozen | FrozenNames):
            return _rebuilt(value, visit)
        if id(value) not in memo:
            if isinstance(value, FrozenNames):
                memo[id(value)] = Vocabulary(value.names)
            else:
                component = memo[id(value)] = value.kind(**visit(value.parameters))
                snapshot = visit(value.state)
                component._restore(migrate(component, snapshot) if migrate else snapshot)
        return memo[id(value)]

    return visit(value)


def _copied(value: Any, visit: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.ndarray):
        return archive.compact(value)
    if type(value) in (list, tuple, dict):
        return _rebuilt(value, visit)
    return value if value is None or callable(value) or isinstance(value, str | int | float) else copy.deepcopy(value)


def _rebuilt(value: Any, visit: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: visit(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(value if set(map(type, value)) <= {str, int, float} else map(visit, value))
    return value

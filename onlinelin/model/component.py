"""Objects that are their parameters plus plain state, and so can be copied, pickled and saved."""

import copy
import dataclasses
import math
import numbers
import os
from collections.abc import Mapping
from typing import Any, Self, dataclass_transform

from onlinelin.errors import require


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class Component:
    """Each subclass is a dataclass, whose fields are its parameters. They cannot be reassigned."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False, repr=False)

    def __post_init__(self) -> None:
        fields: Any = dataclasses.fields(self)  # type: ignore[arg-type]
        ordered = sorted(fields, key=lambda field: field.kw_only)
        self._parameters = {field.name: getattr(self, field.name) for field in ordered}
        self._check()

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and name in getattr(self, "_parameters", ()):
            raise AttributeError(f"{name} cannot be changed; `fresh({name}=...)` makes a new {type(self).__name__}")
        object.__setattr__(self, name, value)

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters, as they were given."""
        return dict(self._parameters)

    def fresh(self, **changes: Any) -> Self:
        """A copy that has learnt nothing, with some parameters changed if you like."""
        return type(self)(**self._parameters | changes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file, atomically, for `onlinelin.load`."""
        from onlinelin.model.saving import save

        save(self, path)

    def __repr__(self) -> str:
        defaults = {field.name: field.default for field in dataclasses.fields(self)}  # type: ignore[arg-type]
        shown = (f"{name}={value!r}" for name, value in self._parameters.items() if repr(value) != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (type(self), self._parameters, self._snapshot())

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _check(self) -> None:
        """Refuse parameters that are out of range."""

    def _snapshot(self) -> dict[str, Any]:
        """The state, as arrays, components, and what JSON can hold."""
        return {}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        """Take the state of a snapshot, copying its arrays."""

    def _require_number(self, name: str, low: float, high: float = math.inf, *, closed: bool = False) -> None:
        """Refuse a parameter outside (low, high], or [low, high] if `closed`. Infinity is never allowed."""
        value = getattr(self, name)
        is_number = isinstance(value, numbers.Real) and math.isfinite(value)
        limits = (f" at least {low:g}" if closed else f" above {low:g}") if low > -math.inf else ""
        limits += f" and at most {high:g}" if high < math.inf else ""
        is_inside = is_number and (low <= value if closed else low < value) and value <= high
        require(is_inside, f"{name} must be a finite number{limits}, not {value!r}")

    def _require_count(self, name: str, low: int = 1, high: float = math.inf) -> None:
        value = getattr(self, name)
        require(isinstance(value, numbers.Integral), f"{name} must be a whole number, not {value!r}")
        self._require_number(name, low, high, closed=True)

    def _require_choice(self, name: str, choices: Any) -> None:
        value = getattr(self, name)
        require(value in tuple(choices), f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def rebuild(kind: Any, parameters: Mapping[str, Any], snapshot: Mapping[str, Any]) -> Any:
    component = kind(**parameters)
    component._restore(snapshot)
    return component

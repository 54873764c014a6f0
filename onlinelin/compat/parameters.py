"""A model's parameters by scikit-learn's nested names, such as `learner__kernel__gamma`."""

from collections.abc import Iterator
from typing import Any

from onlinelin.errors import require
from onlinelin.model.component import Component


def nested(prefix: str, part: Any) -> Iterator[tuple[str, Any]]:
    for name, value in part.parameters.items() if isinstance(part, Component) else ():
        if name != "classes":
            yield f"{prefix}__{name}", value
            yield from nested(f"{prefix}__{name}", value)


def changed(part: Any, changes: dict[str, Any]) -> Any:
    """A copy with new parameters, in which `kernel__gamma` reaches into the kernel."""
    own = {name: value for name, value in changes.items() if "__" not in name}
    for name in {name.partition("__")[0] for name in changes}:
        require(name in getattr(part, "parameters", ()), f"{part!r} has no parameter {name!r}")
        if inner := {key.partition("__")[2]: value for key, value in changes.items() if key.startswith(f"{name}__")}:
            own[name] = changed(own.get(name, part.parameters[name]), inner)
    is_same = all(value is part.parameters[name] for name, value in own.items())
    return part if is_same else part.fresh(**own)

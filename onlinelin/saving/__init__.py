"""Opening saved models, of this format or an earlier one. `model/archive.py` has the file's layout."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from onlinelin import catalog, features, kernels, links
from onlinelin.errors import FileError
from onlinelin.learners.committee import Committee
from onlinelin.learners.multiclass import AnyClasses, Multiclass, OneVsRest
from onlinelin.model import archive
from onlinelin.model.component import Component, freeze, thaw
from onlinelin.saving import format_1, lifting

Path = str | os.PathLike[str]
Own = type | Sequence[type] | None

# The only classes that a file can name.
_CLASSES = {
    **catalog.CLASSES,
    **{kind.__name__: kind for kind in (AnyClasses, Committee, Multiclass, OneVsRest)},
    **{name: getattr(module, name) for module in (features, kernels, links) for name in module.__all__},
}


def load(path: Path, *, rule: Own = None, transform: Own = None, kernel: Callable[..., Any] | None = None) -> Any:
    """Open a saved model. A file holds no code, so pass again any rule, transform or kernel of your own.

    `rule` and `transform` are each a class, or a list of classes.
    """
    return load_with_run(path, rule=rule, transform=transform, kernel=kernel)[0]


def load_with_run(path: Path, *, rule: Own = None, transform: Own = None, kernel: Any = None) -> tuple[Any, Any]:
    """Return a saved model, and the record of its training run or None."""
    classes = {kind.__name__: kind for given in (rule, transform) for kind in _listed(given)}
    contents = archive.read(path, partial(_resolve, path, classes, kernel))
    with archive.blaming(path):
        if contents.version == 1:
            return lifting.with_table(thaw(contents.model, format_1.Migration().state_for), thaw(contents.run))
        return thaw(contents.model), thaw(contents.run)


def save(component: Component, path: Path, run: dict[str, Any] | None = None) -> None:
    """Write a model, with the record of its training run."""
    archive.write(path, component._frozen(), freeze(run))


def _listed(given: Own) -> Sequence[type]:
    return [given] if isinstance(given, type) else given or []


def _resolve(path: Path, classes: dict[str, type], kernel: Any, origin: str, name: str) -> Any:
    if origin == "kernel":
        if kernel is None:
            raise FileError(f"{path} uses your own kernel {name!r}; pass it again, as load(path, kernel=...)")
        return kernel
    if origin == "own":
        if name not in classes:
            advice = f"load(path, rule={name}) or load(path, transform={name})"
            raise FileError(f"{path} uses your own class {name!r}; pass it again, as {advice}")
        return classes[name]
    if name not in _CLASSES:
        raise FileError(f"{path} holds a {name!r}, which this onlinelin lacks; upgrade it")
    return _CLASSES[name]

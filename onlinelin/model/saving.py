"""The model file: an .npz of plain arrays, and a JSON manifest that says how they fit. It holds no code."""

import importlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from onlinelin.errors import FileError
from onlinelin.model.component import Component, rebuild

FORMAT = "onlinelin"
VERSION = 1

# The only places where a file's class names are looked up.
_MODULES = ("onlinelin", "onlinelin.kernels", "onlinelin.links", "onlinelin.features")


def save(component: Component, path: str | os.PathLike[str], run: dict[str, Any] | None = None) -> None:
    """Write a model, with the command line's record of the run if there is one."""
    arrays: dict[str, Any] = {}
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "model": _encode(component, arrays),
        "run": _encode(run, arrays),
    }
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str], *, rule: type | None = None, kernel: Callable[..., Any] | None = None) -> Any:
    """Open a saved model. If it has your own rule or kernel, pass that class or function again."""
    return load_with_run(path, rule=rule, kernel=kernel)[0]


def load_with_run(path: str | os.PathLike[str], *, rule: Any = None, kernel: Any = None) -> tuple[Any, Any]:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise FileError(f"{path} is not an onlinelin model")
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as arrays:
                manifest = json.loads(arrays["manifest"].tobytes()) if "manifest" in arrays else {}
                if manifest.get("format") != FORMAT:
                    raise FileError(f"{path} is not an onlinelin model")
                if manifest["version"] > VERSION:
                    raise FileError(
                        f"{path} has format version {manifest['version']}, and this onlinelin reads up to "
                        f"{VERSION}; upgrade onlinelin"
                    )
                reader = _Reader(path, arrays, {"rule": rule, "kernel": kernel})
                return reader.decode(manifest["model"]), reader.decode(manifest["run"])
        except FileError:
            raise
        except _DAMAGE as error:
            raise FileError(f"{path} is damaged: {error}") from error


_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, LookupError, TypeError, AttributeError,
    RuntimeError, OverflowError, SyntaxError, MemoryError,
)  # fmt: skip


def _built_in(name: str) -> type[Component] | None:
    for module in _MODULES:
        kind = getattr(importlib.import_module(module), name, None)
        if isinstance(kind, type) and issubclass(kind, Component):
            return kind
    return None


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return value if set(map(type, value)) <= {str} else [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [_encode(item, arrays) for item in value]}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[key := f"array{len(arrays)}"] = value
        return {"array": key}
    if isinstance(value, Component):
        name = type(value).__name__
        origin = "class" if _built_in(name) is type(value) else "rule"
        return {
            origin: name,
            "parameters": _encode(value.parameters, arrays),
            "state": _encode(value._snapshot(), arrays),
        }
    if callable(value):
        return {"kernel": getattr(value, "__name__", type(value).__name__)}
    raise FileError(f"{value!r} cannot be saved: names and parameters must be strings, numbers or tuples of them")


class _Reader:
    def __init__(self, path: Any, arrays: Any, supplied: dict[str, Any]) -> None:
        self.path, self.arrays, self.supplied = path, arrays, supplied

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(item) if isinstance(item, dict | list) else item for item in node]
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": items}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"array": key}:
                return self.arrays[key]
            case {"kernel": name}:
                return self._supplied("kernel", name)
            case {"parameters": parameters, "state": state}:
                kind = self._supplied("rule", node["rule"]) if "rule" in node else _built_in(node["class"])
                if kind is None:
                    raise FileError(f"{self.path} holds a {node['class']!r}, which this onlinelin lacks; upgrade it")
                return rebuild(kind, self.decode(parameters), self.decode(state))
        return node

    def _supplied(self, keyword: str, name: str) -> Any:
        given = self.supplied[keyword]
        if given is None or (keyword == "rule" and given.__name__ != name):
            raise FileError(
                f"{self.path} uses your own {keyword} {name!r}; pass it again, as load(path, {keyword}=...)"
            )
        return given

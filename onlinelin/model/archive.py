"""The model file: an .npz of plain arrays, and a JSON manifest that says how they fit. It holds no code."""

import json
import math
import os
import secrets
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from onlinelin.errors import FileError
from onlinelin.limits import MAX_WEIGHTS

FORMAT = "onlinelin"
VERSION = 2

_FEWEST_TO_PATCH = 512
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, LookupError, TypeError, AttributeError,
    RuntimeError, OverflowError, SyntaxError, MemoryError,
)  # fmt: skip


@dataclass(eq=False)
class Frozen:
    """A copy of a component that shares nothing with it."""

    kind: type
    parameters: dict[str, Any]
    state: dict[str, Any]


@dataclass(eq=False)
class FrozenNames:
    names: list[Any]


@dataclass(eq=False)
class Patched:
    """An array of floats that are mostly one value."""

    shape: tuple[int, ...]
    usual: float
    positions: Any
    values: Any

    def array(self) -> Any:
        if math.prod(self.shape) > MAX_WEIGHTS:
            raise ValueError("an array is past the limit on size")
        array = np.full(self.shape, self.usual) if self.usual else np.zeros(self.shape)
        array.reshape(-1)[self.positions] = self.values
        return array


def compact(array: Any) -> Any:
    """Return a copy of an array, as `Patched` if that is much smaller."""
    if array.dtype != np.float64 or array.size < _FEWEST_TO_PATCH:
        return np.array(array, order="C")
    bits = array.view(np.int64)
    sample = bits.flat[(np.arange(63) * 0.618034 % 1 * array.size).astype(np.intp)]
    usual = np.sort(sample)[len(sample) // 2]
    if 2 * np.count_nonzero(sample == usual) > len(sample):
        is_other = bits != usual
        if 2 * np.count_nonzero(is_other) < array.size:
            positions = np.flatnonzero(is_other).astype(np.uint32)
            return Patched(array.shape, float(usual.view(np.float64)), positions, array[is_other])
    return np.array(array, order="C")


class Contents(NamedTuple):
    version: int
    model: Frozen
    run: Any


def write(path: str | os.PathLike[str], model: Frozen, run: Any = None) -> None:
    """Write a model, with the record of its training run if there is one. Only a model file is ever replaced."""
    encoder = _Encoder()
    manifest = {"format": FORMAT, "version": VERSION, "model": encoder.encode(model), "run": encoder.encode(run)}
    arrays: dict[str, Any] = encoder.arrays | {
        "manifest": np.frombuffer(json.dumps(manifest, separators=(",", ":")).encode(), "u1")
    }
    if not is_replaceable(Path(path)):
        raise FileError(f"{path} is there already and is not an onlinelin model, so it will not be replaced")
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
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
    _sync_folder(target.parent)


def is_replaceable(path: Path) -> bool:
    """Return whether a path holds nothing, an empty file, or a model."""
    return not path.exists() or (path.is_file() and (path.stat().st_size == 0 or _looks_like_a_model(path)))


def _looks_like_a_model(path: Path) -> bool:
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive, archive.open("manifest.npy") as manifest:
        return FORMAT.encode() in manifest.read(256)
    return False


def _sync_folder(folder: Path) -> None:
    """Make a renaming last through a power cut, on systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong while a file is opened into an error that says it is damaged."""
    try:
        yield
    except FileError:
        raise
    except _DAMAGE as error:
        raise FileError(f"{path} is damaged: {error}") from error


def read(path: str | os.PathLike[str], resolve: Callable[[str, str], Any]) -> Contents:
    """Read a file of any version. `resolve(origin, name)` finds a "class", or a user's "own" class or "kernel"."""
    with open(path, "rb") as file, blaming(path):
        if file.read(2) != b"PK":
            raise FileError(f"{path} is not an onlinelin model")
        file.seek(0)
        with np.load(file, allow_pickle=False) as arrays:
            manifest = json.loads(arrays["manifest"].tobytes()) if "manifest" in arrays else {}
            if manifest.get("format") != FORMAT:
                raise FileError(f"{path} is not an onlinelin model")
            if manifest["version"] > VERSION:
                raise FileError(
                    f"{path} has format version {manifest['version']}, and this onlinelin reads up to "
                    f"{VERSION}; upgrade onlinelin"
                )
            decoder = _Decoder(arrays, resolve)
            return Contents(manifest["version"], decoder.decode(manifest["model"]), decoder.decode(manifest["run"]))


class _Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self._numbers: dict[int, int] = {}
        self._positions: list[tuple[Any, Any]] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return value if set(map(type, value)) <= {str} else list(map(self.encode, value))
        if isinstance(value, tuple | set):
            return {"tuple" if isinstance(value, tuple) else "set": self.encode(list(value))}
        if type(value) is dict and set(map(type, value)) <= {str}:
            return {"dict": {key: self.encode(item) for key, item in value.items()}}
        if type(value) in (dict, Counter):
            return {"pairs" if type(value) is dict else "counts": self.encode(list(map(list, value.items())))}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return self._array(value)
        if isinstance(value, Patched):
            parts = [self._shared_positions(value.positions), self._array(value.values)]
            return {"patched": [list(value.shape), value.usual, *parts]}
        if isinstance(value, Frozen | FrozenNames):
            return self._shared(value)
        if callable(value):
            return {"kernel": getattr(value, "__name__", type(value).__name__)}
        raise FileError(f"{value!r:.60} cannot be saved: it is not a string, a number, an array or a container of them")

    def _shared(self, value: Frozen | FrozenNames) -> Any:
        """Encode what several parts may share. Later mentions give its number, in order of first mention."""
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)]}
        self._numbers[id(value)] = len(self._numbers)
        if isinstance(value, FrozenNames):
            return {"names": self.encode(value.names)}
        origin = "class" if value.kind.__module__.startswith("onlinelin.") else "own"
        return {
            origin: value.kind.__name__,
            "parameters": self.encode(value.parameters),
            "state": self.encode(value.state),
        }

    def _shared_positions(self, positions: Any) -> Any:
        """The planes of one table are mostly patched in the same places."""
        for earlier, node in self._positions:
            if np.array_equal(earlier, positions):
                return node
        self._positions.append((positions, self._array(positions)))
        return self._positions[-1][1]

    def _array(self, array: Any) -> Any:
        if array.dtype == np.float64 and array.ndim == 1 and len(array) <= 16:  # an entry has 250 bytes of headers
            return {"floats": array.tolist()}
        key = f"array{len(self.arrays)}"
        self.arrays[key] = array
        return {"array": key}


class _Decoder:
    def __init__(self, arrays: Any, resolve: Callable[[str, str], Any]) -> None:
        self._arrays = arrays
        self._resolve = resolve
        self._shared: list[Any] = []

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(item) if isinstance(item, dict | list) else item for item in node]
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"set": items}:
                return set(self.decode(items))
            case {"dict": items}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"pairs": items}:
                return dict(self.decode(items))
            case {"counts": items}:
                return Counter(dict(self.decode(items)))
            case {"array": key}:
                return self._arrays[key]
            case {"floats": items}:
                return np.array(items, np.float64)
            case {"patched": parts}:
                return Patched(*self.decode(parts))
            case {"kernel": name}:
                return self._resolve("kernel", name)
            case {"same": number}:
                return self._shared[number]
            case {"names": names}:
                self._shared.append(FrozenNames(self.decode(names)))
                return self._shared[-1]
            case {"parameters": parameters, "state": state}:
                own = node.get("own", node.get("rule"))  # format 1 says "rule"
                frozen = Frozen(self._resolve("own", own) if own else self._resolve("class", node["class"]), {}, {})
                self._shared.append(frozen)
                frozen.parameters = self.decode(parameters)
                frozen.state = self.decode(state)
                return frozen
        return node

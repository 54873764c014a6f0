"""Where and when a run is saved, so that it can go on, and so that nothing else is lost to it."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from onlinelin.errors import FileError, Message, Option, require
from onlinelin.io.sources import FilePath, name_of, status_of
from onlinelin.model import archive
from onlinelin.model.base import Model
from onlinelin.saving import save
from onlinelin.training.record import Record, Saved

_MODEL = Option("model")


class Checkpoints:
    """An unfinished run is saved at the model's path if that is free, and else beside it, as PATH.checkpoint.

    A path that could not be written, or must not be, is refused at once, before any training.
    """

    def __init__(self, path: Path, inputs: Iterable[FilePath], every: float) -> None:
        folder = path.absolute().parent
        require(folder.is_dir() and not path.is_dir(), _MODEL, f" must be a file in a folder that exists, not {path}")
        self.path = path
        self._beside = path.with_name(f"{path.name}.checkpoint")
        for target in (self.path, self._beside):
            if target.exists():
                _require_replaceable(target, inputs)
        require(os.access(folder, os.W_OK), f"the folder of {path} cannot be written to")
        self._working = self._beside if _has_content(path) or self._beside.exists() else path
        self._every = every
        self._due = time.monotonic() + every

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def latest(self) -> Saved | None:
        """Return the run that was saved last, if there is one. Later checkpoints replace it, unless it is finished."""
        source = self._beside if _has_content(self._beside) else self.path
        if not _has_content(source):
            return None
        saved = Saved.load(source)
        if saved.record is None:
            cause = f"{source} was not saved by `train`, so there is no run to resume; use "
            raise FileError(Message(cause, Option("init")))
        self._working = self._beside if saved.record.is_finished else source
        return saved

    def later_than(self, start: Saved) -> Saved | None:
        """Return the checkpoint of a run that went on from this model and was stopped, if it would now be replaced."""
        if not (_has_content(self._beside) and _has_content(self.path) and self.path.samefile(start.path)):
            return None
        stopped = Saved.load(self._beside)
        is_later = repr(stopped.model) == repr(start.model) and stopped.model.n_seen > start.model.n_seen
        return stopped if is_later else None

    def save(self, model: Model, record: Record, *, after_error: bool = False) -> Path:
        """Save a run, and return where. After an error, nothing new appears at the model's own path."""
        target = self._beside if after_error else self._working
        if record.is_finished:
            target = self.path
        save(model, target, record.to_saved())
        if record.is_finished:
            self._beside.unlink(missing_ok=True)
        self._due = time.monotonic() + self._every
        return target


def _has_content(path: Path) -> bool:
    """Return whether there is a file that is not empty, as one from `mktemp` is."""
    return path.exists() and path.stat().st_size > 0


def _require_replaceable(target: Path, inputs: Iterable[FilePath]) -> None:
    require(target.is_file(), _MODEL, f" must be an ordinary file, and {target} is not one")
    for name in inputs:
        is_same = os.path.samestat(target.stat(), status_of(name))
        require(not is_same, _MODEL, f" would overwrite the data in {name_of(name)}")
    is_free = archive.is_replaceable(target)
    require(is_free, _MODEL, f" would overwrite {target}, which is not a model; choose another name, or delete it")

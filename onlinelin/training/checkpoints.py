"""Where a run is saved, so that it can go on, and so that no finished model is lost to an unfinished one."""

import os
from pathlib import Path
from typing import Any

from onlinelin.errors import FileError, require
from onlinelin.saving import load_with_run, save


class Checkpoints:
    """An unfinished run is saved at the model's path if that is free, and else beside it, as PATH.checkpoint."""

    def __init__(self, path: Path, inputs: list[str | None]) -> None:
        require(
            path.absolute().parent.is_dir() and not path.is_dir(),
            f"--model must be a file in a folder that exists, not {path}",
        )
        require(os.access(path.absolute().parent, os.W_OK), f"the folder of {path} cannot be written to")
        for name in filter(None, inputs):
            require(
                not (path.exists() and os.path.exists(name) and path.samefile(name)),
                f"--model would overwrite the data in {name}",
            )
        self.path, self.beside = path, path.with_name(f"{path.name}.checkpoint")
        self.working = self.beside if path.exists() or self.beside.exists() else path

    def resume(self) -> tuple[Any, dict[str, Any]] | None:
        """The saved model and the record of its run, if there is one."""
        source = self.beside if self.beside.exists() else self.path
        if not source.exists():
            return None
        model, record = load_with_run(source)
        if record is None:
            raise FileError(f"{source} was not saved by `onlinelin train`, so there is no run to resume; use --init")
        self.working = self.beside if record["is_finished"] else source
        return model, record

    def save_unfinished(self, model: Any, record: dict[str, Any], *, after_error: bool = False) -> Path:
        """After an error, nothing new appears at the model's own path."""
        target = self.beside if after_error else self.working
        save(model, target, record | {"is_finished": False})
        return target

    def save_finished(self, model: Any, record: dict[str, Any]) -> None:
        save(model, self.path, record | {"is_finished": True})
        self.beside.unlink(missing_ok=True)

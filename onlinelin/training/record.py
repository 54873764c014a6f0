"""The record of a run, which is saved with its model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from onlinelin.errors import FileError
from onlinelin.io.checksum import Mark
from onlinelin.io.options import Schema
from onlinelin.io.sources import FilePath
from onlinelin.model.base import Model
from onlinelin.saving import load_with_run
from onlinelin.training.options import Recipe
from onlinelin.training.planning import Grounds

_FINGERPRINT_BYTES = 4096
_SAVED_OF_SCHEMA = ("separator", "quote", "label", "weight", "common", "has_weights", "inputs", "field")


@dataclass
class Position:
    """How far a run has come."""

    epoch: int = 0
    """The pass that is under way, from 0."""
    rows: int = 0
    """How many rows of that pass are behind it."""
    first_row: int = 0
    """The rows at the input's start that each pass skips, because an earlier run finished with them."""
    n_rows: int = 0
    """The most rows that any pass has met."""


@dataclass(frozen=True)
class Record:
    """What a run needs to go on, and to read later files as it read its own."""

    recipe: Recipe
    grounds: Grounds
    schema: Schema | None
    """How the file was written. What a table's columns mean is in the model."""
    position: Position
    mark: Mark | None
    """The checksum of all the input that was used. The first release kept none."""
    guesses: list[Any]
    """Those that wait for late labels."""
    metrics: Mapping[str, Any]
    is_finished: bool
    fingerprint: str | None = None
    """What the first release kept of a file: a hash of its start."""
    refused: Sequence[int] = ()
    """The lines of the rows that the model refused, and the run skipped."""

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        n_rows = saved["n_rows"] if "n_rows" in saved else saved["survey"]["n_rows"]
        return cls(
            recipe=Recipe.from_saved(saved["recipe"]),
            grounds=Grounds(**saved["grounds"]) if "grounds" in saved else Grounds(*saved["plan"][:3]),
            schema=saved["schema"],
            position=Position(saved["epoch"], saved["rows"], saved.get("first_row", 0), n_rows),
            mark=Mark(*saved["mark"]) if saved.get("mark") else None,
            guesses=saved["guesses"],
            metrics=saved["metrics"],
            is_finished=saved["is_finished"],
            fingerprint=saved.get("file"),
            refused=saved.get("refused", ()),
        )

    def to_saved(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe.to_saved(),
            "grounds": self.grounds._asdict(),
            "schema": self.schema and {key: self.schema[key] for key in _SAVED_OF_SCHEMA if key in self.schema},
            **asdict(self.position),
            "mark": self.mark and list(self.mark),
            "guesses": self.guesses,
            "metrics": self.metrics,
            "is_finished": self.is_finished,
            "refused": list(self.refused),
        }

    @property
    def stage(self) -> str:
        return f"after {self.position.rows:,} rows of epoch {self.position.epoch + 1}"

    def fits_fingerprint(self, path: FilePath) -> bool:
        """Return whether a file starts as the run's did. A short file may have gained lines since."""
        with open(path, "rb") as file:
            lines = file.read(_FINGERPRINT_BYTES).splitlines(keepends=True)
        digest = hashlib.blake2b(digest_size=8)
        for line in lines:
            digest.update(line)
            if digest.hexdigest() == self.fingerprint:
                return True
        return False


class Saved(NamedTuple):
    """A model's file."""

    path: FilePath
    model: Model
    record: Record | None
    """None unless `train` saved it."""

    @classmethod
    def load(cls, path: FilePath) -> Self:
        model, run = load_with_run(path)
        try:
            return cls(path, model, Record.from_saved(run) if run else None)
        except (LookupError, TypeError) as error:
            raise FileError(f"{path} is damaged: the record of its run cannot be read ({error})") from None

    @property
    def notes(self) -> list[str]:
        """A warning, if the file is a checkpoint."""
        if self.record is None or self.record.is_finished:
            return []
        return [f"{self.path} is the checkpoint of an unfinished run, saved {self.record.stage}"]

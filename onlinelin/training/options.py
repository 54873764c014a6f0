"""The options of a run."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from onlinelin import catalog
from onlinelin.data.inputs import Kind, kind_of
from onlinelin.errors import Message, Option, ParameterError, require
from onlinelin.io.options import Options, Reading, given
from onlinelin.io.sources import is_path

ORDER = ("shuffle", "seed")
"""The options of `Learning` that a run does not take over from the model that it goes on from."""
_FREE_ON_INIT = (*ORDER, "balanced")
_TASKS = ("binary", "multiclass", "regression")


@dataclass(frozen=True)
class Learning:
    """The options that shape the model, and the order of its rows.

    Args:
        param: The learner's parameters, such as C=0.1 or kernel=rbf.
        task: binary, multiclass or regression; else told from the labels.
        classes: All the labels, as in ham,spam. Of two, the negative comes first.
        one_vs_rest: One binary learner for each class.
        ngrams: The longest run of words taken from a column of text.
        hash_bits: Hash the features into 2 to this power of columns.
        cross: Two or three columns, as in app,channel, whose products become features too. All are then hashed.
        standardize: Standardise numeric columns as they come.
        shuffle: Shuffle each epoch; by default, only a file that is sorted by label.
        seed: For shuffling.
        balanced: Weigh the rows so that each class counts the same in all.
    """

    param: Mapping[str, Any] | Sequence[str] = ()
    task: str | None = None
    classes: str | Sequence[Any] | None = None
    one_vs_rest: bool = False
    ngrams: int = 1
    hash_bits: int | None = None
    standardize: bool = False
    shuffle: bool | None = None
    seed: int = 0
    cross: Sequence[str | Sequence[Any]] = ()
    balanced: bool = False

    def __post_init__(self) -> None:
        crosses = [self.cross] if isinstance(self.cross, str) else self.cross or ()
        texts = tuple(cross if isinstance(cross, str) else ",".join(map(str, cross)) for cross in crosses)
        object.__setattr__(self, "cross", texts)
        if not isinstance(self.param, Mapping):
            assignments = [self.param] if isinstance(self.param, str) else self.param or ()
            object.__setattr__(self, "param", catalog.parse_parameters(assignments))
        object.__setattr__(self, "param", dict(self.param) or ())  # type: ignore[arg-type]
        if self.classes is not None and not isinstance(self.classes, str):
            object.__setattr__(self, "classes", tuple(self.classes))
        is_task = self.task is None or self.task in _TASKS
        require(is_task, Option("task"), f" must be binary, multiclass or regression, not {self.task!r}")
        require(self.seed >= 0, Option("seed"), " must be 0 or more")

    @property
    def is_hashed(self) -> bool:
        return self.hash_bits is not None or bool(self.cross)

    @property
    def shuffling_seed(self) -> int | None:
        """The seed, if shuffling was asked for."""
        return self.seed if self.shuffle else None

    def parameters(self, *, are_labels_text: bool = False) -> dict[str, Any]:
        """Return the learner's keywords, with the classes, in whose text 1 is a number unless the labels are text."""
        parameters: dict[str, Any] = dict(self.param)  # type: ignore[arg-type]
        if not self.classes:
            return parameters
        if not isinstance(self.classes, str):
            return parameters | {"classes": self.classes}
        if are_labels_text:
            return parameters | {"classes": tuple(label.strip() for label in self.classes.split(","))}
        return parameters | catalog.parse_parameters([f"classes={self.classes}"])


@dataclass(frozen=True)
class Validation:
    """The options of progressive validation.

    Args:
        window: How many of the latest rows the recent figures cover.
        delay: Each label arrives this many rows late.
    """

    window: int = 1000
    delay: int = 0


@dataclass(frozen=True)
class Recipe:
    """All that decides what a run learns from its input. A resumed run must have the same."""

    learner: str | None = None
    reading: Options = field(default_factory=Options)
    learning: Learning = field(default_factory=Learning)
    validation: Validation = field(default_factory=Validation)

    @classmethod
    def from_keywords(cls, learner: str | None, keywords: Mapping[str, Any]) -> Self:
        is_name = learner is None or isinstance(learner, str)
        require(is_name, Option("learner"), " must be a name, such as 'pa1', with its parameters in ", Option("param"))
        require_known(keywords, Reading, Learning, Validation)
        learning = Learning(**_own(Learning, keywords))
        reading = Options(**_own(Reading, keywords), any_index=learning.is_hashed, keeps_cells=True)
        return cls(learner, reading, learning, Validation(**_own(Validation, keywords)))

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        chosen = dict(saved["learning"])
        if "parameter" in chosen:  # as the first release named it
            chosen["param"] = chosen.pop("parameter")
        learning = Learning(**chosen)
        reading = Options(**saved["reading"] | {"keeps_cells": True})
        if learning.is_hashed:
            reading = replace(reading, any_index=True)
        return cls(saved["learner"], reading, learning, Validation(**saved["validation"]))

    def to_saved(self) -> dict[str, Any]:
        reading = replace(self.reading, schema=None, keeps_cells=False)
        groups = {"reading": reading, "learning": self.learning, "validation": self.validation}
        return {"learner": self.learner} | {name: given(group) for name, group in groups.items()}

    def change_from(self, earlier: "Recipe") -> Message | None:
        """Describe an option that is not as it was in an earlier run, if there is one. Leaving one out is no change."""
        pairs = [("learner", self.learner or earlier.learner, earlier.learner)]
        groups = (
            (self.learning, earlier.learning),
            (self.validation, earlier.validation),
            (self.reading, earlier.reading),
        )
        for now, before in groups:
            pairs += [(name, value, getattr(before, name)) for name, value in given(now).items()]
        for name, value, old in pairs:
            is_same = _spelt(value) == _spelt(old) or (name, value, old) == ("shuffle", False, None)
            if not is_same:
                return Message(f"the run being resumed had {old!r} for ", Option(name), f", not {value!r}")
        return None


def changed_settings(asked: Recipe, earlier: Recipe | None) -> list[str]:
    """Return the names of the given options that shape a model, and that are not as they were for it."""
    names = [name for name in given(asked.learning) if name not in _FREE_ON_INIT]
    if earlier:
        now = asked.learning
        names = [name for name in names if _spelt(getattr(now, name)) != _spelt(getattr(earlier.learning, name))]
    is_other_learner = asked.learner not in (None, earlier and earlier.learner)
    return [*names, "learner"] if is_other_learner else names


def require_known(keywords: Mapping[str, Any], *groups: type) -> None:
    """Refuse a keyword that is a field of none of these dataclasses."""
    names = [own.name for group in groups for own in fields(group)]
    for keyword in keywords:
        if keyword not in names:
            close = difflib.get_close_matches(keyword, names, n=1)
            hint = Message("; did you mean ", Option(close[0]), "?") if close else ""
            raise ParameterError(Message(f"there is no option named {keyword!r}", hint))


def require_data(data: object) -> None:
    is_data = (
        is_path(data) or isinstance(data, list) or (hasattr(type(data), "columns") and kind_of(data) is Kind.FRAME)
    )
    require(is_data, f"the data must be a file's path, a data frame or a list of dicts, not a {type(data).__name__}")


def _own(group: type, keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {own.name: keywords[own.name] for own in fields(group) if own.name in keywords}


def _spelt(value: object) -> object:
    """Return a value as the command line would give it, so that a run can be resumed from either front end."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return value if isinstance(value, dict) else str(value)

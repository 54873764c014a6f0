"""What a check is asked to do, and what it is told about the learner."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from bounds.inputs import GivenLabels, GivenRows

RECORDER_SETTINGS = (
    "budget", "classes", "constant", "epsilon", "fit_intercept", "kernel", "link", "n_features", "radius", "rate",
    "regression", "threshold", "ties",
)  # fmt: skip
"""The settings that say how to run and read any learner. Each theorem names its own further ones."""


class NotApplicable(Exception):
    """A theorem's assumptions are not met. The reason says which."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)


@dataclass(frozen=True)
class Request:
    """A stream to play, as the user gave it."""

    X: GivenRows
    y: GivenLabels
    weight: ArrayLike | None = None
    epochs: int = 1
    audit: bool = True
    keywords: Mapping[str, object] = field(default_factory=dict)
    """The user's claims about the learner."""
    has_additive_steps: bool = True
    """Whether the rule is w ← keep·w + gain·z, which is quicker to follow under another library's kernel."""


@dataclass(frozen=True)
class Settings:
    """What a theorem must know of a learner: from keywords, else from the learner's attributes."""

    learner: object
    keywords: Mapping[str, object]

    def get(self, name: str, default: object = None) -> object:
        value = self.keywords.get(name, getattr(self.learner, name, None))
        return default if value is None else value

    def has(self, name: str) -> bool:
        return self.get(name) is not None

    def flag(self, name: str) -> bool:
        """A setting that is off unless it is given."""
        return bool(self.get(name))

    def number(self, name: str, default: float | None = None) -> float:
        """A numeric setting. Raises NotApplicable if it is not given and has no default."""
        value = self.get(name, default)
        if not isinstance(value, numbers.Real):
            raise NotApplicable(f"it needs the learner's {name}; pass {name}=, or give the learner that attribute")
        return float(value)

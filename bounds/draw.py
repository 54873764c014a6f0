"""What a search asks of the function that makes a stream."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bounds.inputs import GivenLearner
from bounds.recording.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True)
class Draw:
    """The size of one stream of a search, and the source of its random choices."""

    adversary: GivenLearner
    """The learner that an adaptive stream plays against."""
    settings: Settings
    """As `Run.settings`."""
    rng: np.random.Generator
    """Take every random choice from this, so that a search can be repeated."""
    width: int
    """The features wanted."""
    length: int
    """The rows wanted."""
    scale: float
    """The size of the values wanted."""
    density: float = 1.0  # the share of a pool's values that are not zero
    margin: float = 0.1  # of a pool's unit rows

    def seed(self) -> int:
        """A seed for one of `bounds.streams`."""
        return int(self.rng.integers(2**32))

    def choose(self, *options: T) -> T:
        """One of these, at random."""
        return options[self.rng.integers(len(options))]

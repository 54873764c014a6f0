"""Compiled transforms of the features, and `Pipeline`, which joins them to a learner and saves them with it."""

from onlinelin.features.cells import Cells
from onlinelin.features.core import Core
from onlinelin.features.crosses import Crosses
from onlinelin.features.fourier import Fourier
from onlinelin.features.hashing import Hasher
from onlinelin.features.pipeline import Pipeline
from onlinelin.features.squasher import Squasher
from onlinelin.features.standardizer import Standardizer
from onlinelin.features.table import Table
from onlinelin.features.transform import Transform
from onlinelin.features.words import BagOfWords

__all__ = [
    "BagOfWords", "Cells", "Core", "Crosses", "Fourier", "Hasher", "Pipeline", "Squasher", "Standardizer", "Table",
    "Transform",
]  # fmt: skip

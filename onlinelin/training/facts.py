"""Facts about models that they do not yet state themselves."""

import zipfile
from pathlib import Path
from typing import Any, TypeAlias

from onlinelin.errors import TooWideError
from onlinelin.evaluation import metrics_for

Model: TypeAlias = Any


def task(model: Model) -> str:
    return metrics_for(model).task


def has_fixed_width(model: Model) -> bool:
    return "n_features" in repr(model)


def wrapped(model: Model) -> Model | None:
    return getattr(model, "learner", None)


def is_too_wide(error: Exception) -> bool:
    return isinstance(error, TooWideError) or any(sign in str(error) for sign in ("n_features", "full covariance"))


def is_model_file(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "manifest.npy" in archive.namelist()
    except zipfile.BadZipFile:
        return False

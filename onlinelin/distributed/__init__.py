"""Iterative parameter mixing (McDonald, Hall and Mann 2010). `train` needs the `dask` extra; `merge` does not."""

from onlinelin.distributed.cluster import train
from onlinelin.distributed.merging import merge

__all__ = ["merge", "train"]

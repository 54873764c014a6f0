"""Iterative parameter mixing (McDonald, Hall and Mann 2010). A cluster needs the `dask` extra."""

from onlinelin.distributed.cluster import train
from onlinelin.distributed.merging import merge

__all__ = ["merge", "train"]

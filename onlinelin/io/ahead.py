"""Parsing the next blocks of a file while the caller uses this one."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from onlinelin.io.sources import Source

T = TypeVar("T")


def two_at_a_time(work: Callable[..., T], jobs: Iterator[tuple[Any, ...]], source: Source) -> Generator[T, None, None]:
    """`work(*job)` for each job, on two threads. Results and errors keep their order."""
    # Having freed one large array, the C library stops handing each block's memory back to the system.
    np.empty(2**25 - 2**16, np.uint8)
    ahead: deque[Future[T]] = deque()
    with ThreadPoolExecutor(2) as pool:
        while True:
            try:
                job = next(jobs, None)
            except Exception:
                yield from (future.result() for future in ahead)
                raise
            if job is None:
                break
            ahead.append(pool.submit(work, *job))
            while len(ahead) > (0 if source.may_pause else 2):
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)

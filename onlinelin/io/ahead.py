"""Reading and parsing the next blocks of an input while the caller uses this one."""

import atexit
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Generic, TypeVar

import numpy as np

from onlinelin.io.sources import Source

Job = TypeVar("Job")
Item = TypeVar("Item")
_TABLE_THREADS = 2  # a table's blocks are large, so more would take too much memory


class Background(Generic[Item]):
    """A generator that runs on a thread of its own, a few items ahead. Items and errors keep their order.

    Args:
        items: The generator.
        ahead: How many items may wait to be taken.
        release: Called on closing, to end any wait that the generator is in.
    """

    def __init__(self, items: Generator[Item, None, None], ahead: int, release: Callable[[], None]) -> None:
        self._ready: queue.Queue[Item | BaseException | None] = queue.Queue(ahead)
        self._release = release
        self._is_closed = False
        self._thread = threading.Thread(target=self._produce, args=(items,), daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a thread that is still inside a library can abort Python's exit

    def take(self, timeout: float | None = None) -> Item | None:
        """Return the next item, or None at the end. Raise `queue.Empty` if the time runs out."""
        item = self._ready.get(timeout=timeout)
        if isinstance(item, BaseException):
            raise item
        return item

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        atexit.unregister(self.close)
        self._release()
        with suppress(queue.Empty):
            while True:
                self._ready.get_nowait()
        self._thread.join(5)

    def _produce(self, items: Generator[Item, None, None]) -> None:
        ending = None
        try:
            with closing(items):
                for item in items:
                    self._offer(item)
                    if self._is_closed:
                        break
        except BaseException as error:
            ending = error
        self._offer(ending)

    def _offer(self, item: Item | BaseException | None) -> None:
        if not self._is_closed:
            self._ready.put(item)


def in_parallel(
    work: Callable[[Job], Item], jobs: Iterator[Job], source: Source, n_threads: int = _TABLE_THREADS
) -> Generator[Item, None, None]:
    """Yield `work(job)` for each job that is read from the source, in order, working on several threads.

    The reading has a thread of its own, so no result is held back while a pipe is silent.
    """
    # Having freed one large array, the C library stops handing each block's memory back to the system.
    np.empty(2**25 - 2**16, np.uint8)
    with ThreadPoolExecutor(n_threads) as pool:
        submitted = (pool.submit(work, job) for job in jobs)
        with closing(Background(submitted, max(n_threads - 1, 1), source.abandon)) as futures:
            while future := futures.take():
                yield future.result()

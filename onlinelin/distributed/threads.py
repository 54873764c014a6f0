"""The few calls of a Dask client that mixing makes, on threads of this process. It opens no port."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class Threads:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def submit(self, function: Callable[..., Any], *arguments: Any, key: str) -> Future[Any]:
        """Call a function, with each future among its arguments as its result. Those were all submitted earlier."""
        return self._pool.submit(lambda: function(*map(_resolved, arguments)))

    def compute(self, delayed: Any) -> Future[Any]:
        return self._pool.submit(delayed.compute, scheduler="synchronous")

    def gather(self, futures: list[Future[Any]]) -> list[Any]:
        return [future.result() for future in futures]


def is_future(value: object) -> bool:
    """Return whether a value is a future, of Dask's or of Python's."""
    return hasattr(type(value), "add_done_callback")


def _resolved(argument: Any) -> Any:
    if type(argument) is tuple:
        return tuple(map(_resolved, argument))
    return argument.result() if is_future(argument) else argument

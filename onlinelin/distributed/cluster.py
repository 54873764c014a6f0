"""The epochs of parameter mixing on a Dask cluster."""

import copy
import os
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.distributed.merging import merge, require_mixable
from onlinelin.errors import InputError, OnlinelinError, require
from onlinelin.extras import import_extra
from onlinelin.model.base import Model, require_epochs

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class _Shard:
    """A shard as it stays on its worker: each batch has `X`, `y`, `weight`, and can `locate` an error."""

    batches: list[Any]

    def __sizeof__(self) -> int:
        """Dask runs a pass beside its larger input, and would otherwise send the shard to the model."""
        from dask.sizeof import sizeof

        matrices = (batch.X.matrix if isinstance(batch.X, NamedRows) else batch.X for batch in self.batches)
        return sum(sizeof((X.data, X.indices) if hasattr(type(X), "sort_indices") else X) for X in matrices)


class _Pair(NamedTuple):
    X: Any
    y: Any
    number: int
    weight: None = None

    def locate(self, error: OnlinelinError) -> OnlinelinError:
        return type(error)(f"shard {self.number}: {error}")


def train(
    model: M,
    shards: Iterable[Any],
    client: Any = None,
    epochs: int = 1,
    *,
    mixing: str = "uniform",
    until_converged: bool = False,
    **reading: Any,
) -> M:
    """Train a copy of the model on each shard, mix the copies, and repeat. Return the last mix.

    Args:
        model: Where to start. It is not changed.
        shards: Each is an `(X, y)` pair, a file path that the workers can read, or a Dask partition, delayed
            value or future of a pair or of a data frame. A Dask data frame stands for its partitions.
        client: A `dask.distributed.Client`. Without one, a cluster is started on loopback, and stopped again.
        epochs: How many times to mix.
        mixing: "uniform", or "mistakes" to weigh each copy by its mistakes in the epoch.
        until_converged: Stop after an epoch with no update.
        reading: Options of `onlinelin.io.batches`; `label` also names a data frame's label, else its last column.

    Each shard is read once and stays on its worker. The result does not depend on how many workers there
    are, or on whether one dies.
    """
    require_mixable(model)
    require_epochs(epochs)
    merge([model], mixing)
    distributed = import_extra("dask.distributed", "dask")
    parts = _partitions(shards)
    require(len(parts) > 0, "there are no shards")
    with ExitStack() as stack:
        if client is None:
            cluster = distributed.LocalCluster(
                n_workers=min(len(parts), os.cpu_count() or 1),
                threads_per_worker=1,
                processes=False,
                host="127.0.0.1",
                protocol="tcp://",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
            )
            client = stack.enter_context(distributed.Client(stack.enter_context(cluster), set_as_default=False))
        loaded = [
            client.submit(_load, _sent(client, part), number, reading, key=_key("shard"))
            for number, part in enumerate(parts)
        ]
        current: Any = copy.deepcopy(model)
        if model.task != "regression":
            current = _with_labels(
                current,
                _gathered(client, [client.submit(_labels, shard, key=_key("labels")) for shard in loaded]),
            )
        for _ in range(epochs):
            sent = client.submit(_same, current, key=_key("model"))
            copies = _gathered(client, [client.submit(_one_pass, sent, shard, key=_key("pass")) for shard in loaded])
            previous, current = current, merge(copies, mixing, start=current)
            if until_converged and current.n_updates == previous.n_updates:
                break
        return current


def _key(kind: str) -> str:
    """Naming each task spares Dask from hashing its data."""
    return f"{kind}-{uuid.uuid4().hex}"


def _partitions(shards: Any) -> list[Any]:
    require(not isinstance(shards, str | os.PathLike), "shards must be a list; for one file, pass [path]")
    parts = []
    for shard in [shards] if _is_collection(shards) else shards:
        if _is_collection(shard):
            parts += list(np.ravel(shard.to_delayed()))
        elif isinstance(shard, tuple) and _is_collection(shard[0]):
            X, y = (_delayed_rows(side) for side in shard)
            require(len(X) == len(y), f"X has {len(X)} partitions, but y has {len(y)}")
            parts += zip(X, y, strict=True)
        else:
            parts.append(shard)
    return parts


def _is_collection(value: Any) -> bool:
    return hasattr(type(value), "to_delayed")  # a delayed value itself has every attribute


def _delayed_rows(collection: Any) -> list[Any]:
    if hasattr(collection, "rechunk") and collection.ndim == 2:
        collection = collection.rechunk({1: -1})
    return list(np.asarray(collection.to_delayed(), object).ravel())


def _sent(client: Any, part: Any) -> Any:
    """A shard as a task's argument. It is never scattered, since scattered data dies with its worker."""
    from dask.delayed import Delayed
    from dask.distributed import Future

    if isinstance(part, str | os.PathLike):
        return os.path.abspath(part)
    if isinstance(part, Delayed):
        return client.compute(part)
    if isinstance(part, tuple) and any(isinstance(side, Delayed | Future) for side in part):
        return tuple(client.compute(side) if isinstance(side, Delayed) else side for side in part)
    return part if isinstance(part, Future) else _Opaque(part)


class _Opaque:
    """Keeps Dask from searching a shard's rows for futures."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _gathered(client: Any, futures: list[Any]) -> list[Any]:
    results = client.gather(futures)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


def _same(model: Any) -> Any:
    return model


def _load(part: Any, number: int, reading: dict[str, Any]) -> _Shard | Exception:
    """A fault in the data is returned, not raised, so that the worker does not log it as its own."""
    from onlinelin import io

    part = part.content if isinstance(part, _Opaque) else part
    try:
        if isinstance(part, str):
            return _Shard(list(io.batches(part, **reading)))
        if hasattr(part, "columns"):
            label = reading.get("label", part.columns[-1])
            if label not in part.columns:
                raise InputError(f"shard {number} has no column {label!r}")
            return _Shard([_Pair(part.drop(columns=label), part[label], number)])
        if not isinstance(part, tuple | list) or len(part) != 2:
            raise InputError(f"shard {number} is a {type(part).__name__}, not an (X, y) pair, a path or a data frame")
        return _Shard([_Pair(part[0], part[1], number)])
    except (OnlinelinError, OSError) as error:
        return error


def _labels(shard: _Shard | Exception) -> list[Any] | Exception:
    """The shard's labels in order of appearance, as far as they can be told; a pass reports what is wrong."""
    if isinstance(shard, Exception):
        return shard
    labels: list[Any] = []
    for batch in shard.batches:
        y = np.asarray(batch.y) if hasattr(batch.y, "__array__") else batch.y
        if isinstance(y, np.ndarray) and y.dtype.kind in "biufU":
            y = y.ravel()[np.sort(np.unique(y, return_index=True)[1])].tolist()
        tags = chain.from_iterable(item if isinstance(item, list) else [item] for item in (() if y is None else y))
        labels += dict.fromkeys(tag for tag in tags if isinstance(tag, str | int | float | np.generic) and tag == tag)
    return labels


def _with_labels(model: Any, lists: list[list[Any]]) -> Any:
    """Tell the model every shard's labels, so that a shard with one class still learns against the others."""
    labels = list(dict.fromkeys(chain.from_iterable(lists)))
    try:
        model._expect(labels)
    except InputError as error:
        number = next(number for number, own in enumerate(lists) if labels[error.row or 0] in own)
        raise InputError(f"shard {number}: {error.cause}") from None
    return model


def _one_pass(model: Any, shard: _Shard | Exception) -> Any:
    if isinstance(shard, Exception):
        return shard
    model = copy.deepcopy(model)
    for batch in shard.batches:
        try:
            model.learn_many(batch.X, batch.y, weight=batch.weight, trace=False)
        except OnlinelinError as error:
            return batch.locate(error)
    return model

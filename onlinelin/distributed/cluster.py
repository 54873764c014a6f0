"""The epochs of parameter mixing on a Dask cluster, or on threads."""

import copy
import os
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from onlinelin.distributed.merging import merge, require_mixable
from onlinelin.distributed.shards import Opaque, Shard, labels_of, load, primed, schema_of
from onlinelin.distributed.threads import Threads, is_future
from onlinelin.errors import InputError, OnlinelinError, require
from onlinelin.features.table import Table, table_of
from onlinelin.model.base import Model, require_epochs

M = TypeVar("M", bound=Model)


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
        client: A `dask.distributed.Client`. Without one, the workers are threads of this process.
        epochs: How many times to mix.
        mixing: "uniform", or "mistakes" to weigh each copy by its mistakes in the epoch.
        until_converged: Stop after an epoch with no update.
        reading: Options of `onlinelin.io.batches`; `label` also names a data frame's label, else its last column.

    Each shard is read once and stays on its worker. The result does not depend on how many workers there
    are, or on whether one dies. The columns of all tables mean what they do in the first.
    """
    require_mixable(model)
    require_epochs(epochs)
    merge([model], mixing)
    parts = _partitions(shards)
    require(len(parts) > 0, "there are no shards")
    with ExitStack() as stack:
        if client is None:
            pool = ThreadPoolExecutor(min(len(parts), os.cpu_count() or 1))
            stack.callback(pool.shutdown, cancel_futures=True)
            client = Threads(pool)
        current: Any = copy.deepcopy(model)
        loaded = _loaded(client, [_sent(client, part) for part in parts], reading, table_of(current))
        if model.task != "regression":
            current = _with_labels(
                current,
                _gathered(client, [client.submit(labels_of, shard, key=_key("labels")) for shard in loaded]),
            )
        for _ in range(epochs):
            sent = client.submit(_same, current, key=_key("model"))
            copies = _gathered(client, [client.submit(_one_pass, sent, shard, key=_key("pass")) for shard in loaded])
            previous, current = current, merge(copies, mixing, start=current)
            if until_converged and current.n_updates == previous.n_updates:
                break
        return current


def _loaded(client: Any, parts: list[Any], reading: dict[str, Any], table: Table | None) -> list[Any]:
    """Have each shard read on a worker. The model's table, if it has one, takes its columns' kinds from the first."""
    paths = [part for part in parts if isinstance(part, str)]
    if table:
        declared = [name for name in ("text", "categorical", "numeric") if name in reading]
        require(not declared, f"the model has a Table, so give {', '.join(declared)} to that")
        reading = reading | {"keeps_cells": True}
    if paths:
        (schema,) = _gathered(client, [client.submit(schema_of, paths[0], reading, table, key=_key("schema"))])
        reading = reading | {"schema": schema}
    loaded = [client.submit(load, part, number, reading, key=_key("shard")) for number, part in enumerate(parts)]
    if table:
        table._adopt(*_gathered(client, [client.submit(primed, loaded[0], table, key=_key("kinds"))]))
    return loaded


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
    if isinstance(part, str | os.PathLike):
        return os.path.abspath(part)
    if _is_delayed(part):
        return client.compute(part)
    if isinstance(part, tuple) and any(_is_delayed(side) or is_future(side) for side in part):
        return tuple(client.compute(side) if _is_delayed(side) else side for side in part)
    return part if is_future(part) else Opaque(part)


def _is_delayed(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def _gathered(client: Any, futures: list[Any]) -> list[Any]:
    results = client.gather(futures)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


def _same(model: Any) -> Any:
    return model


def _with_labels(model: Any, lists: list[list[Any]]) -> Any:
    """Tell the model every shard's labels, so that a shard with one class still learns against the others."""
    labels = list(dict.fromkeys(chain.from_iterable(lists)))
    try:
        model._expect(labels)
    except InputError as error:
        number = next(number for number, own in enumerate(lists) if labels[error.row or 0] in own)
        raise InputError(f"shard {number}: {error.cause}") from None
    return model


def _one_pass(model: Any, shard: Shard | Exception) -> Any:
    if isinstance(shard, Exception):
        return shard
    model = copy.deepcopy(model)
    for batch in shard.batches:
        try:
            model.learn_many(batch.X, batch.y, weight=batch.weight, trace=False)
        except OnlinelinError as error:
            return batch.locate(error)
    return model

"""Parameter mixing on two worker processes, beside one that is held to one core. Starting the cluster is not timed."""

import os
import tempfile
from pathlib import Path

from dask.distributed import Client, LocalCluster

import onlinelin as ol
from benchmarks.files import repeated, sparse_lines
from benchmarks.timing import Table
from onlinelin import distributed


def hold_to_one_core() -> None:
    core = min(os.sched_getaffinity(0))
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), {core})


def run(table: Table) -> None:
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=1, **local) as single,
        LocalCluster(n_workers=2, **local) as pair,
        Client(single) as one,
        Client(pair) as two,
    ):
        one.run(hold_to_one_core)
        text, _ = sparse_lines(70, 50_000, ".7g")
        shards = [repeated(Path(folder, f"{number}.svm"), text, 8) for number in range(4)]
        for epochs in (5, 20):
            slow, fast = (
                lambda c=client, e=epochs: distributed.train(ol.Perceptron(), shards, c, e) for client in (one, two)
            )
            table.race(
                f"two workers, 4 files of {8 * len(text) // 10**6} MB, {epochs} epochs",
                fast,
                {"one worker on one core": slow},
            )

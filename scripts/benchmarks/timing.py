"""How a cell is timed and printed."""

import gc
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = Callable[[], Any]


def best_times(*jobs: Job, seconds: float = 1.0, at_least: int = 3) -> list[float]:
    """Each job's best time. They take turns, so that a busy moment hits them alike; the first turn compiles."""
    best = [math.inf] * len(jobs)
    turns, started = 0, math.inf
    while turns < at_least or (time.perf_counter() - started < seconds and turns < 50):
        for position, job in enumerate(jobs):
            gc.disable()
            start = time.perf_counter()
            job()
            best[position] = min(best[position], time.perf_counter() - start)
            gc.enable()
        turns, started = turns + 1, min(started, time.perf_counter())
    return best


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= 0.9995 * size or unit == "ns":
            return f"{seconds / size:.3g} {unit}"
    raise AssertionError


class Table:
    def __init__(self, title: str, only: str, data: Path | None) -> None:
        self.only, self.data = only, data
        self._has_header = False
        print(f"\n## {title}")

    def wants(self, name: str) -> bool:
        return self.only in name

    def race(self, name: str, ours: Job, peers: dict[str, Job], per: int = 1, **how: Any) -> None:
        """Time a cell beside each peer. Times are divided by `per` rows."""
        if self.wants(name):
            own, *others = best_times(ours, *peers.values(), **how)
            for peer, other in zip(peers, others, strict=True):
                self.row(name, own / per, peer, other / per)

    def row(self, name: str, ours: float, peer: str, theirs: float) -> None:
        if not self._has_header:
            self._has_header = True
            print("\n| path | ours | peer | its time | ratio |\n|---|--:|---|--:|--:|")
        print(f"| {name} | {duration(ours)} | {peer} | {duration(theirs)} | {theirs / ours:.2f}× |", flush=True)


def peak_megabytes() -> float:
    """This process's peak resident memory, on Linux. Unlike `getrusage`, it does not inherit the parent's."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

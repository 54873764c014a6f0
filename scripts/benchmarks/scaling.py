"""How time and memory grow with ten times the rows, features or classes. In step, each ratio is 10 or less."""

import tracemalloc
from typing import Any

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Table, best_times

SIZES = {"n": 20_000, "width": 200, "classes": 10}
CASES = {
    "Perceptron, dense": (ol.Perceptron(), data.dense, ("n", "width")),
    "averaged Perceptron, CSR": (
        ol.Perceptron(average=True),
        lambda n, width, classes: data.csr(n, 500 * width, 50, classes),
        ("n", "width"),
    ),
    "BalancedWinnow, dense": (ol.BalancedWinnow(), data.dense, ("n", "width")),
    "AROW, dense": (ol.AROW(), data.dense, ("n", "width")),
    "budget kernel Perceptron, dense": (ol.KernelPerceptron(budget=500), data.dense, ("n", "width")),
    "OneVsRest, dense": (ol.OneVsRest(), data.dense, ("n", "width", "classes")),
    "Multiclass PA, CSR": (
        ol.Multiclass(ol.PassiveAggressive()),
        lambda n, width, classes: data.csr(n, 50 * width, 50, classes),
        ("n", "width", "classes"),
    ),
}


def cost(model: Any, make: Any, sizes: dict[str, int]) -> tuple[float, int]:
    job = peers.batch(model, *make(**sizes))
    (seconds,) = best_times(job, seconds=0.3)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def run(table: Table) -> None:
    print("\n| time and added memory, for 10× the | rows | features | classes |\n|---|--:|--:|--:|")
    for name, (model, make, dimensions) in CASES.items():
        sizes = SIZES | ({} if "classes" in dimensions else {"classes": 2})
        base, grown = (
            cost(model, make, sizes),
            [cost(model, make, sizes | {key: 10 * sizes[key]}) for key in dimensions],
        )
        cells = [f"{seconds / base[0]:.1f}×, {memory / base[1]:.1f}×" for seconds, memory in grown]
        print(f"| {name} | {' | '.join([*cells, ''][:3])} |")

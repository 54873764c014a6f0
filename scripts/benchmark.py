"""Time onlinelin beside its peers, in one run on one thread, and print the ratios as Markdown tables.

    python scripts/benchmark.py [SUITE ...] [--data FOLDER] [--only TEXT]

It needs the `bench` extra. With no suite named, it runs them all.
"""

import argparse
import compileall
import importlib
import os
import warnings
from pathlib import Path

SUITES = (
    "core", "family", "auto", "drift", "grid", "scaling", "text", "files", "tables", "pipes", "sequences", "mixing",
    "checks",
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--data", type=Path, help="public data sets, for the suites that use them")
    parser.add_argument("--only", default="", help="time only the cells whose name has this text")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite named {unknown.pop()}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    warnings.simplefilter("ignore")  # scikit-learn warns that one pass has not converged
    compileall.compile_dir(Path(__file__).parents[1] / "onlinelin", quiet=1)  # as pip has done for the peers
    from benchmarks.timing import Table

    for suite in arguments.suites or SUITES:
        importlib.import_module(f"benchmarks.{suite}").run(Table(suite, arguments.only, arguments.data))


if __name__ == "__main__":
    main()

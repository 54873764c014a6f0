"""Whole processes, from a file to a model. Here either side may use both cores."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.timing import Job, Table

SIZE = 500 * 10**6
SKLEARN = "from sklearn.linear_model import Perceptron; model = Perceptron(max_iter=1, tol=None, shuffle=False)"
VOWPAL_WABBIT = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"
OURS = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=sys.stderr))
from onlinelin.cli import main
main()
"""


def process(*arguments: Any) -> Job:
    return lambda: subprocess.run(
        [sys.executable, "-c", *map(str, arguments)], check=True, capture_output=True, text=True
    )


def train(path: Path, *options: str) -> Job:
    return process(OURS, "train", path, "--learner", "perceptron", "--model", path.with_name("model.npz"), *options)


def peak_megabytes(job: Job) -> float:
    """Run one of our commands, and return its peak resident memory."""
    return int(job().stderr.split()[-1]) / 1024


def repeated(path: Path, text: bytes, copies: int, header: bytes = b"") -> Path:
    with path.open("wb") as file:
        file.writelines([header, *[text] * copies])
    return path


def sparse_lines(per_row: int, width: int, form: str) -> tuple[bytes, bytes]:
    """About 25 MB of LIBSVM lines, and the same rows for Vowpal Wabbit."""
    X, y = data.csr(2_000_000 // per_row, width, per_row)
    pairs = [
        f"{j + 1}:{value:{form}}" if form else f"{j + 1}:1"
        for j, value in zip(X.indices.tolist(), X.data.tolist(), strict=True)
    ]
    rows = [" ".join(pairs[start:stop]) for start, stop in zip(X.indptr, X.indptr[1:], strict=False)]
    svm, vw = (
        "".join(f"{label}{bar} {row}\n" for label, row in zip(y, rows, strict=True)).encode() for bar in ("", " |f")
    )
    return svm, vw


def run(table: Table) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if table.wants("500 MB of LIBSVM") or table.wants("500 MB of Vowpal"):
            text_files(table, folder)
        small_file(table, folder)
        large_file(table, folder)
        if table.wants("memory"):
            svm, _ = sparse_lines(70, 50_000, ".7g")
            peaks = [
                peak_megabytes(train(repeated(folder / "long.svm", svm, times * SIZE // len(svm) + 1)))
                for times in (1, 10)
            ]
            print(f"\nPeak memory is {peaks[0]:.0f} MB on 500 MB of LIBSVM text, and {peaks[1]:.0f} MB on 5 GB.")


def small_file(table: Table, folder: Path) -> None:
    svm, _ = sparse_lines(15, 1000, "")
    path = repeated(folder / "small.svm", b"".join(svm.splitlines(keepends=True)[:1000]), 1)
    floor = {"`import numba`": process("import numba")}
    table.race("1,000 lines of LIBSVM", train(path), floor, at_least=7)
    table.race("1,000 lines of LIBSVM, to `Auto`", train(path, "--learner", "auto"), floor, at_least=7)


def large_file(table: Table, folder: Path) -> None:
    """Both sides read Vowpal Wabbit's format, but for the first cell."""
    if not table.wants("2 GB"):
        return
    lines = sparse_lines(70, 50_000, ".7g")
    copies = 4 * SIZE // len(lines[0]) + 1
    svm = repeated(folder / "rows.svm", lines[0], copies)
    vw = repeated(folder / "rows.vw", lines[1], copies)
    for name, path, learner, settings in (
        ("2 GB of LIBSVM", svm, "perceptron", "--sgd --loss_function hinge"),
        ("2 GB of Vowpal Wabbit's format", vw, "perceptron", "--sgd --loss_function hinge"),
        ("2 GB, to `FTRL`", vw, "ftrl", "--ftrl --loss_function logistic"),
        ("2 GB, to `Auto`", vw, "auto", "--loss_function logistic"),
    ):
        peer = process(VOWPAL_WABBIT, "-d", vw, *settings.split(), "--quiet", "-f", folder / "model.vw")
        table.race(name, train(path, "--learner", learner), {f"Vowpal Wabbit `{settings}`": peer}, at_least=2)
    svm.unlink()
    vw.unlink()


def text_files(table: Table, folder: Path) -> None:
    for shape, lines in {
        "70 real values a row": sparse_lines(70, 50_000, ".7g"),
        "15 ones a row": sparse_lines(15, 1000, ""),
    }.items():
        copies = SIZE // len(lines[0]) + 1
        svm, vw = (
            repeated(folder / name, text, copies) for name, text in zip(("rows.svm", "rows.vw"), lines, strict=True)
        )
        peer = process(
            VOWPAL_WABBIT, "-d", vw, "--sgd", "--loss_function", "hinge", "--quiet", "-f", folder / "model.vw"
        )
        loader = process(
            f"{SKLEARN}; import sys, sklearn.datasets as d; X, y = d.load_svmlight_file(sys.argv[1]); "
            "X.indices, X.indptr = X.indices.astype('i4'), X.indptr.astype('i4'); model.fit(X, y)",
            svm,
        )
        table.race(
            f"500 MB of LIBSVM, {shape}",
            train(svm),
            {"Vowpal Wabbit": peer, "scikit-learn": loader},
            at_least=2,
        )
        table.race(f"500 MB of Vowpal Wabbit's format, {shape}", train(vw), {"Vowpal Wabbit": peer})
        os.remove(svm), os.remove(vw)

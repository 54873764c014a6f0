"""Live pipes: how soon `predict -` answers a line in lockstep, and what a fast pipe costs beside a file."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import data
from benchmarks.timing import Table, duration

COMMAND = [sys.executable, "-m", "onlinelin"]
WIDTH = 20
N_LINES = 500
N_WARMING = 20
SIZE = 200 * 10**6


class Sample(NamedTuple):
    name: str
    header: bytes
    lines: list[bytes]


def samples() -> list[Sample]:
    """The same numbers in each format. Where a format has names, every fourth column is a category."""
    X, y = data.dense(N_LINES, WIDTH)
    svm, vw, csv, jsonl = [], [], [], []
    for x, label in zip(X.round(4).tolist(), y.tolist(), strict=True):
        cells = {f"x{j}": value if j % 4 else f"v{round(3 * value)}" for j, value in enumerate(x)}
        named = (f"{name}={cell}" if isinstance(cell, str) else f"{name}:{cell}" for name, cell in cells.items())
        svm.append(f"{label} {' '.join(f'{j}:{value}' for j, value in enumerate(x))}\n".encode())
        vw.append(f"{label} |f {' '.join(named)}\n".encode())
        csv.append(f"{','.join(map(str, cells.values()))},{label}\n".encode())
        jsonl.append(f"{json.dumps(cells | {'y': label})}\n".encode())
    header = f"{','.join(f'x{j}' for j in range(WIDTH))},y\n".encode()
    return [
        Sample("LIBSVM", b"", svm),
        Sample("Vowpal Wabbit's format", b"", vw),
        Sample("CSV", header, csv),
        Sample("JSON Lines", b"", jsonl),
    ]


def live_gzip() -> Callable[[bytes], bytes]:
    compressor = zlib.compressobj(wbits=31)
    return lambda line: compressor.compress(line) + compressor.flush(zlib.Z_SYNC_FLUSH)


def lockstep(sample: Sample, model: Path, pack: Callable[[bytes], bytes]) -> list[float]:
    """Return the seconds from writing each line to reading its answer."""
    times = []
    command = [*COMMAND, "predict", "-", "--model", str(model)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdin.write(pack(sample.header))
        for line in map(pack, sample.lines):
            start = time.perf_counter()
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline()
            times.append(time.perf_counter() - start)
        process.kill()
    return times[N_WARMING:]


def train(path: Path, model: Path, *, is_piped: bool = False) -> None:
    options = ["--learner", "perceptron", "--model", str(model)]
    if is_piped:
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            subprocess.run([*COMMAND, "train", "-", *options], stdin=cat.stdout, check=True, capture_output=True)
    else:
        subprocess.run([*COMMAND, "train", str(path), *options], check=True, capture_output=True)


def run(table: Table) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        model = Path(folder, "model.npz")
        if table.wants("lockstep"):
            print("\n| lockstep | median | 99th percentile |\n|---|--:|--:|")
            for sample in samples():
                path.write_bytes(sample.header + b"".join(sample.lines))
                train(path, model)
                for name, pack in ((sample.name, bytes), (f"{sample.name}, gzip", live_gzip())):
                    times = lockstep(sample, model, pack)
                    median = statistics.median(times)
                    tail = statistics.quantiles(times, n=100)[-1]
                    print(f"| {name} | {duration(median)} | {duration(tail)} |", flush=True)
        for sample in samples():
            name = f"a fast pipe, {sample.name}"
            if table.wants(name):
                text = b"".join(sample.lines)
                path.write_bytes(sample.header + text * (SIZE // len(text)))
                peers = {"the same file": lambda: train(path, model)}
                table.race(name, lambda: train(path, model, is_piped=True), peers)

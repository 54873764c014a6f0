"""One learner for each kind of state, through each interface, beside the fastest peer that does the same job.

A cell is the peer's time over ours, and the peer: s for scikit-learn, r for River, v for Vowpal Wabbit and
n for plain NumPy. Any linear model predicts alike, so all of them meet scikit-learn and River there.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from river import linear_model as river
from river import multiclass
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction import DictVectorizer

import onlinelin as ol
from benchmarks import data, family, files, peers, plain
from benchmarks.timing import Job, Table, best_times
from onlinelin.compat import river as for_river
from onlinelin.compat import sklearn as for_sklearn

WIDTHS = (16, 256)
INTERFACES = (
    "one row",
    "batch of 32",
    "large batch",
    "data frame",
    "dicts",
    "scikit-learn adapter",
    "River adapter",
    "command line",
)
Cell = tuple[Job, dict[str, Job]]


class Kind(NamedTuple):
    make: Callable[[int], Any]
    arguments: str
    """For `onlinelin train`."""
    sklearn: Any = None
    river: Any = None
    numpy: Any = None
    vowpal_wabbit: str | None = None
    classes: int = 2
    rows: int = 2**24
    """The large batch has at most this many rows, and at most 2²⁴ values."""


HINGE = "--sgd --loss_function hinge"
KINDS = {
    "plain": Kind(lambda _: ol.Perceptron(), "perceptron", peers.perceptron(), river.Perceptron, vowpal_wabbit=HINGE),
    "scaled": Kind(
        lambda _: ol.SGD(rate=0.01, l2=1e-4),
        "sgd -p rate=0.01 -p l2=1e-4",
        family.PAIRS["SGD, hinge, L2"][1],
        family.hinge,
        None,
        f"{HINGE} --l2 1e-4",
    ),
    "link": Kind(
        lambda width: ol.BalancedWinnow(n_features=width), "balanced-winnow", numpy=plain.Balanced, rows=2**18
    ),
    "averaged": Kind(
        lambda _: ol.Perceptron(average=True),
        "averaged-perceptron",
        peers.perceptron(average=True),
        river.Perceptron,
        None,
        HINGE,
    ),
    "diagonal": Kind(
        lambda _: ol.AROW(), "arow", numpy=plain.Diagonal, vowpal_wabbit="--adaptive --loss_function hinge", rows=2**17
    ),
    "full": Kind(lambda _: ol.AROW(covariance="full"), "arow -p covariance=full", numpy=plain.Full, rows=2**13),
    "kernel": Kind(
        lambda width: ol.KernelPerceptron(ol.kernels.RBF(1 / width)),
        "kernel-perceptron -p kernel=rbf",
        numpy=plain.Kernel,
        rows=2**13,
    ),
    "multiclass": Kind(
        lambda _: ol.OneVsRest(),
        "perceptron --one-vs-rest",
        peers.perceptron(),
        lambda: multiclass.OneVsRestClassifier(river.Perceptron()),
        None,
        f"{HINGE} --oaa 7",
        7,
        2**18,
    ),
}


class Inputs:
    def __init__(self, kind: Kind, width: int) -> None:
        self.X, y = data.dense(min(kind.rows, 2**24 // width), width, kind.classes)
        self.y = y + (kind.classes > 2)
        few = slice(2048)
        self.rows, self.dicts, self.labels = list(self.X[few]), data.dicts(self.X[few]), self.y[few].tolist()
        self.truths = self.labels if kind.classes > 2 else [label > 0 for label in self.labels]
        self.batches = [(self.X[start : start + 32], self.y[start : start + 32]) for start in range(0, 2048, 32)]
        self.frame = pd.DataFrame(self.X, columns=list(self.dicts[0]))
        self.classes = np.unique(self.y)

    def from_dicts(self, x: dict[str, float]) -> Any:
        return np.fromiter(x.values(), float, len(x))


def in_turn(make: Callable[[], Any], verb: str, calls: Any) -> Job:
    def job() -> None:
        method = getattr(make(), verb)
        for arguments in calls:
            method(*arguments)

    return job


def learning(kind: Kind, width: int, given: Inputs) -> Iterator[Cell]:
    model, X, y = kind.make(width), given.X, given.y

    def batch_peers(batches: Any) -> dict[str, Job]:
        if kind.sklearn is None:
            return {"n": in_turn(partial(kind.numpy, width), "learn_many", batches)}
        return {"s": in_turn(partial(clone, kind.sklearn), "partial_fit", [(*pair, given.classes) for pair in batches])}

    def dict_peers() -> dict[str, Job]:
        if kind.river:
            return {"r": peers.predict_then_learn(kind.river, given.dicts, given.truths)}
        return {
            "n": lambda: in_turn(
                partial(kind.numpy, width),
                "learn_one",
                zip(map(given.from_dicts, given.dicts), given.labels, strict=True),
            )()
        }

    pairs = list(zip(given.rows, given.labels, strict=True))
    yield (
        in_turn(model.fresh, "learn_one", pairs),
        dict_peers() if kind.river else {"n": in_turn(partial(kind.numpy, width), "learn_one", pairs)},
    )
    for batches in (given.batches, [(X, y)], [(given.frame, y)]):
        yield in_turn(model.fresh, "learn_many", batches), batch_peers(batches)
    vectorised = (
        {"s": lambda: kind.sklearn.fit(DictVectorizer(sparse=False).fit_transform(given.dicts), given.labels)}
        if kind.sklearn
        else {}
    )
    yield in_turn(model.fresh, "learn_many", [(given.dicts, given.labels)]), dict_peers() | vectorised
    yield (
        in_turn(partial(for_sklearn.Classifier, model), "partial_fit", [(X, y, given.classes)]),
        batch_peers([(X, y)]),
    )
    adapter = partial(for_river.Classifier, model)
    yield (
        (
            peers.predict_then_learn
            if kind.river
            else lambda make, *stream: in_turn(make, "learn_one", list(zip(*stream, strict=True)))
        )(adapter, given.dicts, given.truths),
        dict_peers(),
    )


def predicting(kind: Kind, width: int, given: Inputs) -> Iterator[Cell]:
    X, y, make = given.X, given.y, partial(kind.make, width)
    by_place, by_name, adapter = (
        make(),
        make(),
        for_sklearn.Classifier(make()).partial_fit(X, y, given.classes),
    )
    by_place.learn_many(X, y), by_name.learn_many(given.frame, y)
    for_dicts = for_river.Classifier(make())
    for_dicts.learn_many(given.frame, y)

    def each(function: Callable[[Any], Any], items: Any) -> Job:
        return lambda: list(map(function, items))

    if kind.numpy is plain.Kernel:
        peer = plain.Kernel(width)
        peer.learn_many(X, y)
        letter, on_array, on_frame = "n", peer.predict, lambda frame: peer.predict(frame.to_numpy())
        on_rows, on_dicts = (
            {"n": each(peer.predict, given.rows)},
            {"n": each(lambda x: peer.predict(given.from_dicts(x)), given.dicts)},
        )
        on_list = {"n": lambda: peer.predict(np.array(list(map(given.from_dicts, given.dicts))))}
    else:
        letter, on_array, on_frame = (
            "s",
            peers.perceptron().fit(X, y).predict,
            peers.perceptron().fit(given.frame, y).predict,
        )
        rival = (kind.river or river.Perceptron)()
        for x, label in zip(given.dicts, given.truths, strict=True):
            rival.learn_one(x, label)
        on_rows = on_dicts = {"r": each(rival.predict_one, given.dicts)}
        vectorizer = DictVectorizer(sparse=False).fit(given.dicts)
        on_list = on_dicts | {"s": lambda: on_array(vectorizer.transform(given.dicts))}
    yield each(by_place.predict_one, given.rows), on_rows
    for batches in ([rows for rows, _ in given.batches], [X]):
        yield each(by_place.predict_many, batches), {letter: each(on_array, batches)}
    yield each(by_name.predict_many, [given.frame]), {letter: each(on_frame, [given.frame])}
    yield each(by_name.predict_many, [given.dicts]), on_list
    yield each(adapter.predict, [X]), {letter: each(on_array, [X])}
    yield each(for_dicts.predict_one, given.dicts), on_dicts


def commands(kind: Kind, given: Inputs, folder: Path) -> Iterator[Cell]:
    """Learning and predicting as whole processes, on the large batch's rows as text."""
    svm, vw, model = (folder / name for name in ("rows.svm", "rows.vw", "model"))
    dump_svmlight_file(given.X[:2048].round(4), given.y[:2048], str(svm), zero_based=False)
    lines, copies = svm.read_bytes().splitlines(keepends=True), len(given.y) // 2048
    (
        files.repeated(svm, b"".join(lines), copies),
        files.repeated(vw, b"".join(line.replace(b" ", b" | ", 1) for line in lines), copies),
    )
    ours = files.process(files.OURS, "train", svm, "--learner", *kind.arguments.split(), "--model", model)
    vowpal_wabbit = partial(files.process, files.VOWPAL_WABBIT, "-d", vw, "--quiet")
    load = (
        f"import sys; sys.path[:] = {sys.path}; from benchmarks import plain; from sklearn.datasets "
        "import load_svmlight_file as load; X, y = load(sys.argv[1]); X = X.toarray()"
    )
    script = f"{load}; model = plain.{getattr(kind.numpy, '__name__', '')}(X.shape[1]); model.learn_many(X, y)"
    train = vowpal_wabbit(*(kind.vowpal_wabbit or HINGE).split(), "-f", folder / "peer")
    yield ours, {"v": train} if kind.vowpal_wabbit else {"n": files.process(script, svm)}
    ours(), train()
    predict = {"v": vowpal_wabbit("-t", "-i", folder / "peer", "-p", folder / "out")}
    kernel = (
        f"{load}; model = plain.Kernel(X.shape[1]); model.count = "
        f"{len(getattr(ol.load(model), 'support', ()))}; model.stored[:model.count] = 1; print(*model.predict(X))"
    )
    yield (
        files.process(files.OURS, "predict", svm, "--model", model),
        {"n": files.process(kernel, svm)} if kind.numpy is plain.Kernel else predict,
    )


def ratio(cell: Cell) -> str:
    ours, *theirs = best_times(cell[0], *cell[1].values(), seconds=0.25)
    fastest, letter = min(zip(theirs, cell[1], strict=True))
    text = f"{fastest / ours:.{1 if fastest < 9.95 * ours else 0}f} {letter}"
    return f"**{text}**" if fastest < 2 * ours else text


def run(table: Table) -> None:
    lines: dict[str, list[str]] = {"learning": [], "predicting": []}
    for name, kind in KINDS.items():
        for width in WIDTHS if table.wants(name) else ():
            given = Inputs(kind, width)
            with tempfile.TemporaryDirectory() as folder:
                processes = list(map(ratio, commands(kind, given, Path(folder))))
            for job, cells, process in zip(lines, (learning, predicting), processes, strict=True):
                lines[job].append(
                    f"| {name}, {width} | {' | '.join(map(ratio, cells(kind, width, given)))} | {process} |"
                )
    for job, rows in lines.items():
        print(f"\n| {job} | {' | '.join(INTERFACES)} |\n|---|{'--:|' * len(INTERFACES)}", *rows, sep="\n")

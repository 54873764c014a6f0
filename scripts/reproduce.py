"""Reproduce published results on public data sets, and print ours beside them as Markdown.

    python scripts/reproduce.py FOLDER [auto] [clicks] [budgets] [libol] [bounds] [digits] [graph] [text] [tagging]

docs/results.md lists the files that FOLDER must hold. It needs the `bench` extra.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import bounds
import onlinelin as ol
from onlinelin import io
from onlinelin.evaluation import metrics_for
from onlinelin.features import BagOfWords, Fourier, Pipeline, Standardizer

POWERS = [2.0**power for power in range(-4, 5)]
CONFIDENCES = [round(0.55 + 0.05 * step, 2) for step in range(9)]
FULL = {"covariance": "full"}

# Table 3 of the LIBOL 0.3.0 manual (Hoi, Wang and Zhao): the mistake rate and its deviation on svmguide3, and
# the rate on ijcnn1. Before those: our learner at LIBOL's starting values, and those that it searches.
LIBOL: dict[str, tuple[Callable[..., Any], dict[str, list[float]], float, float, float]] = {
    "Perceptron": (ol.Perceptron, {}, 0.332, 0.012, 0.106),
    "ROMMA": (ol.ROMMA, {}, 0.329, 0.019, 0.101),
    "aROMMA": (lambda: ol.ROMMA(aggressive=True), {}, 0.328, 0.018, 0.101),
    "ALMA": (
        lambda alpha=0.9, p=2, C=2**0.5: ol.ALMA(alpha, 1 / alpha, C, p),
        {"alpha": CONFIDENCES, "p": [2, 4, 6, 8, 10], "C": POWERS},
        0.230,
        0.006,
        0.071,
    ),
    "OGD": (lambda rate=1.0: ol.SGD(rate=rate, schedule="decaying"), {"rate": POWERS}, 0.237, 0.003, 0.095),
    "PA": (lambda: ol.PassiveAggressive("PA"), {}, 0.318, 0.013, 0.102),
    "PA-I": (ol.PassiveAggressive, {"C": POWERS}, 0.236, 0.002, 0.077),
    "PA-II": (lambda C=1.0: ol.PassiveAggressive("PA-II", C), {"C": POWERS}, 0.253, 0.007, 0.081),
    "SOP": (lambda: ol.SecondOrderPerceptron(**FULL), {}, 0.297, 0.012, 0.102),
    "CW": (lambda eta=0.7: ol.SCW("CW", eta=eta, **FULL), {"eta": CONFIDENCES}, 0.299, 0.011, 0.093),
    "AROW": (lambda r=1.0: ol.AROW(r, **FULL), {"r": POWERS}, 0.222, 0.004, 0.082),
    "SCW-I": (lambda **given: ol.SCW("SCW-I", **given, **FULL), {"C": POWERS, "eta": CONFIDENCES}, 0.206, 0.004, 0.060),
    "SCW-II": (
        lambda C=1.0, eta=0.9: ol.SCW("SCW-II", C, eta, **FULL),
        {"C": POWERS, "eta": CONFIDENCES},
        0.212,
        0.009,
        0.070,
    ),
}


def header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def shuffles(n: int, count: int, seed: int = 0) -> Iterator[Any]:
    rng = np.random.default_rng(seed)
    return (rng.permutation(n) for _ in range(count))


def libol(data: Path) -> None:
    """One pass with no intercept, over 20 orders. Parameters are tuned one at a time, on one other order."""
    small = io.read(data / "libsvm/svmguide3")
    parts = [io.read(data / f"libsvm/ijcnn1.{part}.bz2") for part in ("trn", "tst")]
    large = sparse.vstack([X for X, _ in parts]), np.concatenate([y for _, y in parts])

    def rates(make: Any, X: Any, y: Any, orders: Any) -> Any:
        model = make().fresh(fit_intercept=False)
        return np.array([model.fresh().learn_many(X[order], y[order]).mistakes.mean() for order in orders])

    def measured(make: Any, grids: dict[str, list[float]], X: Any, y: Any) -> Any:
        X, chosen, tuning = X.toarray(), {}, list(shuffles(len(y), 1, seed=1))
        for name, values in grids.items():
            errors = [rates(partial(make, **chosen | {name: value}), X, y, tuning)[0] for value in values]
            chosen[name] = values[np.argmin(errors)]
        return rates(partial(make, **chosen), X, y, shuffles(len(y), 20))

    header("learner", "svmguide3, published", "ours", "ijcnn1, published", "ours")
    for name, (make, grids, rate, deviation, large_rate) in LIBOL.items():
        first, second = measured(make, grids, *small), measured(make, grids, *large)
        row(
            name,
            f"{rate:.3f} ± {deviation:.3f}",
            f"{first.mean():.3f} ± {first.std():.3f}",
            f"{large_rate:.3f}",
            f"{second.mean():.3f}",
        )


def clicks(data: Path) -> None:
    import pandas as pd

    frame = pd.read_csv(data / "tables/talkingdata.csv.gz").sort_values("click_time", kind="stable")
    cut = len(frame) * 7 // 10
    columns = {"categorical": ["ip", "app", "device", "os", "channel"], "ignore": ["attributed_time", "click_time"]}
    small = {"learner": "ftrl", "param": "l1=0.1", "hash_bits": 20, "prune": True}
    header("options", "test AUC", "test log-loss", "model's size")
    with tempfile.TemporaryDirectory() as folder:
        for title, options in (
            ("none", {}),
            ("`--cross app,channel`", {"cross": "app,channel"}),
            ("`--learner ftrl -p l1=0.1 --hash-bits 20 --prune`", small),
            ("none, but with `click_time`", {"ignore": "attributed_time"}),
        ):
            path = Path(folder, "model.npz")
            figures = ol.train(frame[:cut], test=frame[cut:], model=path, **columns | options).test.overall()
            row(title, f"{figures['auc']:.3f}", f"{figures['log_loss']:.5f}", f"{path.stat().st_size / 1000:,.0f} kB")


def budgets(data: Path) -> None:
    """Errors in one shuffled pass, with an RBF kernel whose gamma is 1 over the sum of the features' variances."""
    sizes = (50, 150, 500)
    for name in ("banana.zip", "ijcnn1.trn.bz2"):
        X, y = io.read(data / "libsvm" / name)
        order = next(shuffles(len(y), 1))
        X = X.toarray()[order]
        y = y[order]
        kernel = ol.kernels.RBF(1 / X.var(axis=0).sum())
        unlimited = ol.KernelPerceptron(kernel)
        unlimited.learn_many(X, y)
        title = f"{name.partition('.')[0]}: unlimited, {unlimited.n_errors:,} errors"
        header(title, *(f"budget {size}" for size in sizes))
        for learner, make in {
            "random budget": lambda kernel, size: ol.KernelPerceptron(kernel, budget=size),
            "Forgetron": ol.Forgetron,
            "Projectron": lambda kernel, size: ol.Projectron(kernel, budget=size),
            "Projectron++": lambda kernel, size: ol.Projectron(kernel, aggressive=True, budget=size),
            "Fourier": lambda kernel, size: Pipeline(Fourier(kernel.gamma, size // 2), ol.Perceptron()),
        }.items():
            row(learner, *(f"{make(kernel, size).learn_many(X, y).errors.sum():,}" for size in sizes))


def theorems(data: Path) -> None:
    header("file", "epochs", "mistakes", "Novikoff's bound", "hinge bound")
    for name, epochs in (
        ("libsvm/agaricus.txt.train", 30),
        ("csv/sonar.csv", 1),
        ("libsvm/a1a", 1),
        ("libsvm/w1a", 1),
        ("libsvm/ijcnn1.trn.bz2", 1),
        ("vw/rcv1_small.dat", 5),
    ):
        report = bounds.check(ol.Perceptron(), *io.read(data / name), epochs)
        cells = (
            f"{r.bound:,.0f} ({r.verdict})" if r.bound else r.verdict for r in (report["novikoff"], report["hinge"])
        )
        row(Path(name).name, epochs, f"{report['hinge'].observed:,}", *cells)


def digits(data: Path) -> None:
    X, y = io.read(data / "digits/mnist_5k.csv.gz")
    X, (train, test) = X.matrix / 255, np.split(next(shuffles(len(y), 1)), [4000])
    model = ol.OneVsRest(ol.KernelPerceptron(ol.kernels.Polynomial(4), fit_intercept=False))
    model.learn_many(X[train], y[train], epochs=3)
    print(f"\nMNIST, 4,000 to train: {(model.predict_many(X[test]) != y[test]).mean():.1%} test error")


def graph(data: Path) -> None:
    edges, labels = (np.loadtxt(data / f"graph/cora_{name}.txt", dtype=int) for name in ("edgelist", "labels"))
    vertices, classes = labels[next(shuffles(len(labels), 1))].T
    learner = ol.OneVsRest(ol.KernelPerceptron(ol.kernels.Graph(edges), fit_intercept=False), classes=range(7))
    header("Cora class", "mistakes", "cut-size bound", "verdict")
    for label, result in enumerate(
        bounds.check(learner, vertices[:, None], classes, 20, theorems="graph-cut").values()
    ):
        row(label, result.observed, f"{result.bound:,.0f}", result.verdict)


def text(data: Path) -> None:
    parts = [io.read(data / f"text/{name}_labelled.txt", text=1) for name in ("amazon_cells", "imdb", "yelp")]
    X, y, accuracies = (
        np.concatenate([X.texts for X, _ in parts], dtype=object),
        np.concatenate([y for _, y in parts]),
        [],
    )
    for test, train in (np.split(order, [len(y) // 5]) for order in shuffles(len(y), 10)):
        model = Pipeline(BagOfWords(), ol.AROW())
        model.learn_many(X[train], y[train])
        accuracies.append((model.predict_many(X[test]) == y[test]).mean())
    print(f"\nSentiment, a fifth held out, ten shuffles: {np.mean(accuracies):.1%} accuracy")
    trace = Pipeline(Standardizer(), ol.Perceptron()).learn_many(*io.read(data / "csv/phishing.csv.gz"))
    print(f"Phishing, standardised Perceptron: {(~trace.errors).sum():,} of {len(trace):,} right; River gets 1,073")
    examples = io.concatenate(list(io.batches(data / "vw/0002.dat")))
    print(
        f"0002.dat: {len(examples):,} examples, label sum {examples.y.sum():.4f}; Vowpal Wabbit has 1,000 and 526.5175"
    )


def auto(data: Path) -> None:
    from accuracy.report import accuracy

    accuracy(data)


def tagging(data: Path) -> None:
    from benchmarks.sequences import chunking, crfsuite_tags

    def french(part: str) -> Any:
        return io.read(data / f"conll/fr_gsd-ud-{part}.conllu")

    default = [io.read(data / f"conll/conll2000.{part}.txt.gz") for part in ("train", "test")]
    tasks = (
        ("CoNLL-2000 chunk F1, 19 features", chunking(data, "train"), chunking(data, "test"), "chunk_f1"),
        ("CoNLL-2000 chunk F1, default template", *default, "chunk_f1"),
        ("French POS accuracy, default template", french("dev"), french("test"), "accuracy"),
    )
    header("task, ten epochs", "ours", "CRFsuite's averaged Perceptron")
    for name, train, (X, y), figure in tasks:
        model, scores = ol.StructuredPerceptron(), []
        model.learn_many(*train, epochs=10)
        for guesses in (model.predict_many(X), crfsuite_tags(*train, X)):
            metrics = metrics_for(model)
            metrics.update(y, guesses)
            scores.append(f"{100 * metrics.overall()[figure]:.2f}")
        row(name, *scores)


if __name__ == "__main__":
    jobs = {
        "auto": auto,
        "clicks": clicks,
        "budgets": budgets,
        "libol": libol,
        "bounds": theorems,
        "digits": digits,
        "graph": graph,
        "text": text,
        "tagging": tagging,
    }
    if not sys.argv[1:] or set(sys.argv[2:]) - set(jobs):
        sys.exit(__doc__)
    for job in sys.argv[2:] or jobs:
        jobs[job](Path(sys.argv[1]))

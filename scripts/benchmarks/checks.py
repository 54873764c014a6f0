"""The solvers behind `bounds`."""

import numpy as np
from sklearn.svm import LinearSVC

import bounds
import onlinelin as ol
from benchmarks import data
from benchmarks.timing import Table, best_times, duration


def run(table: Table) -> None:
    (X, y), peer = bounds.streams.separable(10**6, 50, margin=0.02), LinearSVC(C=1e4, fit_intercept=False)
    table.race(
        "`margin`, 10⁶ × 50",
        lambda: bounds.margin(X, y, False),
        {"`LinearSVC(C=1e4)`": lambda: peer.fit(X, y)},
        at_least=2,
    )
    w = peer.coef_[0]
    print(
        f"\nThe margin found is {bounds.margin(X, y, False).gamma:.6f}, and LinearSVC's is "
        f"{(y * (X @ w)).min() / np.linalg.norm(w):.6f}."
    )
    streams = {"20,000 sparse rows of 47,000 features": data.csr(20_000, 47_000, 75)}
    streams |= {"ijcnn1": ol.io.read(table.data / "libsvm/ijcnn1.trn.bz2")} if table.data else {}
    for name, stream in streams.items():
        (seconds,) = best_times(lambda stream=stream: bounds.check(ol.Perceptron(), *stream), at_least=2)
        print(f"`check` of the Perceptron's theorems, with the audit, takes {duration(seconds)} on {name}.")

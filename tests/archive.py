"""Saved models that every later version must open. `python -m tests.archive` adds those that are missing."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

import onlinelin as ol
from onlinelin.features import BagOfWords, Crosses, Fourier, Hasher, Pipeline, Standardizer, Table
from onlinelin.model.archive import VERSION
from tests.zoo import WIDTH, ZOO, as_dicts

FOLDER = Path(__file__).parent / "saved"
# Arithmetic rather than random numbers, whose streams NumPy may change.
ROWS = np.round(np.sin(np.arange(40 * WIDTH) ** 2.0), 3).reshape(40, WIDTH)
SIGNS = np.where(ROWS[:, 0] + ROWS[:, 1] > 0.1, 1, -1)
WORDS = [[f"w{round(3 * value)}" for value in row] for row in ROWS]
RAW = [
    {"size": row[0], "kind": words[1], "note": " ".join(words[2:5]), "day": f"2024-05-{t % 28 + 1:02}"}
    for t, (row, words) in enumerate(zip(ROWS.tolist(), WORDS, strict=True))
]


def zoo_entry(model):
    has_three = model.task == "multiclass"
    return model, ROWS, np.where(SIGNS > 0, 0, 1 + (ROWS[:, 2] > 0)) if has_three else SIGNS


MODELS = {name: zoo_entry(specimen.model) for name, specimen in ZOO.items()} | {
    "named-averaged": (ol.Perceptron(average=True), as_dicts(ROWS), np.where(SIGNS > 0, "spam", "ham")),
    "budget": (ol.KernelPerceptron(budget=5, seed=3), ROWS, SIGNS),
    "postings": (
        ol.KernelPerceptron(),
        sparse.hstack([sparse.csr_array((40, 2000)), sparse.csr_array(ROWS)], "csr"),
        SIGNS,
    ),
    "graph": (ol.KernelPerceptron(ol.kernels.Graph([(i, i + 1) for i in range(39)])), np.arange(40)[:, None], SIGNS),
    "hashed-text": (Pipeline([BagOfWords(2), Hasher(8)], ol.Perceptron()), list(map(" ".join, WORDS)), SIGNS),
    "standardised": (Pipeline(Standardizer(), ol.Perceptron()), as_dicts(ROWS), SIGNS),
    "auto": (ol.Auto(), RAW, np.where(SIGNS > 0, "up", np.where(ROWS[:, 2] > 0, "left", "right"))),
    "table-auto": (Pipeline(Table(text=["note"]), ol.Auto()), RAW, SIGNS),
    "auto-regressor": (ol.AutoRegressor(), ROWS, ROWS[:, 0] * ROWS[:, 1]),
    "committee": (ol.Committee([ol.FTRL(), ol.Kalman()]), ROWS, SIGNS),
    "crossed-perceptron": (Pipeline([Table(), Crosses([("kind", "size")], 6)], ol.Perceptron()), RAW, SIGNS),
    "fourier": (Pipeline(Fourier(0.2, 8), ol.Perceptron()), ROWS, SIGNS),
    "structured": (
        ol.StructuredPerceptron(),
        [[[word] for word in row] for row in WORDS],
        [[word[-1] for word in row] for row in WORDS],
    ),
}


def outcome(model, name):
    """What a model that has learnt the first 25 rows does with the rest."""
    _, X, y = MODELS[name]
    scores = model.learn_many(X[25:], y[25:]).scores
    return [*scores[-4:].tolist(), model.n_seen, model.n_errors, model.n_mistakes, model.n_updates]


if __name__ == "__main__":
    folder = FOLDER / f"format-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / "expected.json"
    expected = json.loads(listing.read_text()) if listing.exists() else {}
    for name in MODELS.keys() - expected.keys():
        model, X, y = MODELS[name]
        model = model.fresh()
        model.learn_many(X[:25], y[:25])
        model.save(folder / f"{name}.npz")
        expected[name] = outcome(model, name)
    listing.write_text(
        "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(expected[name])}" for name in sorted(expected)) + "\n}\n"
    )

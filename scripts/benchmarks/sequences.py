"""The structured Perceptron beside CRFsuite's, on CoNLL-2000 chunking from the same Python lists."""

import gzip
import multiprocessing
import tempfile
from pathlib import Path
from typing import Any

import pycrfsuite

import onlinelin as ol
from benchmarks.timing import Table, peak_megabytes

# (column, first offset, length): words and POS tags within two tokens, and their bigrams and trigrams.
TEMPLATE = [(column, start, 1) for column in (0, 1) for start in range(-2, 3)] + [(0, -1, 2), (0, 0, 2)]
TEMPLATE += [(1, start, size) for size in (2, 3) for start in range(-2, 4 - size)]


def chunking(data: Path, part: str) -> tuple[list[Any], list[Any]]:
    X, y = [], []
    for paragraph in (
        gzip.decompress((data / f"conll/conll2000.{part}.txt.gz").read_bytes()).decode().strip().split("\n\n")
    ):
        *columns, tags = zip(*map(str.split, paragraph.splitlines()), strict=True)
        padded = [["<s>"] * 2 + list(column) + ["</s>"] * 2 for column in columns]
        X.append(
            [[f"{c},{a},{n}=" + "|".join(padded[c][t + 2 + a :][:n]) for c, a, n in TEMPLATE] for t in range(len(tags))]
        )
        y.append(list(tags))
    return X, y


def ours(X: Any, y: Any) -> ol.StructuredPerceptron:
    model = ol.StructuredPerceptron()
    model.learn_many(X, y, epochs=10, trace=False)
    return model


def crfsuite(X: Any, y: Any) -> pycrfsuite.Tagger:
    trainer, tagger = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False), pycrfsuite.Tagger()
    for sentence, tags in zip(X, y, strict=True):
        trainer.append(sentence, tags)
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)
    return tagger


def crfsuite_tags(X: Any, y: Any, unseen: Any) -> list[Any]:
    return list(map(crfsuite(X, y).tag, unseen))


def added_memory(train: Any, data: Path) -> float:
    X, y = chunking(data, "train")
    train(X[:9], y[:9])
    before = peak_megabytes()
    train(X, y)
    return peak_megabytes() - before


def run(table: Table) -> None:
    if table.data is None:
        print("\nThis suite needs --data.")
        return
    (X, y), (unseen, _) = chunking(table.data, "train"), chunking(table.data, "test")
    table.race("train, ten epochs", lambda: ours(X, y), {"CRFsuite": lambda: crfsuite(X, y)}, at_least=2)
    model, tagger = ours(X, y), crfsuite(X, y)
    rivals = {"CRFsuite": lambda: list(map(tagger.tag, unseen))}
    table.race("tag the test set", lambda: model.predict_many(unseen), rivals)
    table.race("tag it a sentence at a time", lambda: list(map(model.predict_one, unseen)), rivals)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        own, theirs = (pool.apply(added_memory, (train, table.data)) for train in (ours, crfsuite))
    print(f"\nTraining adds {own:.0f} MB to the process's peak, and CRFsuite's adds {theirs:.0f} MB.")

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.features import BagOfWords, Hasher, Pipeline, Standardizer
from tests.zoo import LAYOUTS, as_dicts, stream

pytestmark = pytest.mark.xdist_group("features")
QUICK = settings(max_examples=150, deadline=None, derandomize=True)


@QUICK
@given(st.text("ab É_1ß,.\n語😀\x00", max_size=40), st.integers(1, 8))
def test_a_bag_counts_words_and_their_runs(text, ngrams):
    words = re.findall(r"\w+", text.lower())
    runs = (" ".join(words[i : i + n]) for n in range(1, ngrams + 1) for i in range(len(words) - n + 1))
    assert BagOfWords(ngrams).transform_one(text) == Counter(runs)


def test_a_bag_keeps_combining_marks_and_takes_long_texts():
    assert BagOfWords(lowercase=False).transform_one("हिन्दी, Cafe\u0301") == {"हिन्दी": 1, "Cafe\u0301": 1}
    assert BagOfWords().transform_one("go " * 50_000) == {"go": 50_000}
    with pytest.raises(ol.InputError, match=r"row 1.*None"):
        BagOfWords().transform_many(["fine", None])


def column_of(name, bits):
    code = name if isinstance(name, int) else 0xCBF29CE484222325
    for byte in b"" if isinstance(name, int) else name.encode():
        code = (code ^ byte) * 0x100000001B3 % 2**64
    code = (code + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        code = (code ^ code >> shift) * factor % 2**64
    return code % 2**bits


@QUICK
@given(
    st.lists(st.dictionaries(st.text("abé", max_size=3) | st.integers(0, 2**40), st.integers(1, 9)), max_size=4),
    st.integers(1, 6),
)
def test_hashing_is_the_documented_function_and_collisions_add(rows, bits):
    expected = np.zeros((len(rows), 2**bits))
    for i, row in enumerate(rows):
        for name, value in row.items():
            expected[i, column_of(name, bits)] += value
    assert_array_equal(Hasher(bits).transform_many(rows).toarray(), expected)


def test_every_layout_hashes_alike():
    (X, _), hasher = stream(), Hasher(3)
    by_number, by_name = (
        hasher.transform_many(rows).toarray() for rows in ([dict(enumerate(x)) for x in X], as_dicts(X))
    )
    for layout, expected in (("dense", by_number), ("csr", by_number), ("frame", by_name)):
        assert_allclose(hasher.transform_many(LAYOUTS[layout](X)).toarray(), expected)
    with pytest.raises(ol.InputError, match=r"row 0.*name 1\.5"):
        hasher.transform_many([{1.5: 1}])


@pytest.mark.parametrize("layout", ["dense", "csr", "frame"])
def test_standardising_uses_the_rows_so_far(layout):
    X, y = stream()
    X = X * np.logspace(-3, 6, X.shape[1]) + 5 * (layout != "csr")
    scaled = [np.divide(x - X[: t + 1].mean(axis=0), X[: t + 1].std(axis=0) + 1e-300) for t, x in enumerate(X)]
    trace = Pipeline(Standardizer(), ol.Perceptron()).learn_many(LAYOUTS[layout](X), y)
    assert_allclose(trace.scores, ol.Perceptron().learn_many(scaled, y).scores, atol=1e-7)


def test_categories_are_not_standardised():
    model = Pipeline(Standardizer(), ol.Perceptron())
    model.learn_many([{"size": 1, "colour=red": 1}], [1])
    assert model.features[0].transform_one({"size": 3, "colour=red": 1, "new": 4}) == {
        "size": 1,
        "colour=red": 1,
        "new": 0,
    }


def texts(X):
    return [" ".join(f"w{j}" for j in np.flatnonzero(x > 0)) for x in X]


@pytest.mark.parametrize(
    ("features", "layout"),
    [
        (BagOfWords(2), texts),
        ([BagOfWords(2), Hasher(5)], texts),
        (Standardizer(), np.array),
        (Standardizer(), as_dicts),
        (Standardizer(), sparse.csr_array),
        ([Standardizer(), Hasher(4)], as_dicts),
    ],
)
def test_one_at_a_time_gives_the_model_of_a_batch_and_is_saved_whole(features, layout, tmp_path):
    X, y = stream()
    X, batch = layout(X), Pipeline(features, ol.PassiveAggressive()).fresh()
    single, trace = batch.fresh(), batch.learn_many(X, y, epochs=2)
    for t, guess in enumerate(trace.guesses):
        x = X[[t % len(y)]] if sparse.issparse(X) else X[t % len(y)]
        assert single.predict_one(x) == single.learn_one(x, y[t % len(y)]) == guess
        if t == 60:
            single.save(tmp_path / "model")
            single = ol.load(tmp_path / "model")
    assert_array_equal(single.weights, batch.weights)
    assert_array_equal(single.score_many(X), batch.score_many(X))


def test_a_refused_call_leaves_the_statistics_too():
    model = Pipeline(Standardizer(), ol.Perceptron())
    model.learn_many([{"a": 1}, {"a": 2}], [0, 1])
    before = pickle.dumps(model)
    for x, label in (({"a": 5}, 2), ({"b": 5}, 2), ({"a": np.nan}, 1)):
        with pytest.raises(ol.InputError):
            model.learn_one(x, label)
        with pytest.raises(ol.InputError):
            model.learn_many([x], [label])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("steps", [[BagOfWords(3)], [BagOfWords(2, lowercase=False), Hasher(5)]], ids=repr)
def test_a_batch_of_texts_is_learnt_as_one_text_at_a_time(steps, monkeypatch):
    monkeypatch.setattr("onlinelin.features.words._FIRST_NAMES", 8)
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("aAbİΣ\u0de5\U00020000  ,\0"), rng.integers(12))) for _ in range(200)]
    y = rng.integers(2, size=200)
    batch, single = (Pipeline(steps, ol.PassiveAggressive()) for _ in range(2))
    batch.learn_many(texts, y)
    for text, label in zip(texts, y, strict=True):
        single.learn_one(text, label)
    assert batch.feature_names == single.feature_names
    assert batch.weights.tolist() == single.weights.tolist()
    assert batch.score_many(["new", *texts]).tolist() == list(map(single.score_one, ["new", *texts]))
    assert batch.predict_many([","] * 40).shape == (40,)

"""What `Table` makes of cells, in Python."""

import datetime
import enum
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.features import Hasher, Pipeline, Standardizer, Table
from onlinelin.features.table import encoder
from tests.zoo import GAUSSIAN, stream

pytestmark = pytest.mark.xdist_group("features")
FRIDAY_MORNING = {"c=hour 9": 1, "c=weekday Fri": 1, "c=month May": 1}
FRIDAY = {"c=hour 0": 1, "c=weekday Fri": 1, "c=month May": 1}
OSLO = datetime.timezone(datetime.timedelta(hours=2))


class Colour(enum.Enum):
    RED = 1


def trained(X, table=None, learner=None):
    model = Pipeline(table or Table(), learner or ol.Perceptron())
    model.learn_many(X, np.arange(len(X)) % 2)
    return model


def shops(n=40):
    return pd.DataFrame({"amount": np.arange(n) % 7 + 0.5, "city": np.resize(["Oslo", "Graz", "Lund"], n)})


@pytest.mark.parametrize(
    ("parameters", "values", "features"),
    [
        ({}, [2.5, np.float32(2.5), Decimal("2.5"), datetime.timedelta(seconds=2.5)], {"c": 2.5}),
        ({}, [0, 0.0], {"c": 0}),
        ({}, [None, np.nan, pd.NA, pd.NaT, "", "  "], {}),
        ({}, [True, np.True_, "TRUE", "true"], {"c=true": 1}),
        ({}, ["Köln", " Ko\u0308ln "], {"c=Köln": 1}),
        ({}, [Colour.RED], {"c=RED": 1}),
        ({}, ["1.0"], {"c=1.0": 1}),
        ({}, ["NA"], {"c=NA": 1}),
        ({}, ["1/2/2024"], {"c=1/2/2024": 1}),
        ({}, ["To be or not"], {"c=To be or not": 1, "c=to": 1, "c=be": 1, "c=or": 1, "c=not": 1}),
        ({}, [datetime.date(2024, 5, 17), "2024-05-17", "17.05.2024", "2024/5/17", "17 May 2024"], FRIDAY),
        (
            {},
            [
                datetime.datetime(2024, 5, 17, 9, 30),
                datetime.datetime(2024, 5, 17, 11, 30, tzinfo=OSLO),
                np.datetime64("2024-05-17T09:30:00.000000001"),
                "2024-05-17T09:30:00.25",
                "2024-05-17 9:30",
                "2024-05-16T23:30:00-10:00",
                "May 17, 2024 9:30 AM",
            ],
            FRIDAY_MORNING,
        ),
        ({}, ["1969-05-16 09:59"], FRIDAY_MORNING),
        ({}, [datetime.time(9, 5), "09:05:00"], {"c=hour 9": 1}),
        ({"day_first": False}, ["5/17/24", "05-17-2024"], FRIDAY),
        ({"categorical": "c"}, [22, 22.0, "22", "22.0", np.int8(22), Decimal("22.00")], {"c=22": 1}),
        ({"categorical": "c"}, [2**62 + 1], {f"c={2**62 + 1}": 1}),
        ({"categorical": "c"}, ["022"], {"c=022": 1}),
        ({"categorical": "c"}, ["2024-05-17", datetime.date(2024, 5, 17)], {"c=2024-05-17": 1}),
        ({"verbatim": "c"}, ["22.0", 22.0], {"c=22.0": 1}),
        ({"numeric": "c"}, ["-1234.5", "−1,234.5", "(1 234.5)", "1234.5-", "-１２３４.５"], {"c": -1234.5}),
        ({"numeric": "c"}, ["NA", "n/a", "?", "null", "#DIV/0!"], {}),
        ({"numeric": "c", "decimal": ","}, ["1.234,5", "1\u00a0234,5"], {"c": 1234.5}),
        ({"units": {"c": "$"}}, ["-$3.50", "($3.50)", -3.5], {"c": -3.5}),
        ({"missing": [-9, "none"]}, [-9, -9.0, "-9", "none"], {}),
        ({"text": "c", "ngrams": 2}, ["Go, go!"], {"c=go": 1, "c=go go": 1}),
        ({"ignore": "c"}, [1, "a", [1]], {}),
    ],
)
def test_a_cell_means_the_same_in_a_dict_and_in_a_frame(parameters, values, features):
    for value in values:
        assert Table(**parameters).transform_one({"c": value}) == features
        assert list(Table(**parameters).transform_many(pd.DataFrame({"c": [value] * 2}))) == [features] * 2


def test_the_learner_gets_what_one_hot_coding_by_hand_gives():
    rng = np.random.default_rng(0)
    sizes = np.where(rng.random(500) < 0.1, np.nan, rng.normal(size=500))
    codes = rng.integers(30, size=500)
    moments = pd.to_datetime(rng.integers(-(10**9), 2 * 10**9, 500), unit="s")
    y = rng.integers(2, size=500)
    parts = (np.eye(30)[codes], np.eye(24)[moments.hour], np.eye(7)[moments.day_of_week], np.eye(12)[moments.month - 1])
    by_hand = ol.PassiveAggressive().learn_many(np.column_stack([np.nan_to_num(sizes), *parts]), y)
    frame = pd.DataFrame({"size": sizes, "code": pd.Categorical(codes), "at": moments})
    assert_allclose(Pipeline(Table(), ol.PassiveAggressive()).learn_many(frame, y).scores, by_hand.scores, atol=1e-12)


def test_a_column_keeps_the_kind_that_it_first_had():
    model = trained(pd.DataFrame({"shop": pd.Categorical([22, 7]), "ticket": ["A/5", "B"], "size": [1.5, 2]}))
    model = pickle.loads(pickle.dumps(model))
    row = {"shop": 22.0, "ticket": 1138, "size": "3.5"}
    assert model.transform_many([row]) == [{"shop=22": 1, "ticket=1138": 1, "size": 3.5}]
    with pytest.raises(ol.InputError, match=r"row 1: column 'size' has numbers, but 'big'.*categorical='size'"):
        model.predict_many(pd.DataFrame([row, row | {"size": "big"}]))


def test_a_polars_date_and_category_are_not_numbers():
    frame = pl.DataFrame({"c": [datetime.date(2024, 5, 17)], "kind": pl.Series(["a"], dtype=pl.Categorical)})
    assert list(Table().transform_many(frame)) == [FRIDAY | {"kind=a": 1}]


@pytest.mark.parametrize(
    "columns",
    [
        {"c": [None, "NA", "", "2024-05-17", "NA"]},
        {"c": ["?", None, 2.5, "?", 3]},
        {"c": ["b=c", "b", "b"], "c=b": ["c", "c", "d"]},
        {"c": ["b", "b", "d"], "c=b": [5.0, 6.0, 7.0]},
        {"c": ["b", "b", "d"], "c=x": ["p", "q", "p"]},
        {"late": [np.nan, 1.0, 2.0], "early": [3.0, 4.0, np.nan]},
    ],
)
def test_awkward_frames_give_the_model_of_their_dicts(columns):
    frame = pd.DataFrame(columns)
    rows = frame.to_dict("records")
    batch, single = trained(frame), Pipeline(Table(), ol.Perceptron())
    for t, row in enumerate(rows):
        single.learn_one(row, t % 2)
    assert batch.feature_names == single.feature_names
    assert_array_equal(batch.weights, single.weights)


def test_text_that_hides_under_an_arrow_null_is_missing():
    texts = pa.array(["ab", "cd"])
    hidden = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\x01"), *texts.buffers()[1:]])
    assert list(Table().transform_many(pa.table({"c": hidden}))) == [{"c=ab": 1}, {}]


@pytest.mark.parametrize("layout", [lambda frame: frame, lambda frame: frame.to_dict("records")])
def test_rows_of_another_table_are_refused_by_their_columns(layout):
    model = trained(layout(shops()))
    with pytest.raises(ol.InputError, match=r"lacks the column 'city'.*'city_Graz'"):
        model.predict_many(pd.get_dummies(shops()))
    with pytest.raises(ol.InputError, match="has 'price', and none of the model's columns 'amount' and 'city'"):
        model.predict_one({"price": 1.0})
    with pytest.raises(ol.InputError, match="has 'Amount', where the model has the column 'amount'"):
        model.predict_one({"Amount": 1.0, "city": "Oslo"})
    with pytest.raises(ol.InputError, match="cannot take rows by position"):
        model.predict_one([1.0, "Oslo"])
    expected = model.score_many(shops())
    assert_array_equal(model.score_many(pd.get_dummies(shops(), prefix_sep="=")), expected)
    assert model.score_one({"amount": 0.5, "city=Oslo": 1}) == expected[0]


@pytest.mark.parametrize("steps", [[], [Hasher(3)]])
def test_a_column_that_the_model_has_not_counts_for_nothing(steps):
    model = Pipeline([Table(), *steps], ol.PassiveAggressive(kernel=GAUSSIAN))
    model.learn_many(shops(), np.arange(40) % 2)
    wider = shops().assign(label="yes", tags=[["a"]] * 40)
    assert_array_equal(model.score_many(wider), model.score_many(shops()))
    assert_allclose(model.score_many(wider.to_dict("records")), model.score_many(shops()))


@pytest.mark.parametrize("steps", [[], [Hasher(3)], [Standardizer(), Hasher(3)]])
def test_a_new_category_is_the_same_in_a_frame_and_a_dict(steps):
    model = Pipeline([Table(), *steps], ol.PassiveAggressive(kernel=GAUSSIAN))
    model.learn_many(shops(), np.arange(40) % 2)
    before = pickle.dumps(model)
    new = shops(4).assign(city=["Rome", "Oslo", "Bern", "Rome"])
    for _ in range(2):
        assert_allclose(model.score_many(new), [model.score_one(row) for row in new.to_dict("records")])
    assert pickle.dumps(model) == before


def test_a_refused_frame_leaves_no_trace():
    model, clean = trained(shops()), trained(shops())
    more = shops(2).assign(city=["Rome", "Bern"], extra="x")
    with pytest.raises(ol.InputError):
        model.learn_many(more.assign(amount=[1, np.inf]), [0, 1])
    assert pickle.dumps(model) == pickle.dumps(clean)
    for own in (model, clean):
        own.learn_many(more[::-1], [0, 1])
    assert pickle.dumps(model) == pickle.dumps(clean)


@pytest.mark.parametrize("value", [1.0, True])
def test_a_bag_of_words_is_no_table(value):
    bags = [{f"w{t}": value, f"w{t // 2}": value, "the": value} for t in range(3000)]
    model = trained(bags)
    assert model.predict_one({"unheard": value}) in (0, 1)
    if value is not True:
        assert_array_equal(model.weights, bare(bags).weights)
        assert len(model.features[0].kinds) == 1000


def bare(X):
    model = ol.Perceptron()
    model.learn_many(X, np.arange(X.shape[0] if hasattr(X, "shape") else len(X)) % 2)
    return model


def test_numbers_pass_through_uncopied_and_a_frame_of_them_is_dense():
    X, _ = stream()
    matrix = sparse.csr_array(X)
    named = ol.NamedRows(matrix, list("abcdefghi"))
    for rows in (X, matrix, named):
        assert Table().transform_many(rows) is rows
    assert np.shares_memory(Table().transform_many(pd.DataFrame(X, copy=False)).matrix, X)
    assert_array_equal(trained(X.tolist()).weights, bare(X).weights)


def test_a_nan_in_an_array_is_a_missing_cell():
    X, y = stream()
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X + 5)
    present = [{j: value for j, value in enumerate(x) if value == value} for x in X]
    expected = Pipeline(Standardizer(), ol.Perceptron()).learn_many(present, y).scores
    model = Pipeline([Table(), Standardizer()], ol.Perceptron())
    assert_allclose(model.fresh().learn_many(X, y).scores, expected, atol=1e-9)
    for x, label, score in zip(X, y, expected, strict=True):
        assert model.score_one([None if value != value else value for value in x]) == pytest.approx(score)
        model.learn_one(x, label)
    with pytest.raises(ol.InputError, match="has 9 features"):
        model.predict_one([np.nan, 1.0])


def test_lists_of_mixed_cells_are_named_by_position():
    model = trained([[1.5, "red", 7], [None, "blue", 8]], Table(categorical=[2]))
    assert model.feature_names == [0, "1=red", "2=7", "1=blue", "2=8"]
    assert model.score_one((1.5, "red", 7)) == model.score_many(np.array([[1.5, "red", 7]], object))[0]
    with pytest.raises(ol.InputError, match="has 3 columns, but these rows have 2"):
        model.predict_one([1.5, "red"])
    with pytest.raises(ol.InputError, match=r"column 1 has numbers.*categorical=1"):
        trained([[1.5, 2]]).learn_one([1.5, "red"], 0)


def test_hashing_keeps_no_names(monkeypatch):
    monkeypatch.setattr(encoder, "_MOST_UNHELD", 50)
    frame = pd.DataFrame({"user": [f"user{t // 2}" for t in range(1000)]})
    y = np.arange(1000) // 2 % 2
    model, by_hand = Pipeline([Table(), Hasher(6)], ol.Perceptron()), Pipeline(Hasher(6), ol.Perceptron())
    for start in range(0, 1000, 25):
        model.learn_many(frame[start : start + 25], y[start : start + 25])
    by_hand.learn_many([{f"user={user}": 1} for user in frame.user], y)
    assert_array_equal(model.weights, by_hand.weights)
    assert len(model.features[0]._encoder.vocabulary) < 100
    assert b"user49" not in pickle.dumps(model)


@pytest.mark.parametrize(
    "X",
    [
        [{"a": "red"}],
        [{"a": None}],
        [{"a": np.nan}],
        [{"a": datetime.date(2024, 1, 1)}],
        np.array([[np.nan]]),
        pd.DataFrame({"a": ["red"]}),
        pd.DataFrame({"a": pd.Categorical([1])}),
        pl.DataFrame({"a": [datetime.date(2024, 1, 1)]}),
        pa.table({"a": ["red"]}),
        pa.table({"a": [None, 1.0]}).slice(0, 1),
    ],
)
def test_a_bare_learner_names_the_table(X):
    with pytest.raises(ol.InputError, match=r"features\.Table"):
        ol.Perceptron().learn_many(X, [1])


def test_a_bare_learner_refuses_a_column_that_it_learnt_as_categories():
    with pytest.raises(ol.InputError, match=r"'shop' as features such as 'shop=22'.*features\.Table"):
        bare([{"shop=22": 1}]).predict_many(pd.DataFrame({"shop": [22]}))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Table(categorical="a", text="a"), "both categorical and text"),
        (lambda: Table(ignore=[object()]), "a column is named by"),
        (lambda: Table(n_columns=2, label=2), "position under n_columns"),
        (lambda: Table(categorical="shopp").transform_many(shops()), "lacks the column 'shopp'"),
        (lambda: Table().transform_one({"tags": ["a"]}), "'tags' is nested"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(ol.OnlinelinError, match=message):
        make()

"""The views that `Auto` is made of, each beside a plain version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.features import Cells, Core, Pipeline, Squasher
from onlinelin.features.cells import N_BITS, N_CODES, RUN, random_cuts
from tests.zoo import as_dicts, stream

pytestmark = pytest.mark.xdist_group("auto")


def seen_by(views, X):
    """Return each row as it is when it is learnt."""
    rows = Pipeline(views, ol.Kalman()).absorb(X)
    return rows.toarray() if sparse.issparse(rows) else rows


def octaves(x):
    fraction, exponent = np.frexp(1 + x)
    return exponent + 2 * fraction - 2


def squashed(X):
    counts = np.cumsum(X != 0, axis=0).clip(1)
    sizes = np.ones_like(X)
    for j in range(X.shape[1]):
        usual = None
        for t in np.flatnonzero(X[:, j]):
            size = abs(X[t, j])
            usual = sizes[t, j] = (
                size if usual is None else usual + (min(size, 8 * usual) - usual) * 3 / (counts[t, j] + 2)
            )
    return np.sign(X) * octaves(abs(X) / sizes) * octaves(np.arange(1, len(X) + 1)[:, None] / counts).clip(0, 7)


def z_scores(X):
    return np.array([(X[t] - X[: t + 1].mean(axis=0)) / X[: t + 1].std(axis=0).clip(1e-300) for t in range(len(X))])


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_the_squasher_equals_its_formula_in_any_units(layout):
    X, _ = stream(300)
    X[:-5, 0] = 0
    units = np.logspace(-40, 40, X.shape[1])
    assert_allclose(seen_by(Squasher(), layout(X * units)), squashed(X), atol=1e-12)


def learnt(views, X):
    model = Pipeline(views, ol.Kalman())
    model.learn_many(X, np.arange(X.shape[0] if sparse.issparse(X) else len(X)) % 2)
    return model


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, as_dicts])
def test_a_core_has_z_scores_in_the_order_that_features_were_first_met(layout):
    X, _ = stream()
    order = np.argsort((X != 0).argmax(axis=0), kind="stable")
    for t in (20, 119):
        scores, distances = (
            learnt(core, layout(X[:t])).transform_many(layout(X[[t]]))[0] for core in (Core(), Core(anchored=True))
        )
        if layout is as_dicts:  # names that come together are placed by their hashes
            order = np.abs(scores[:, None] - z_scores(X)[t]).argmin(axis=1)
            assert sorted(order) == list(range(X.shape[1]))
        assert_allclose(scores, z_scores(X)[t, order])
        assert_allclose(distances, (X[t] - X[0])[order])


def test_a_missing_year_is_not_the_year_zero():
    rows = [{"year": 2000.0 + t % 7, "count": 1.0 + t % 7} for t in range(70)]
    count, year = sorted(learnt(Core(), rows).transform_many([{}])[0])
    assert year == 0
    assert count < -1.5


def test_a_core_gives_up_on_wide_data_but_not_on_many_categories_or_full_rows():
    words = [{f"w{3 * t + k}": 1.0 for k in range(3)} for t in range(60)]
    categories = [{f"id={t}": 1.0, "age": 1.0 + t} for t in range(300)]
    pixels = np.random.default_rng(0).random((9, 700))
    assert [learnt(Core(1024), X).width for X in (categories, pixels)] == [1, 700]
    common = [{f"c{k}={t % 40}": 1.0 for k in range(3)} for t in range(300)]
    assert learnt(Core(1024), common).width == 64
    assert learnt(Core(1024), words).transform_many(words).size == 0


def test_views_that_run_alone_give_what_they_would_hand_on():
    X, y = stream()
    X[:40, 3:] = 0
    for views in ([Core()], [Core(), Cells()]):
        fused = Pipeline([view.fresh() for view in views], ol.Kalman()).learn_many(X, y)
        assert_allclose(ol.Kalman().learn_many(Pipeline(views, ol.Kalman()).absorb(X), y).scores, fused.scores)


def test_cells_are_the_codes_of_their_cuts():
    X = np.random.default_rng(0).normal(size=(30, 5))
    cuts = random_cuts(3).reshape(-1, N_BITS, RUN + 1)
    expected = np.zeros((len(X), N_CODES), int)
    for code in range(N_CODES):
        own = cuts[code // RUN]
        columns = ((own[:, RUN] * 5).astype(int) + code % RUN) % 5
        expected[:, code] = code * 2**N_BITS + (X[:, columns] > own[:, code % RUN]) @ 2 ** np.arange(N_BITS)[::-1]
    rows = learnt(Cells(3), X).transform_many(X)
    assert_array_equal(rows.indices.reshape(expected.shape), expected)
    assert_allclose(rows.power(2).sum(axis=1), 1)


@pytest.mark.parametrize("view", [Squasher(), Core(), Cells()], ids=repr)
@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e200])
def test_no_view_hides_a_bad_value(view, poison):
    model = Pipeline(view.fresh(), ol.Kalman())
    for label in (0, 1, 0):
        model.learn_one(np.array([1.0, label]), label)
        model.predict_one(np.ones(2))
    for call in (model.predict_one, lambda x: model.learn_one(x, 0), lambda x: model.predict_many([x])):
        with pytest.raises(ol.InputError, match="feature 1 is"):
            call(np.array([1.0, poison]))

import numpy as np
import pytest

import onlinelin as ol
from onlinelin.evaluation import progressive
from onlinelin.features import Hasher, Pipeline, Table

pytestmark = pytest.mark.xdist_group("auto")


def clicks(n, month, seed):
    rng = np.random.default_rng(seed)
    apps = rng.integers(30, size=n)
    rows = [{"app": f"a{app}", "size": size, "month": month} for app, size in zip(apps, rng.random(n), strict=True)]
    return rows, rng.random(n) < np.where(apps < 3, 0.3, 0.003)


def shouted(row):
    return {name.upper() if isinstance(name, str) else name: value for name, value in reversed(row.items())}


def test_it_learns_a_curved_boundary_in_any_units():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = (X**2).sum(axis=1) > 1.4
    for units in (1, [1e6, 1e-6]):
        assert ol.Auto().learn_many(X * units, y).errors[-1000:].mean() < 0.08


def test_a_narrow_target_far_from_zero_beats_the_running_mean():
    X = np.random.default_rng(0).normal(size=(500, 3)) * [1, 50, 0.01] + [0, 1000, 0]
    y = 5000 + X[:, 0] + X[:, 2] * 100
    assert progressive(ol.AutoRegressor(), X, y, window=250).recent()["r2"] > 0.99


def test_ids_and_stray_keys_do_not_blunt_a_curved_boundary():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    rows = [{"a": a, "b": b, "user": f"u{rng.integers(3000)}"} for a, b in X.tolist()]
    for t in range(150, len(rows), 50):
        rows[t][f"stray{t}"] = 1.0
    assert ol.Auto().learn_many(rows, X[:, 0] * X[:, 1] > 0).errors[-1000:].mean() < 0.05


def test_behind_a_table_of_ones_own_it_is_the_same_model():
    X, y = clicks(300, "Jan", 0)
    alone = ol.Auto().learn_many(X, y).scores
    assert alone.tolist() == Pipeline(Table(), ol.Auto()).learn_many(X, y).scores.tolist()


def test_it_can_sit_on_a_committee_of_many_classes():
    X, y = clicks(300, "Jan", 0)
    model = ol.Committee([ol.Auto(), Pipeline(Table(), ol.Multiclass(ol.FTRL()))])
    model.learn_many(X, y + np.arange(300) % 2)
    assert model.predict_proba_many(X).sum(axis=1) == pytest.approx(1)


def test_pruning_changes_no_prediction_and_makes_the_file_small(tmp_path):
    X = [{f"user={t}": 1.0, f"side={t % 2}": 1.0} for t in range(5000)]
    model = Pipeline(Hasher(16), ol.FTRL(l1=1))
    model.learn_many(X, np.arange(5000) % 2)
    scores = model.score_many(X)
    model.save(tmp_path / "whole")
    model.prune()
    model.save(tmp_path / "pruned")
    assert ol.load(tmp_path / "pruned").score_many(X).tolist() == scores.tolist()
    assert (tmp_path / "pruned").stat().st_size < (tmp_path / "whole").stat().st_size / 10
    for other in (ol.Perceptron(), ol.Auto()):
        with pytest.raises(ol.ParameterError, match="nothing to prune"):
            other.prune()


def test_a_run_saves_its_model_pruned(tmp_path):
    rows = [{"user": f"u{t // 2}", "side": f"s{t % 2}", "y": t % 2} for t in range(9000)]
    for name in ("whole", "pruned"):
        ol.train(rows, learner="ftrl", param="l1=1", hash_bits=16, prune=name == "pruned", model=tmp_path / name)
        ol.load(tmp_path / name).save(tmp_path / name)  # without the record of its run
    assert (tmp_path / "pruned").stat().st_size < (tmp_path / "whole").stat().st_size / 10


@pytest.mark.parametrize("row", [0, 20, 3900])
def test_one_wild_value_does_not_ruin_it(row):
    x, unseen = np.random.default_rng(0).uniform(1, 40, (2, 4000, 1))
    y = x[:, 0].copy()
    x[row] = 99_999_999
    classifier, regressor = ol.Auto(), ol.AutoRegressor()
    classifier.learn_many(x, y > 20)
    regressor.learn_many(x, y)
    assert (classifier.predict_many(unseen) != (unseen[:, 0] > 20)).mean() < 0.03
    assert (regressor.predict_many(unseen) - unseen[:, 0]).std() < 0.2 * y.std()


def test_the_order_and_the_case_of_the_columns_have_no_effect():
    X, y = clicks(400, "Jan", 0)
    X = [row | {"cost": t % 7, 3: t % 5} for t, row in enumerate(X)]
    turned = ol.Auto()
    for row, label in zip(X, y, strict=True):
        turned.learn_one(shouted(row), label)
    straight = ol.Auto()
    straight.learn_many(X, y)
    np.testing.assert_allclose(turned.score_many(list(map(shouted, X))), straight.score_many(X), rtol=1e-7)

import numpy as np
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin.features import Pipeline, Table
from tests.zoo import Relaxation, Scaled


def test_a_pipeline_with_your_own_transform_and_your_own_rule_loads(tmp_path):
    rows = [{"size": t + 1.0, "town": f"t{t % 3}"} for t in range(30)]
    model = Pipeline([Table(), Scaled()], Relaxation())
    model.learn_many(rows, np.arange(30) % 2)
    model.save(tmp_path / "model")
    loaded = ol.load(tmp_path / "model", rule=Relaxation, transform=Scaled)
    assert_array_equal(loaded.score_many(rows), model.score_many(rows))

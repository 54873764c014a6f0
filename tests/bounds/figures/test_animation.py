import base64
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from river import linear_model as river
from sklearn import linear_model as sklearn

import onlinelin as ol
from bounds import figures, streams
from onlinelin.display.drawing import panels

pytestmark = pytest.mark.xdist_group("bounds")
X = np.array([[1.0, 0.0], [2.0, 1.0], [0.5, -1.0], [-1.0, 0.2]])
y = np.array([1, 1, -1, -1])
PLAIN = ol.Perceptron(fit_intercept=False)


def table_of(animation, folder):
    animation.write_csv(folder / "rounds.csv")
    return pd.read_csv(folder / "rounds.csv")


def test_the_rounds_are_the_perceptrons_until_it_settles(tmp_path):
    animation = figures.animation(PLAIN, (X, y))
    table = table_of(animation, tmp_path)
    assert_allclose(table["margin"], [0, 2, -0.5, 0.3, 0.5, 2, 0.75, 0.3])
    assert table["mistake"].tolist() == table["changed"].tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert animation.rounds == [1, 2, 3, 8]
    assert PLAIN.n_seen == 0


def test_a_still_shows_the_boundary_and_the_weights_before_and_after():
    ax = figures.animation(PLAIN, (X, y)).still(3, panels()[0])
    curves = {drawn.get_label(): drawn.allsegs[0][0] for drawn in ax.collections if "boundary" in drawn.get_label()}
    assert_allclose(curves["_ boundary before"] @ [1, 0], 0, atol=1e-9)
    assert_allclose(curves["_ boundary"] @ [0.5, 1], 0, atol=1e-9)
    assert_allclose([arrow.xy for arrow in ax.texts], [[1, 0], [0.5, 1]], atol=1e-9)
    assert "round 3, pass 1: a mistake\nmistakes so far: 2" in ax.get_title("left")


def test_the_gif_has_a_frame_for_each_round_shown_and_plays_in_a_notebook(tmp_path):
    animation = figures.animation(PLAIN, (X, y))
    animation.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4
        assert gif.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    embedded = re.search(r"base64,([^\"]+)", animation._repr_html_())[1]
    assert base64.b64decode(embedded) == (tmp_path / "a.gif").read_bytes()


def test_a_long_run_shows_only_mistakes_and_the_end(tmp_path):
    animation = figures.animation(stream=streams.circles(100), epochs=3, frames=10)
    mistakes = table_of(animation, tmp_path).set_index("round")["mistake"]
    assert len(animation.rounds) in (9, 10)
    assert animation.rounds[-1] == 300
    assert mistakes[animation.rounds[:-1]].all()


@pytest.mark.parametrize("theirs", [sklearn.Perceptron(), river.Perceptron])
def test_another_librarys_learner_plays_as_ours_does(theirs, tmp_path):
    found = table_of(figures.animation(theirs, (X, y)), tmp_path)
    pd.testing.assert_frame_equal(found, table_of(figures.animation(stream=(X, y)), tmp_path))


@pytest.mark.parametrize(
    ("learner", "labels"),
    [
        (ol.KernelPerceptron(), y),
        (ol.SGDRegressor(rate=0.05), y),
        (ol.features.Pipeline([ol.features.Standardizer()], ol.Perceptron()), ["a", "a", "b", "b"]),
        (None, ["a", "a", "b", "c"]),
        (ol.OneVsRest(), ["a", "a", "b", "c"]),
    ],
)
def test_any_kind_of_learner_ends_with_the_rows_right(learner, labels, tmp_path):
    animation = figures.animation(learner, (X, labels), epochs=30)
    assert not table_of(animation, tmp_path)["mistake"][-4:].any()
    assert "mistakes so far: 1" in animation.still(1, panels()[0]).get_title("left")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: figures.animation(frames=501), "frames must be from 2 to 500"),
        (lambda: figures.animation(stream=streams.basis(3)), "rows of 2 features, but these have 3"),
        (lambda: figures.animation().save("a.png"), "must end in .gif"),
        (lambda: figures.animation().still(0), "round must be from 1"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()

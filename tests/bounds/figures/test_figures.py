import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import bounds
import onlinelin as ol
from bounds import figures, streams
from onlinelin.display.drawing import panels, save

pytestmark = pytest.mark.xdist_group("bounds")
X, y = streams.separable(60, 2, 0.2)
X = X * np.linspace(0.5, 1, 60)[:, None]
y = -y * y[0]  # the first label is the negative one, as it is for any labels that have no natural side
FORMS = {
    "0 and 1": (X, (y > 0) * 1),
    "booleans": (X, y > 0),
    "2 and 3": (X, np.where(y > 0, 3, 2)),
    "strings": (X, np.where(y > 0, "spam", "ham")),
    "lists": (X.tolist(), y.tolist()),
    "frame": (pd.DataFrame(X, columns=["height", "age"]), pd.Series(y)),
    "dicts": ([{"height": a, "age": b} for a, b in X], y),
    "sparse": (sparse.csr_array(X), y),
}


def new_axes():
    return panels()[0]


def points(ax):
    """The examples of each class."""
    return sorted((np.array(drawn.get_offsets()) for drawn in ax.collections[-2:]), key=lambda rows: rows[0, 0])


@pytest.mark.parametrize("name", figures.FIGURES)
def test_each_figure_is_drawn_with_labelled_axes(name):
    for ax in figures.FIGURES[name]().figure.axes:
        assert ax.get_xlabel()
        assert ax.get_ylabel()
        assert ax.lines or ax.collections


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "draw",
    [
        lambda stream: figures.margin_by_pass(new_axes(), stream, passes=20),
        lambda stream: figures.cumulative_linear_hinge(new_axes(), stream),
        lambda stream: figures.mistakes_over_time(new_axes(), stream=stream),
    ],
    ids=["margin_by_pass", "cumulative_linear_hinge", "mistakes_over_time"],
)
def test_curves_are_the_same_for_any_form_of_the_stream(draw, form):
    for found, expected in zip(draw(FORMS[form]).lines, draw((X, y)).lines, strict=True):
        assert_allclose(found.get_ydata(), expected.get_ydata(), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("form", [*FORMS, "1 and 2"])
def test_a_boundary_shows_both_classes_for_any_form_of_the_stream(form):
    stream = FORMS.get(form, (X, np.where(y > 0, 2, 1)))
    found = points(figures.decision_boundary(new_axes(), ol.Perceptron(), stream))
    expected = sorted((X[y > 0], X[y < 0]), key=lambda rows: rows[0, 0])
    for rows, wanted in zip(found, expected, strict=True):
        assert_allclose(rows, wanted)


def test_a_boundary_names_the_columns_and_the_classes():
    ax = figures.decision_boundary(new_axes(), ol.Perceptron(), (FORMS["frame"][0], FORMS["strings"][1]))
    assert [ax.get_xlabel(), ax.get_ylabel()] == ["height", "age"]
    assert {text.get_text() for text in ax.get_legend().get_texts()} == {"label spam", "label ham"}


def test_columns_in_unlike_units_each_fill_their_axis():
    rows = X * [1, 20_000] + [0, 50_000]
    ax = figures.decision_boundary(new_axes(), ol.Perceptron(), (rows, y))
    assert np.ptp(ax.get_xlim()) < 2 * np.ptp(rows[:, 0])
    assert np.ptp(ax.get_ylim()) < 2 * np.ptp(rows[:, 1])
    assert ax.get_aspect() == "auto"


def test_a_boundary_shows_each_of_many_classes():
    labels = np.where(y > 0, "up", np.where(X[:, 0] > np.median(X[y < 0, 0]), "left", "right"))
    ax = figures.decision_boundary(new_axes(), ol.Multiclass(), (X, labels))
    assert len(ax.get_legend().get_texts()) == 3


def test_a_boundary_needs_two_features():
    with pytest.raises(ol.InputError, match="rows of 2 features, but these have 3"):
        figures.decision_boundary(new_axes(), stream=streams.separable(20, 3))


def test_a_report_on_one_against_the_rest_plots_every_class():
    labels = np.where(y > 0, "up", np.where(X[:, 0] > np.median(X[y < 0, 0]), "left", "right"))
    report = bounds.check(ol.OneVsRest(), X, labels)
    lines = {line.get_label(): line.get_ydata()[-1] for line in report.plot(new_axes()).lines}
    for label in ("up", "left", "right"):
        assert lines[f"mistakes[{label}]"] == report[f"hinge[{label}]"].observed
    assert len(lines) == 6


@pytest.mark.parametrize(
    "draw",
    [
        lambda text: figures.report_curves(bounds.check(ol.Perceptron(), X, y), new_axes(), title=text),
        lambda text: figures.decision_boundary(new_axes(), stream=(X, np.where(y > 0, text, "b")), title=text),
        lambda text: bounds.check(ol.OneVsRest(classes=[text, "b"]), X, np.where(y > 0, text, "b")).plot(new_axes()),
    ],
    ids=["title", "boundary", "class"],
)
def test_text_with_dollars_is_plain_text(draw, tmp_path):
    ax = draw("$5_^$")
    save(ax, tmp_path / "figure.png")
    assert "$5_^$" in ax.get_title("left")

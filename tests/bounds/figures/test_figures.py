import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC

import bounds
import onlinelin as ol
from bounds import figures, streams
from onlinelin.display.drawing import BOUND_COLOUR, panels, save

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
STILLS = [name for name in figures.FIGURES if name != "animation"]


@cache
def drawn(name):
    return figures.FIGURES[name]()


def series(ax, start):
    """The points of the line whose label starts so."""
    return next(line.get_xydata() for line in ax.lines if line.get_label().startswith(start))


def numbers(ax, folder):
    figures.write_csv(ax, folder / "numbers.csv")
    return pd.read_csv(folder / "numbers.csv")


def new_axes():
    return panels()[0]


def points(ax):
    """The examples of each class."""
    return sorted((np.array(drawn.get_offsets()) for drawn in ax.collections[-2:]), key=lambda rows: rows[0, 0])


@pytest.mark.parametrize("name", STILLS)
def test_each_figure_has_labelled_axes_and_one_colour_for_bounds(name):
    for ax in drawn(name).figure.axes:
        assert ax.get_xlabel()
        assert ax.get_ylabel()
        assert ax.lines or ax.collections
        for line in ax.lines:
            is_bound = re.search(r"bound|best margin|R√k|kγ|they meet", line.get_label())
            assert (line.get_color() == BOUND_COLOUR) == bool(is_bound)


@pytest.mark.parametrize("name", STILLS)
def test_each_figure_draws_the_users_rows_and_writes_its_numbers(name, tmp_path):
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    has_unlike_sides = name in ("winnow-against-perceptron", "changing-expert")
    labels = np.array(([0, 1, 1, 1] if has_unlike_sides else ["no", "yes", "yes", "yes"]) * 5)
    own = numbers(drawn(name), tmp_path)
    given = numbers(figures.FIGURES[name]((rows, labels)), tmp_path)
    assert given[["x", "y"]].notna().any(axis=None)
    assert not given[["x", "y"]].equals(own[["x", "y"]])


def test_a_bound_keeps_its_dash_and_marker_from_figure_to_figure():
    report = bounds.check(ol.Perceptron(), X, y, audit=False)
    looks = {}
    for ax in (drawn("mistakes-over-time"), drawn("mistakes-against-noise"), report.plot(new_axes())):
        for line in ax.lines:
            if line.get_label().startswith("bound"):
                looks.setdefault(line.get_label(), set()).add((line.get_marker(), str(line._unscaled_dash_pattern)))
    assert {len(found) for found in looks.values()} == {1}
    assert len(set.union(*looks.values())) == len(looks) >= 7


def test_a_thin_margin_is_not_drawn_as_zero():
    ax = figures.margin_by_pass(new_axes(), streams.separable(100, 10, 0.05), passes=20)
    share = series(ax, "Perceptron")[-1, 1]
    assert 0 < ax.get_ylim()[0] < share < 0.001
    assert ax.get_yscale() == "log"


def perceptron_by_hand(rows, signs, epochs):
    """The weights after each mistake, and the rows of those mistakes."""
    path = [np.zeros(rows.shape[1])]
    mistaken = []
    for z in np.tile(rows * signs[:, None], (epochs, 1)):
        if z @ path[-1] <= 0:
            path.append(path[-1] + z)
            mistaken.append(z)
    return np.array(path[1:]), np.array(mistaken)


def test_the_picture_of_novikoffs_proof_follows_the_weights():
    rows, signs = streams.separable(80, 5, 0.1, radius=3.0)
    best = bounds.margin(rows, signs, fit_intercept=False)
    path, _ = perceptron_by_hand(rows, signs, 100)
    ax = figures.novikoff_proof(new_axes(), (rows, signs))
    assert_allclose(series(ax, "‖w‖")[:, 1], np.linalg.norm(path, axis=1))
    assert_allclose(series(ax, "u·w")[:, 1], path @ best.u / np.linalg.norm(best.u))
    assert_allclose(series(ax, "they meet")[0], [9 / best.gamma**2, 9 / best.gamma])


def test_the_average_margin_is_that_of_the_mistakes():
    _, signs = streams.noisy((X, y), 0.1)
    path, mistaken = perceptron_by_hand(np.column_stack([X, np.ones(60)]), signs, 1)
    ax = figures.average_margin(new_axes(), (X, signs))
    assert_allclose(series(ax, "the average")[:, 1], (mistaken @ path[-1]).mean() / np.linalg.norm(path[-1]))


@pytest.mark.parametrize("shift", [0.0, 10.0])
def test_the_margin_and_radius_are_those_of_the_rows(shift):
    rows = np.array([[1.0, 0], [3, 4], [-1, 0], [-3, -4]]) + shift
    ax = figures.margin_and_radius(new_axes(), (rows, [1, 1, -1, -1]))
    assert_allclose(np.linalg.norm(series(ax, "radius") - shift, axis=1), 5, rtol=1e-3)
    assert_allclose(series(ax, "margin γ")[:, 0] - shift, 1, atol=0.02)
    assert ("origin moved" in ax.get_title("left")) == bool(shift)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("squared", RidgeClassifier(60 * 0.001 / 2)),
        ("logistic", LogisticRegression(C=1 / (60 * 0.001), tol=1e-9)),
        ("hinge", SVC(C=1 / (60 * 0.001), kernel="linear", tol=1e-9)),
    ],
)
def test_the_line_of_each_loss_is_scikit_learns(name, model):
    rows = (X - X.mean(axis=0)) / X.std(axis=0)
    _, signs = streams.noisy((X, y), 0.1)
    ends = series(figures.losses_under_outliers(new_axes(), (rows, signs), None), name)
    assert_allclose(model.fit(rows, signs).decision_function(ends) / np.linalg.norm(model.coef_), 0, atol=0.05)


def test_outliers_on_their_own_side_move_the_squared_loss_and_not_the_hinge():
    clean, right, _ = drawn("losses-under-outliers").figure.axes
    moves = {name: np.abs(series(right, name) - series(clean, name)).max() for name in ("squared", "hinge")}
    assert moves["squared"] > 10 * moves["hinge"]


def test_a_budget_that_is_never_reached_costs_nothing():
    ax = figures.errors_against_budget(new_axes(), streams.circles(200), budgets=(2, 200))
    unlimited = series(ax, "no limit")[0, 1]
    for name in ("random eviction", "Forgetron"):
        small, large = series(ax, name)[:, 1]
        assert small > large == unlimited


def test_the_shifting_perceptron_errs_half_as_often_on_flipping_labels():
    ax = figures.tracking(new_axes(), streams.flip(16, 20), decay=18.5)
    plain, plain_bound, shifting, shifting_bound = (line.get_ydata() for line in ax.lines)
    assert plain[-1] == ol.Perceptron().learn_many(*streams.flip(16, 20)).mistakes.sum()
    assert shifting[-1] < 0.65 * plain[-1]
    assert (plain <= plain_bound).all()
    assert (shifting <= shifting_bound).all()


def test_only_a_share_lets_hedge_follow_the_changing_expert():
    losses, fixed, shared = drawn("changing-expert").figure.axes
    assert series(losses, "a share")[-1, 1] < series(losses, "no share")[-1, 1] / 3
    rows, labels = streams.changing_experts(1200, 6, 2, 0.05)
    weights = np.exp(-0.5 * np.abs(rows - labels[:, None]).sum(axis=0))
    assert_allclose([line.get_ydata()[-1] for line in fixed.lines], weights / weights.sum(), atol=1e-9)
    assert sum(np.mean(line.get_ydata() > 0.5) > 0.3 for line in shared.lines) == 3


def test_the_numbers_are_those_of_the_curves(tmp_path):
    report = bounds.check(ol.Perceptron(), X, y, theorems="hinge")
    table = numbers(report.plot(new_axes()), tmp_path)
    bound = table[table["series"] == "bound: hinge"]
    assert bound["x"].tolist() == list(range(1, 61))
    assert_allclose(bound["y"], report["hinge"].bound_by_round)
    assert set(bound["x axis"]) == {"round"}


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "a;=1"])
def test_the_users_text_is_no_formula_in_a_spreadsheet(text, tmp_path):
    frame = pd.DataFrame(X, columns=[text, "b"])
    table = numbers(figures.decision_boundary(new_axes(), ol.Perceptron(), (frame, y), title=text), tmp_path)
    for cell in {*table["panel"], *table["x axis"]}:
        assert text.strip("\t").split(";")[-1] in cell
        assert not any(part.strip().startswith(tuple("=+-@")) for part in cell.split(";"))
    assert table["x"].min() < 0
    assert set(table["series"]) == {"label 1", "label -1", "boundary"}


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


def test_sides_that_matter_are_never_guessed():
    votes = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]] * 3)
    labels = ["yes", "no"] * 6
    for draw in (figures.changing_expert, figures.winnow_against_perceptron):
        with pytest.raises(ol.InputError, match="positive class"):
            draw(panels()[0], stream=(votes, labels))
    with pytest.raises(ol.InputError, match="classes"):
        bounds.check(ol.WeightedMajority(), votes, labels)
    with pytest.raises(ol.InputError, match="forecast"):
        figures.changing_expert(panels()[0], stream=(votes * 70, votes[:, 0]))


def test_a_slip_in_the_arguments_is_named():
    with pytest.raises(ol.ParameterError, match="stream="):
        figures.novikoff_proof((X, y))
    with pytest.raises(ol.ParameterError, match="a pair"):
        figures.animation(ol.Perceptron(), pd.DataFrame(X))
    with pytest.raises(ol.ParameterError, match="logistic"):
        figures.loss_functions(panels()[0], "log")

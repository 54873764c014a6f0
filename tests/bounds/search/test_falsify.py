import itertools

import numpy as np
import pytest
from river import linear_model

import bounds
import onlinelin as ol
from bounds.theorem import theorems
from tests.bounds import outside


def pairs(learners):
    return [pytest.param(kind, theorem, id=kind.__name__) for theorem, kinds in learners.items() for kind in kinds]


@pytest.mark.parametrize(("kind", "theorem"), pairs(outside.BROKEN))
def test_a_fault_is_caught_in_a_few_rows_that_replay(kind, theorem):
    found = bounds.falsify(kind, theorem)
    assert len(found.y) <= 10
    with pytest.raises(AssertionError, match=r"proof fails|bound is broken"):
        exec(str(found), {"bounds": bounds, kind.__name__: kind})


@pytest.mark.parametrize(("kind", "theorem"), pairs(outside.RIGHT))
def test_a_right_variant_passes(kind, theorem):
    assert bounds.falsify(kind, theorem, streams=150) is None


@pytest.mark.xdist_group("bounds")
@pytest.mark.parametrize("name", theorems())
def test_our_learners_raise_no_alarm_at_any_scale(name):
    for learner in theorems()[name].learners()[:1]:
        bounds.assert_holds(learner, name, seed=1, streams=40, scales=(1.0, 1e-6, 1.0, 1e6))


class RiverPA:
    def __init__(self, fit_intercept=True):
        self.fit_intercept, self.model = (
            fit_intercept,
            linear_model.PAClassifier(mode=0, learn_intercept=fit_intercept),
        )

    def learn_one(self, x, y):
        self.model.learn_one(dict(enumerate(x.tolist())), y > 0)

    def score_one(self, x):
        return sum(self.model.weights.get(j, 0.0) * value for j, value in enumerate(x)) + self.model.intercept


def test_rivers_pa_keeps_the_bound_only_without_its_intercept():
    with pytest.raises(AssertionError, match="the bound is broken"):
        bounds.assert_holds(RiverPA, "pa")
    bounds.assert_holds(lambda: RiverPA(fit_intercept=False), "pa")


def test_a_failing_step_is_reported_apart_from_a_broken_bound():
    decays = outside.BROKEN["novikoff"][2]
    result = bounds.check(decays, *bounds.streams.separable(50), theorems="novikoff")["novikoff"]
    assert (result.verdict, result.broken_at, result.proof_failure.step[:3]) == ("violated", None, "(A)")
    assert result.proof_failure.left > result.proof_failure.right
    assert bounds.check(decays, *bounds.streams.separable(500), theorems="novikoff", audit=False).ok


def test_a_search_on_which_nothing_applies_does_not_pass():
    with pytest.raises(ol.ParameterError, match="needs the learner's C"):
        bounds.assert_holds(outside.PA, "pa1", streams=5)
    with pytest.raises(ol.ParameterError, match="diagonal"):
        bounds.assert_holds(ol.AROW, "arow", streams=5)


def test_a_failure_that_does_not_replay_is_an_error():
    made = itertools.count()
    with pytest.raises(RuntimeError, match="seed its randomness"):
        bounds.falsify(lambda: outside.BROKEN["novikoff"][4]() if next(made) < 3 else outside.Perceptron(), "novikoff")


def test_a_score_that_is_not_finite_is_a_violation():
    kind = outside.variant(outside.Perceptron, "NotANumber", score_one=lambda self, x: np.nan)
    assert "not a finite number" in bounds.falsify(kind, "novikoff").reason


@pytest.mark.xdist_group("bounds")
@pytest.mark.parametrize(
    ("theorem", "learner", "claim"),
    [
        ("linear-hinge", ol.NormalizedWinnow(0.2), {"rate": 0.1}),
        ("linear-hinge", ol.Winnow(2.1), {"rate": np.log(2)}),
        ("linear-hinge", ol.PNormPerceptron(3), {"link": ol.links.PNorm(4)}),
        ("balanced-winnow", ol.BalancedWinnow(0.2), {"rate": 0.1}),
        ("fixed-margin", ol.Perceptron(margin=2), {"margin": 1}),
        ("normalised-margin", ol.MarginPerceptron(0.5, 0.05), {"epsilon": 0.95}),
        ("noisy-romma", ol.ROMMA(noise=3.0), {"noise": 1.0}),
        ("alma", ol.ALMA(C=2.0), {"C": 2**0.5}),
        ("regret", ol.SGD(rate=0.11), {"rate": 0.1}),
        ("squared-hinge", ol.SGD("squared_hinge", 0.05), {"rate": 0.1}),
        ("pegasos", ol.Pegasos(0.11), {"l2": 0.1}),
        ("second-order", ol.SecondOrderPerceptron(covariance="full"), {"a": 1.1}),
        ("arow", ol.AROW(), {"covariance": "full"}),
        ("collins", ol.StructuredPerceptron(update="hinge", epsilon=50), {"update": "perceptron"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_audit_can_fail(theorem, learner, claim):
    """The learner is right, but is not the one that is claimed."""
    assert bounds.falsify(learner, theorem, **claim).result.proof_failure


def test_a_keyword_that_no_theorem_reads_is_refused():
    with pytest.raises(ol.ParameterError, match="no theorem reads variant="):
        bounds.assert_holds(ol.PassiveAggressive, "pa1", variant="PA-II")

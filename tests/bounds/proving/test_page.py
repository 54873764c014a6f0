"""What users are shown, and told when they ask wrongly."""

import json
from html.parser import HTMLParser

import pytest

import bounds
import onlinelin as ol
from bounds.proving.algebra import terms
from bounds.proving.algebra.printing import show
from bounds.theorem import ProofStep
from bounds.theorems.novikoff import Novikoff

pytestmark = pytest.mark.xdist_group("bounds")
MARKUP = "<script>$x$</script>\x1b[2J"


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append((self.tags[-1], data))


def test_users_text_stays_text():
    class Mine(Novikoff):
        name = MARKUP
        inequality = r"M < \gamma^{-2} <b>"

        def lemmas(self, run, u):
            yield ProofStep(MARKUP, 0, run.squared)

    class Loud(ol.Perceptron):
        def __repr__(self):
            return MARKUP

    proof = bounds.prove(Loud, Mine())
    page = Elements(proof._repr_html_())
    assert proof
    assert set(page.tags) == {"div", "p", "strong", "code", "pre"}
    assert ("p", r"$$M < \gamma^{-2} <b>$$") in page.texts
    assert [tag for tag, text in page.texts if "<script>" in text] == ["code", "pre"]
    assert "\x1b" not in str(proof) + proof._repr_html_()


def test_an_assertion_fails_on_unknown_and_says_why():
    with pytest.raises(AssertionError, match=r"(?s)unknown: novikoff, for Winnow\(\).*link"):
        bounds.assert_proved(ol.Winnow(), "novikoff")


def test_a_refutation_goes_into_json():
    found = json.loads(json.dumps(bounds.prove(ol.Perceptron(margin=0.5), "novikoff").to_dict()))
    assert found["verdict"] == "refuted"
    assert "m" in found["state"]


def test_the_learner_within_a_wrapper_is_the_one_proved():
    assert bounds.prove(ol.OneVsRest(ol.Perceptron()), "novikoff")
    assert bounds.prove(ol.features.Pipeline(ol.features.Standardizer(), ol.Perceptron()), "novikoff")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"for_every": "c"}, "numeric parameters are: C"),
        ({"for_every": {"C": (2, 1)}}, r"\(low, high\)"),
        ({"for_every": {"C": 2}}, r"\(low, high\)"),
        ({"ties": "positive"}, "does not read ties="),
        ({"seconds": 0}, "seconds"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ol.ParameterError, match=message):
        bounds.prove(ol.PassiveAggressive(), "pa1", **options)


def test_a_formula_has_the_brackets_that_it_needs():
    a, b, c = map(terms.real, "abc")
    assert show(a - (b - c) + a / (b * c)) == "a − (b − c) + a/(b·c)"
    assert show(~((a + b) ** 2 * -c < terms.sqrt(a * b))) == "(a + b)²·(−c) ≥ √(a·b)"

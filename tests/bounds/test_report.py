"""A report in a notebook."""

from xml.etree import ElementTree

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import catalog, streams

pytestmark = pytest.mark.xdist_group("bounds")
X, y = streams.noisy(streams.separable(100, 3, 0.3), 0.05)


def test_the_table_has_each_formula_and_the_numbers_that_are_printed():
    report = bounds.check(ol.Perceptron(), X, y, theorems=("hinge", "novikoff"))
    page = ElementTree.fromstring(report._repr_html_())
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iterfind("table/tbody/tr")]
    for (name, formula, *rest), printed in zip(rows, str(report).splitlines()[2:4], strict=True):
        assert formula == rf"\({catalog.look_up(name).inequality}\)"
        assert [name, *rest] == printed.split()
    assert report["novikoff"].reason in "".join(page.itertext())


@pytest.mark.parametrize("label", ["<script>alert(1)</script>", "$5 or $6", r"\(x\) & \begin{a}b\end{a}"])
def test_a_label_stays_text(label):
    report = bounds.check(ol.OneVsRest(classes=[label, "b"]), X, np.where(y > 0, label, "b"), theorems="novikoff")
    page = ElementTree.fromstring(report._repr_html_())
    assert f"novikoff[{label}]" in "".join(page.itertext())
    assert page.find(".//script") is None
    pieces = [piece for piece in page.itertext() if not piece.startswith(r"\(M")]
    assert {piece for piece in pieces if "$" in piece or "\\" in piece} <= {"$", "\\"}

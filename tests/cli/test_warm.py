"""`onlinelin warm`."""

from pathlib import Path

import numpy as np
import pytest

import onlinelin as ol
from onlinelin.jit import compiler, loops
from tests.cli.helpers import write

pytestmark = pytest.mark.xdist_group("commands")


@pytest.mark.parametrize(
    ("text", "x"),
    [("1 0:1\n-1 1:1\n", np.ones(2)), ("a,b,y\n1.5,red,up\n2.5,blue,down\n", {"a": 3.0, "b": "red"})],
    ids=["array", "dict"],
)
def test_a_warmed_model_is_unchanged_and_needs_nothing_more(sh, monkeypatch, text, x):
    write("data", text)
    sh("onlinelin train data --learner pa1 --model m")
    before = Path("m").read_bytes()
    asked = set()
    compile = compiler._compile
    monkeypatch.setattr(compiler, "_compile", lambda *a, **k: asked.add(id(result := compile(*a, **k))) or result)
    monkeypatch.setattr(loops, "_loops", {})
    sh("onlinelin warm --model m")
    assert Path("m").read_bytes() == before
    warmed = set(asked)
    assert warmed

    model = ol.load("m")
    for _ in range(3):
        model.learn_one(x, model.predict_one(x))
    model.learn_many([x] * 100, model.predict_many([x] * 100))
    sh("onlinelin predict data --model m")
    sh("onlinelin train data --init m")
    assert asked == warmed

"""How often a file is parsed, and on how many threads."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin.io import machine, reading
from onlinelin.io.text import libsvm, scanning
from tests.pipes import PATIENCE


def test_later_epochs_parse_again_only_if_the_rows_do_not_fit(tmp_path, monkeypatch):
    path = tmp_path / "a.svm"
    values = np.random.default_rng(0).normal(size=(60_000, 2)).round(9)
    path.write_text("".join(f"{1 if a > b else -1} 1:{a} 2:{b}\n" for a, b in values.tolist()))
    parse = reading.parse
    calls = []
    monkeypatch.setattr(reading, "parse", lambda *arguments: calls.append(1) or parse(*arguments))
    kept = ol.train(path, learner="pa1", epochs=3).model
    assert len(calls) == 1
    monkeypatch.setattr(machine, "memory_bytes", lambda: 4 * 5_000_000)
    reread = ol.train(path, learner="pa1", epochs=3).model
    assert len(calls) == 1 + 3
    assert kept.n_seen == reread.n_seen == 180_000
    assert_array_equal(kept.weights, reread.weights)


@pytest.mark.parametrize("n_cores", [1, 5])
def test_text_is_parsed_on_every_core_and_keeps_its_order(tmp_path, monkeypatch, n_cores):
    path = tmp_path / "a.svm"
    path.write_text("".join(f"{row} 1:1 #{'.' * (2**20 - 8)}\n" for row in range(5)))
    together = threading.Barrier(n_cores, timeout=PATIENCE)
    call = libsvm.call
    monkeypatch.setattr(
        libsvm, "call", lambda *arguments, variant: (together.wait(), call(*arguments, variant=variant))
    )
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 2**20)
    monkeypatch.setattr(machine, "n_cores", lambda: n_cores)
    assert ol.io.read(path)[1].tolist() == [0, 1, 2, 3, 4]

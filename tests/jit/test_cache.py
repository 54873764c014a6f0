"""The disk cache, from new processes."""

import pytest

from tests.processes import python

pytestmark = pytest.mark.xdist_group("cache")

PROGRAM = """
import numba.core.event, onlinelin as ol
from helper import size

class Mine(ol.Classifier):
    def rule(self, at):
        return ol.step(size())

with numba.core.event.install_recorder("numba:run_pass") as compiling:
    model = Mine()
    model.learn_one([1.0], 1)
print(model.weights[0], bool(compiling.buffer))
"""
HELPER = "import numba\n\n@numba.njit\ndef size():\n    return {}\n"


def test_a_second_process_compiles_nothing_until_a_rule_changes(tmp_path):
    def run():
        return python("-B", "-c", PROGRAM, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache").stdout.split()

    (tmp_path / "helper.py").write_text(HELPER.format(2.0))
    assert run() == ["2.0", "True"]
    files = sorted((tmp_path / "cache").rglob("*"))
    assert run() == ["2.0", "False"]
    assert sorted((tmp_path / "cache").rglob("*")) == files
    (tmp_path / "helper.py").write_text(HELPER.format(3.0))
    assert run() == ["3.0", "True"]


def test_it_runs_uncached_when_no_folder_can_be_written_to():
    # File permissions do not bind root, so every attempt to write is refused here instead.
    program = """
import sys, tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = refuse
import onlinelin
heavy = {"sklearn", "pandas", "matplotlib", "scipy.sparse", "duckdb", "river", "dask"} & set(sys.modules)
model = onlinelin.Perceptron()
model.learn_one([2.0], 1)
from onlinelin.jit.compiler import _entry_points
print(model.weights, heavy, {dispatcher.stats.cache_path for dispatcher, _ in _entry_points.values()})
"""
    assert python("-c", program).stdout.strip() == "[2.] set() {None}"

"""The disk cache."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from numba.core import event

from onlinelin.jit import cache, compiler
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
    model.learn_many([[1.0]], [1])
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


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:512] + bytes(512) + content[1024:],
    ],
    ids=["empty", "cut short", "a zeroed sector"],
)
def test_a_damaged_entry_is_a_miss(damage, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run():
        monkeypatch.setattr(compiler, "_results", {})
        with event.install_recorder("numba:run_pass") as compiling:
            assert compiler.entry_point(double, (numba.float64,), nogil=False)(2.0) == 4.0
        return bool(compiling.buffer)

    assert [run(), run()] == [True, False]
    (entry,) = tmp_path.rglob("*.compiled")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run(), run()] == [True, False]


def double(x):
    return 2 * x


def test_an_entry_serves_only_its_own_key(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    cache.write("f", "float64", b"one")
    (first,) = tmp_path.rglob("*.compiled")
    cache.write("f", "float32", b"two")
    (second,) = set(tmp_path.rglob("*.compiled")) - {first}
    second.write_bytes(first.read_bytes())
    assert cache.read("f", "float64") == b"one"
    assert cache.read("f", "float32") is None


def test_racing_writers_leave_a_whole_entry(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    contents = [bytes([number]) * 2**18 for number in range(8)]

    def write_and_read(content):
        cache.write("f", "key", content)
        return cache.read("f", "key")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, contents * 5)) <= set(contents)
    assert len(list((tmp_path / "onlinelin").iterdir())) == 1


def test_a_write_that_fails_is_harmless(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "_results", {})
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert compiler.entry_point(double, (numba.float64,), nogil=False)(2.0) == 4.0
    assert list((tmp_path / "onlinelin").iterdir()) == []


def test_it_runs_without_numbas_private_parts_and_imports_nothing_heavy():
    program = """
import sys, numba.core.compiler
del numba.core.compiler.CompileResult._rebuild, numba.core.compiler.CompileResult._reduce
import onlinelin
model = onlinelin.Perceptron()
heavy = {"sklearn", "pandas", "matplotlib", "scipy.sparse", "pyarrow", "river", "dask"} & set(sys.modules)
model.learn_many([[2.0]], [1])
print(model.weights, heavy)
"""
    assert python("-c", program).stdout.strip() == "[2.] set()"

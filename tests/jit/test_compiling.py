"""What is left out to make compiling quick changes nothing else."""

import gc

import numba
import pytest
from numba.core.errors import TypingError

from onlinelin.jit.compiler import entry_point, jitable


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def test_a_helper_can_print_raise_and_define_a_function(capsys):
    @jitable
    def helper(x):
        def scaled(factor):
            return factor * x

        if x < 0:
            raise ValueError("it is negative")
        print("given", x)
        return scaled(3)

    triple = entry_point(lambda x: helper(x), (numba.float64,), nogil=False)
    assert triple(2.0) == 6.0
    assert capsys.readouterr().out == "given 2.0\n"
    with pytest.raises(ValueError, match="it is negative"):
        triple(-1.0)


@pytest.mark.parametrize("switch", [gc.enable, gc.disable])
def test_a_failed_compile_leaves_the_garbage_collector_as_it_was(switch, request):
    request.addfinalizer(gc.enable)
    switch()
    with pytest.raises(TypingError):
        entry_point(lambda x: x.missing, (numba.float64,), nogil=False)
    assert gc.isenabled() == (switch is gc.enable)

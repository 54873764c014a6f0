"""Two of Numba's procedures, without the steps that our own code does not need. They use its private parts."""

from types import SimpleNamespace
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class QuickCache(FunctionCache):
    """Numba sets up its whole compiler before it loads a function, which doubles the time to a first example.

    A user's rule might need that, so after one has been seen, it is done.
    """

    has_met_other_code = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self.has_met_other_code:
            return super().load_overload(signature, context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class InlineOnly(Compiler):
    """Numba optimises each helper and makes machine code of it, which is a third of the time to compile.

    Ours are only ever inlined, so that is left to the function which takes them in.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "helper")


class _Unfinished(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        # Numba's last step stores a pointer in the machine code.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

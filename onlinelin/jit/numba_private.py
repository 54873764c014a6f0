"""Every use of Numba's private parts. They only spare compiling, so if they move, a start is slower and no more.

Numba's public cache is not used. It trusts a damaged file, misses edits to other files, and sets up the whole
compiler before it loads a function, which doubles the time to a first example.
"""

import pickle
from contextlib import suppress
from typing import Any

from onlinelin.jit import cache


def compile_through_cache(dispatcher: Any, signature: Any, key: str, *, has_foreign_code: bool) -> Any:
    """Return the dispatcher's `CompileResult`, from disk if it is there. A user's code may need Numba set up."""
    name = dispatcher.py_func.__name__
    try:
        from numba.core.compiler import CompileResult
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.serialize import dumps

        context = dispatcher.targetctx
        key = repr((key, context.codegen().magic_tuple()))  # this names the processor
        if code := cache.read(name, key):
            with global_compiler_lock:
                if has_foreign_code:
                    context.refresh()
                return CompileResult._rebuild(context, *pickle.loads(code))
    except Exception:
        return _compile(dispatcher, signature)
    result = _compile(dispatcher, signature)
    with suppress(Exception), global_compiler_lock:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            cache.write(name, key, dumps(result._reduce()))
    return result


def _compile(dispatcher: Any, signature: Any) -> Any:
    dispatcher.compile(signature)
    return dispatcher.overloads[dispatcher.signatures[0]]

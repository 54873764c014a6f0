"""An object with named attributes, in compiled code: the `self` and the `feature` of a rule.

Its numbers lie side by side in memory. Only the attributes that are declared can be read, and only those that
are declared writable can be set, so a rule that tries anything else does not compile.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, models, register_model

from onlinelin.jit.compiler import Compiled, instruction
from onlinelin.jit.digest import digest

UNREADABLE = "cannot read the attribute"
UNWRITABLE = "cannot set the attribute"
_DOUBLE = cgutils.ir.DoubleType()


class Attributes(NamedTuple):
    fixed: tuple[str, ...]
    writable: tuple[str, ...] = ()
    """In memory these follow the fixed ones."""
    functions: tuple[tuple[str, Callable[..., Any]], ...] = ()

    @property
    def numbers(self) -> tuple[str, ...]:
        return self.fixed + self.writable


class _Fields(types.Type):
    def __init__(self, attributes: Attributes) -> None:
        self.attributes = attributes
        super().__init__(f"attributes_{digest(attributes)}")


@register_model(_Fields)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Fields) -> None:
        super().__init__(manager, kind, _DOUBLE.as_pointer())


@infer_getattr
class _Typing(AttributeTemplate):
    key = _Fields

    def generic_resolve(self, kind: _Fields, name: str) -> Any:
        if name in kind.attributes.numbers:
            return types.float64
        if function := dict(kind.attributes.functions).get(name):
            return self.context.resolve_value_type(function)
        raise TypingError(f"{UNREADABLE} {name}")


def _place(builder: Any, pointer: Any, position: int) -> Any:
    return builder.gep(pointer, [cgutils.intp_t(position)])


@lower_getattr_generic(_Fields)
def _emit_read(context: Any, builder: Any, kind: _Fields, pointer: Any, name: str) -> Any:
    if name not in kind.attributes.numbers:
        return context.get_dummy_value()
    return builder.load(_place(builder, pointer, kind.attributes.numbers.index(name)))


@lower_setattr_generic(_Fields)
def _emit_write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    attributes = signature.args[0].attributes
    if name not in attributes.writable:
        raise TypingError(f"{UNWRITABLE} {name}")
    value = context.cast(builder, args[1], signature.args[1], types.float64)
    builder.store(value, _place(builder, args[0], attributes.numbers.index(name)))


@cache
def viewer(attributes: Attributes) -> Compiled:
    """Make the compiled function that shows floats as an object with these attributes.

    It takes a contiguous array, or a tuple, whose copy then lasts until the caller returns.
    """
    kind = _Fields(attributes)

    def view(typing: Any, numbers: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if isinstance(numbers, types.Array):
                return context.make_array(numbers)(context, builder, args[0]).data
            return builder.bitcast(cgutils.alloca_once_value(builder, args[0]), _DOUBLE.as_pointer())

        return kind(numbers), emit

    return instruction(view)


@cache
def tuple_reader(size: int) -> Compiled:
    """Make the compiled function that gives the first floats of a contiguous array, and a zero, as a tuple."""
    kind = types.UniTuple(types.float64, size + 1)

    def read(typing: Any, array: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(array)(context, builder, args[0]).data
            values = [builder.load(_place(builder, data, position)) for position in range(size)]
            return context.make_tuple(builder, kind, [*values, _DOUBLE(0.0)])

        return kind(array), emit

    return instruction(read)


@cache
def stack_array(size: int) -> Compiled:
    """Make the compiled function that gives an array of this many floats, which lasts until its caller returns.

    The compiler keeps such an array in registers.
    """
    kind = types.Array(types.float64, 1, "C")

    def allocate(typing: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            array = context.make_array(kind)(context, builder)
            data = cgutils.alloca_once(builder, _DOUBLE, size=size)
            word = cgutils.intp_t(8)
            shape = [cgutils.intp_t(size)]
            context.populate_array(array, data=data, shape=shape, strides=[word], itemsize=word, meminfo=None)
            return array._getvalue()

        return kind(), emit

    return instruction(allocate)

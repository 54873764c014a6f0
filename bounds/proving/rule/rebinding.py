"""A function's own bytecode, with its constants exact, and with only what is modelled within its reach.

Whatever could mean one thing to Python and another to Numba is refused.
"""

import builtins
import dis
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType

import onlinelin as ol
from bounds.proving.algebra.terms import Unsupported
from bounds.proving.rule.numbers import FUNCTIONS, Number, number

_REFUSED_INSTRUCTIONS = {
    "IS_OP": "`is`", "UNARY_INVERT": "`~`", "STORE_GLOBAL": "`global`", "IMPORT_NAME": "`import`",
    "MATCH_CLASS": "a class pattern",
}  # fmt: skip


def compiled(function: object) -> Callable[..., object]:
    """A function that Numba compiles: a rule, one of our helpers, or one under `numba.njit`."""
    if isinstance(function, FunctionType):
        return _rebound(function, reached_when_compiled, is_compiled=True)
    source = getattr(function, "py_func", None)
    if not isinstance(source, FunctionType):
        raise Unsupported(f"{getattr(function, '__name__', type(function).__name__)} is not modelled")
    if getattr(function, "locals", True) or not getattr(function, "_can_compile", False):
        raise Unsupported(f"{source.__name__} is compiled with fixed types, which may round its numbers")
    return _rebound(source, _reached_from_njit, is_compiled=True)


def interpreted(function: FunctionType) -> Callable[..., object]:
    """A function that Python runs, such as a property that gives the rule a number."""
    return _rebound(function, _reached_when_interpreted, is_compiled=False)


class _Names(dict[str, object]):
    """A function's globals, each converted when it is first read."""

    def __init__(self, original: dict[str, object], convert: Callable[[object], object]) -> None:
        super().__init__(__builtins__={})
        self._original = vars(builtins) | original
        self._convert = convert

    def __missing__(self, name: str) -> object:
        return self._convert(self._original[name])


class _Module:
    def __init__(self, module: ModuleType, convert: Callable[[object], object]) -> None:
        self.__dict__["__parts"] = module, convert

    def __getattribute__(self, name: str) -> object:
        if name == "__dict__":
            return super().__getattribute__(name)
        module, convert = self.__dict__["__parts"]
        value = getattr(module, name)
        is_fixed = module.__name__.partition(".")[0] in ("math", "numpy", "onlinelin")
        return reached_when_compiled(value) if is_fixed else convert(value)


def _rebound(function: FunctionType, convert: Callable[[object], object], is_compiled: bool) -> Callable[..., object]:
    def call(*arguments: object, **keywords: object) -> object:  # not before, as a function may refer to itself
        copy = FunctionType(
            _exact_code(function.__code__, is_compiled),
            _Names(function.__globals__, convert),
            function.__name__,
            tuple(map(reached_when_compiled, function.__defaults__ or ())),
            tuple(CellType(convert(cell.cell_contents)) for cell in function.__closure__ or ()),
        )
        return copy(*arguments, **keywords)

    return call


def _exact_code(code: CodeType, is_compiled: bool) -> CodeType:
    if code.co_exceptiontable:
        raise Unsupported(f"{code.co_name} has a `try`, a `with` or a generator, which is not modelled")
    constants = [_exact_constant(constant, is_compiled) for constant in code.co_consts]
    for instruction in dis.get_instructions(code):
        refused = _REFUSED_INSTRUCTIONS.get(instruction.opname)
        if refused and (is_compiled or instruction.opname != "IS_OP"):
            raise Unsupported(f"{code.co_name} uses {refused}, which is not modelled")
    return code.replace(co_code=_with_small_integers(code.co_code, constants), co_consts=tuple(constants))


def _with_small_integers(bytecode: bytes, constants: list[object]) -> bytes:
    """From Python 3.14, an instruction holds a small integer itself. Move each to the end of the constants."""
    changed = bytearray(bytecode)
    for place in range(0, len(changed), 2):
        if dis.opname[changed[place]] == "LOAD_SMALL_INT":
            constants.append(number(changed[place + 1]))
            changed[place : place + 2] = dis.opmap["LOAD_CONST"], len(constants) - 1
    return bytes(changed)


def _exact_constant(constant: object, is_compiled: bool) -> object:
    if isinstance(constant, CodeType):
        return _exact_code(constant, is_compiled)
    if isinstance(constant, tuple):
        return tuple(_exact_constant(item, is_compiled) for item in constant)
    return number(constant) if type(constant) in (int, float) else constant


def reached_when_compiled(value: object, within: Callable[[object], object] | None = None) -> object:
    """What stands in for a global, a default or a module's member."""
    if value is None or value is ol.Step or isinstance(value, bool | str | Number):
        return value
    if isinstance(value, int | float):
        return number(value)
    if isinstance(value, ModuleType):
        return _Module(value, within or reached_when_compiled)
    if isinstance(value, tuple):
        items = [reached_when_compiled(item, within) for item in value]
        return getattr(type(value), "_make", tuple)(items)
    for function, stand_in in FUNCTIONS:
        if value is function:
            return stand_in
    if isinstance(value, FunctionType) and not hasattr(value, "digest"):
        raise Unsupported(f"{value.__name__} is not under numba.njit, so what is compiled for it may be other code")
    return compiled(value)


def _reached_from_njit(value: object) -> object:
    """Numba fixes these when it first compiles the function, and they may have been changed since."""
    is_fixed = isinstance(value, ModuleType) or any(value is known for known in (ol.step, ol.decay, ol.PASS))
    if not is_fixed and not any(value is function for function, _ in FUNCTIONS):
        raise Unsupported("a numba.njit function reads a global, which may have changed since it was compiled")
    return reached_when_compiled(value, _reached_from_njit)


def _reached_when_interpreted(value: object) -> object:
    return interpreted(value) if isinstance(value, FunctionType) else reached_when_compiled(value)

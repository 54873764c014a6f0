"""The library's groups of options, as options of a command. Their names, defaults and help are the library's own."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from onlinelin.io.options import given

File = Annotated[str, typer.Argument(help="A data file, plain, .gz, .bz2, .xz or .zip; or - for standard input.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_METAVARS = dict.fromkeys(("label", "weight", "text", "categorical", "numeric", "ignore"), "COLUMN") | {
    "missing": "MARKER",
    "param": "NAME=VALUE",
    "classes": "A,B",
    "cross": "A,B",
    "hash_bits": "BITS",
}
_SHORT_FLAGS = {"param": ["-p"]}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def help_of(owner: object, name: str) -> str:
    """Return what a docstring says of one of its `Args`."""
    found = re.search(rf"(?m)^\s+{name}: (.*)", owner.__doc__ or "")
    return found[1] if found else ""


def keywords(*groups: object) -> dict[str, Any]:
    """Return the options that were given in these groups, as the library's keywords."""
    return {name: value for group in groups for name, value in given(group).items()}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and hand the command the dataclass."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        own.name: own.annotation for own in parameters if dataclasses.is_dataclass(own.annotation)
    }
    flat = [own for own in parameters if own.name not in groups]
    flat += [_parameter(group, field) for group in groups.values() for field in dataclasses.fields(group)]

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return wrapper


def _parameter(group: type, field: dataclasses.Field[Any]) -> inspect.Parameter:
    """Return a field as an option: a switch, a whole number, text, or text that may be repeated."""
    text = help_of(group, field.name)
    name = flag(field.name)
    default = field.default
    kind: object = field.type
    if default == ():
        kind = list[str] | None
        default = None
        text += " Repeatable."
    elif kind == bool | None:
        name += f"/{flag(f'no_{field.name}')}"
    elif kind not in (bool, int, int | None):
        kind = str | None
    option = typer.Option(
        name,
        *_SHORT_FLAGS.get(field.name, ()),
        help=text,
        metavar=_METAVARS.get(field.name),
        rich_help_panel=group.__name__,
    )
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

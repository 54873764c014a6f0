"""Groups of options that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from onlinelin import catalog
from onlinelin.errors import require

File = Annotated[str, typer.Argument(help="A data file, plain, .gz, .bz2 or .zip; or - for standard input.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


_reading = functools.partial(_option, "Reading")
_learning = functools.partial(_option, "Learning")


@dataclass(frozen=True)
class Reading:
    format: Annotated[str | None, _reading("libsvm, vw, csv, parquet, jsonl, conll or conllu.")] = None
    label: Annotated[
        str | None, _reading("The label's name, or its number from 1; else the last.", metavar="COLUMN")
    ] = None
    text: Annotated[list[str] | None, _reading("Free text, for a bag of words. Repeatable.", metavar="COLUMN")] = None
    categorical: Annotated[
        list[str] | None, _reading("Categories that look like numbers. Repeatable.", metavar="COLUMN")
    ] = None
    ignore: Annotated[list[str] | None, _reading("Leave this out. Repeatable.", metavar="COLUMN")] = None
    missing: Annotated[list[str] | None, _reading("What marks a missing cell. Repeatable.", metavar="MARKER")] = None
    ignore_case: Annotated[bool, _reading("Turn labels to lower case.", "--ignore-case")] = False
    separator: Annotated[str | None, _reading("A character, tab or space.")] = None
    quote: Annotated[str | None, _reading("A character, or none.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,")] = None
    header: Annotated[bool | None, _reading("Whether the first line names the columns.", "--header/--no-header")] = None
    skip: Annotated[int | None, _reading("Lines above the table.")] = None
    encoding: Annotated[str | None, _reading("If not UTF-8.")] = None


@dataclass(frozen=True)
class Learning:
    parameter: Annotated[
        list[str] | None,
        _learning("Such as C=0.1 or kernel=rbf. Repeatable.", "--param", "-p", metavar="NAME=VALUE"),
    ] = None
    task: Annotated[str | None, _learning("binary, multiclass or regression; else told from the labels.")] = None
    classes: Annotated[str | None, _learning("All the labels. Of two, the negative comes first.", metavar="A,B")] = None
    one_vs_rest: Annotated[bool, _learning("One binary learner for each class.", "--one-vs-rest")] = False
    ngrams: Annotated[int, _learning("The longest run of words taken from --text.")] = 1
    hash_bits: Annotated[int | None, _learning("Hash the features into 2^BITS columns.", metavar="BITS")] = None
    standardize: Annotated[bool, _learning("Standardise numeric columns as they come.", "--standardize")] = False
    shuffle: Annotated[bool, _learning("Shuffle each epoch. This holds the file in memory.", "--shuffle")] = False
    seed: Annotated[int, _learning("For --shuffle.")] = 0

    def __post_init__(self) -> None:
        require(
            self.task in (None, "binary", "multiclass", "regression"),
            f"--task must be binary, multiclass or regression, not {self.task!r}",
        )
        require(self.seed >= 0, "--seed must be 0 or more")

    @property
    def parameters(self) -> dict[str, Any]:
        return catalog.parse_parameters(
            [*(self.parameter or ()), *([f"classes={self.classes}"] if self.classes else ())]
        )


@dataclass(frozen=True)
class Validation:
    window: Annotated[int, _option("Validation", "How many of the latest rows the recent figures cover.")] = 1000
    delay: Annotated[int, _option("Validation", "Each label arrives this many rows late.")] = 0


def given(group: Any) -> dict[str, Any]:
    """The options of a group that are not at their defaults."""
    values = ((field.name, getattr(group, field.name), field.default) for field in dataclasses.fields(group))
    return {name: value for name, value, default in values if value != default and value != []}


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer the fields of each dataclass parameter as options, and hand the command the dataclass."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)}
    flat = [p for p in parameters if p.name not in groups] + [
        inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type)
        for group in groups.values()
        for field in dataclasses.fields(group)
    ]

    @functools.wraps(command)
    def wrapper(**values: Any) -> Any:
        built = {
            name: group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        return command(**values, **built)

    wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return wrapper

"""The errors that the library raises on purpose, and messages that name options."""

from collections.abc import Callable
from typing import NamedTuple, Self


class Option(NamedTuple):
    """An option that a message names, with the value that it advises, if any. `str` spells it as a keyword."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """Text that remembers which options it names, so that each front end can spell them its own way.

    >>> message = Message("the first line may be data; use ", Option("header", False))
    >>> print(message)
    the first line may be data; use header=False
    >>> message.spelt(lambda option: f"--no-{option.name}")
    'the first line may be data; use --no-header'
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = ()
        for part in parts:
            message.parts += part.parts if isinstance(part, Message) else (part,)
        return message

    def spelt(self, spell: Callable[[Option], str]) -> str:
        """Return the text, with each option as `spell` writes it."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


class OnlinelinError(Exception):
    """The base of them all. `cause` is the message without the row, and `row` counts from 0."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        self.cause = cause
        self.row = row
        self.message = Message(cause) if row is None else Message(f"row {row}: ", cause)
        super().__init__(str(self.message))

    @property
    def options(self) -> tuple[str, ...]:
        """The names of the options that the message mentions."""
        return tuple(dict.fromkeys(part.name for part in self.message.parts if isinstance(part, Option)))

    def __reduce__(self) -> tuple[type[Self], tuple[str, int | None]]:
        return type(self), (self.cause, self.row)


class InputError(OnlinelinError, ValueError):
    """Data was refused, and the model is as it was before the call."""


class TooWideError(InputError):
    """The rows have more features than a fixed width or a full covariance can take."""


class ParameterError(OnlinelinError, ValueError):
    """A parameter is out of range, or two parts cannot be combined."""


class DivergenceError(OnlinelinError, ArithmeticError):
    """An update would have overflowed. The model has learnt the rows before `row`."""


class FileError(OnlinelinError, ValueError):
    """A data file or a saved model cannot be read. The message names the file and the place."""


def require(condition: object, *message: str | Option) -> None:
    """Raise a `ParameterError` unless the condition holds."""
    if not condition:
        raise ParameterError(Message(*message))

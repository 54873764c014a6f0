"""The errors that the library raises on purpose."""

from typing import Any


class OnlinelinError(Exception):
    """The base of them all. `cause` is the message without the row, and `row` counts from 0."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(cause if row is None else f"row {row}: {cause}")
        self.cause = cause
        self.row = row

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.row)


class InputError(OnlinelinError, ValueError):
    """Data was refused, and the model is as it was before the call."""


class TooWideError(InputError):
    """The rows have more features than a fixed width, or a full covariance, allows."""


class ParameterError(OnlinelinError, ValueError):
    """A parameter is out of range, or two parts cannot be combined."""


class DivergenceError(OnlinelinError, ArithmeticError):
    """An update would have overflowed. The model has learnt the rows before `row`."""


class FileError(OnlinelinError, ValueError):
    """A data file or a saved model cannot be read. The message names the file and the place."""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ParameterError(message)

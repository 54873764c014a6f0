"""Run several machines over the same rows, as a chain of stages, a block at a time."""

from typing import Any, NamedTuple, Protocol

from onlinelin.engine.batch import Batch
from onlinelin.engine.stage import Lesson, Program, Refusal, Stage, Window, refusal

WORK_AT_ONCE = 2**25
"""About how many values a block may touch. Ctrl-C is heard only between blocks."""


class Unit(Protocol):
    """What a task needs of a machine."""

    @property
    def state(self) -> Any: ...

    def rows_at_once(self, rows: Batch) -> int: ...

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, Any]:
        """Return the compiled function for the next n rows, and the state to give it. No lesson means scoring."""


class Task(NamedTuple):
    unit: Unit
    rows: Batch
    output: Any
    """As in `Stage`, but for all the rows."""


def run(tasks: list[Task], n: int, lesson: Lesson | None) -> Refusal | None:
    """Give each of n rows to every task in turn. Stop at a row that one refuses, and say which and why."""
    start = 0
    while start < n:
        stop = n
        for task in tasks if n > 1 else ():
            stop = min(stop, start + max(task.unit.rows_at_once(task.rows), 1))
        first, stage = link(tasks, lesson, start, stop, is_whole=stop - start == n)
        if status := first.call(stage, 0, stop - start):
            return refusal(status, start)
        start = stop
    return None


def link(tasks: list[Task], lesson: Lesson | None, start: int, stop: int, *, is_whole: bool) -> tuple[Program, Stage]:
    """Return the first program and stage of a chain over these rows."""
    if not is_whole:
        lesson = _cut(lesson, start, stop)
    windows: dict[int, Window] = {}
    stage: Any = None
    for unit, rows, output in reversed(tasks):
        if id(rows) not in windows:
            windows[id(rows)] = rows.window(start, stop)
        window = windows[id(rows)]
        if not is_whole and type(output) is not Window:
            output = _cut(output, start, stop)
        program, state = unit.program(window, lesson, output, stop - start)
        stage = Stage(program.entry, stage, state, window, lesson, output)
    return program, stage


def _cut(value: Any, start: int, stop: int) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_cut(array, start, stop) for array in value))
    return value if value is None or len(value) == 1 else value[start:stop]

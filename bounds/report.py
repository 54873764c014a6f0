"""What a check found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from bounds.recording.run import Ties
from bounds.result import Result
from onlinelin.display import markup
from onlinelin.display.text import table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADINGS = ("theorem", "verdict", "limits", "observed", "bound", "rounds audited")
_COLOURS = {"holds": "#1a8a4a", "violated": "#d62839"}  # both can be read on white and on black


class Report(Mapping[str, Result]):
    """The results of a check, by the theorems' names. Printing it gives a table; a notebook adds formulas."""

    def __init__(
        self,
        learner: str,
        n_rounds: int,
        results: Sequence[Result],
        notes: Sequence[str] = (),
        ties: Ties = "mistake",
        can_be_audited: bool = True,
    ) -> None:
        self.learner = learner
        self.n_rounds = n_rounds
        self.notes = tuple(notes)
        """What was found out about the learner, and why there was no audit if there was none."""
        self.ties = ties
        """The tie rule by which mistakes were counted."""
        self.can_be_audited = can_be_audited
        """False if the learner's scores were found not to be those of any weights."""
        self._results = {result.theorem: result for result in results}

    def __getitem__(self, theorem: str) -> Result:
        if theorem not in self._results:
            raise KeyError(f"{theorem!r} was not checked for {self.learner}; there are {', '.join(self)}")
        return self._results[theorem]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        """No theorem is violated and at least one holds, so that a check cannot pass on nothing."""
        verdicts = {result.verdict for result in self.values()}
        return "holds" in verdicts and "violated" not in verdicts

    def __repr__(self) -> str:
        return "\n".join([self._heading, table([_HEADINGS, *map(_cells, self.values())], left=3), *self._remarks])

    def _repr_html_(self) -> str:
        rows = []
        for result in self.values():
            name, verdict, *rest = map(markup.text, _cells(result))
            coloured = f'<b style="color: {_COLOURS.get(result.verdict, "inherit")}">{verdict}</b>'
            rows.append([name, markup.formula(result.inequality), coloured, *rest])
        parts = [
            f"<p><b>{markup.text(self._heading)}</b></p>",
            markup.table([_HEADINGS[0], "inequality", *_HEADINGS[1:]], rows, left=4),
            *(f"<p>{markup.text(remark)}</p>" for remark in self._remarks),
        ]
        return f"<div>{''.join(parts)}</div>"

    @property
    def _heading(self) -> str:
        return f"{self.learner}, {self.n_rounds:,} rounds"

    @property
    def _remarks(self) -> list[str]:
        """Each reason, once, with the theorems that have it; and then the notes."""
        theorems_by_reason: dict[str, list[str]] = {}
        for result in self.values():
            if result.reason:
                theorems_by_reason.setdefault(result.reason, []).append(result.theorem)
        return [*(f"{', '.join(names)}: {reason}" for reason, names in theorems_by_reason.items()), *self.notes]

    def to_dict(self) -> dict[str, object]:
        return {
            "learner": self.learner,
            "n_rounds": self.n_rounds,
            "ok": self.ok,
            "results": [result.to_dict() for result in self.values()],
            "ties": self.ties,
            "notes": list(self.notes),
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the count over time under its bounds, and return the axes."""
        from bounds import curves  # it imports Matplotlib, which is slow

        return curves.draw(ax, list(self.values()), self.learner)


def _cells(result: Result) -> tuple[str, ...]:
    numbers = (result.observed, result.bound, result.audited_rounds or None)
    return (result.theorem, result.verdict, result.quantity, *map(_number, numbers))


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.1f}" if 10 <= abs(value) < 1e6 else f"{value:.3g}"

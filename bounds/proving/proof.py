"""The verdict of `prove`, and its page."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from bounds.search.falsification import Counterexample
from onlinelin.display.text import printable

Verdict: TypeAlias = Literal["proved", "refuted", "unknown"]

_LONGEST_STREAM_SHOWN = 1000
"""In characters."""


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """What `prove` found. It is true only if the verdict is "proved". Printing it gives a short page."""

    verdict: Verdict
    """One of "proved", "refuted" and "unknown"."""
    learner: str
    theorem: str
    scope: str = ""
    """The open parameters and their ranges, in words."""
    reason: str = ""
    """The step that fails, or why the verdict is unknown."""
    stage: str = ""
    """If it is refuted, where: at the "rule", a "step", the "start", an "invariant" or the "bound"."""
    state: Mapping[str, Fraction] = field(default_factory=dict)
    """If it is refuted, the values at which the step fails."""
    inequality: str = ""
    sections: Sequence[Section] = ()
    search: Callable[[], Counterexample | None] | None = None

    @cached_property
    def counterexample(self) -> Counterexample | None:
        """If it is refuted, a stream that breaks the theorem, if one is found. The search waits until it is asked."""
        return self.search() if self.search else None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __repr__(self) -> str:
        lines = [self._title()]
        for heading, body in self._all_sections():
            lines += [f"{heading}:", *(f"  {line}" for line in body)]
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        """MathJax typesets the theorem's formula, and skips all else, which is in `code` and `pre`."""
        parts = [f"<p><strong><code>{html.escape(printable(self._title()))}</code></strong></p>"]
        if self.inequality:
            parts.append(f"<p>$${html.escape(self.inequality)}$$</p>")
        for heading, body in self._all_sections():
            text = html.escape("\n".join(map(printable, body)))
            parts.append(f'<p>{html.escape(heading)}:</p><pre style="white-space: pre-wrap">{text}</pre>')
        return f"<div>{''.join(parts)}</div>"

    def to_dict(self) -> dict[str, object]:
        """The verdict, in values that JSON can hold."""
        words = {name: getattr(self, name) for name in ("theorem", "learner", "scope", "verdict", "stage", "reason")}
        return words | {"state": {name: str(value) for name, value in self.state.items()}}

    def _title(self) -> str:
        return f"{self.verdict}: {self.theorem}, for {self.learner}" + (f" and {self.scope}" if self.scope else "")

    def _all_sections(self) -> list[Section]:
        if self.verdict == "unknown":
            return [Section("Why", [self.reason])]
        if self.verdict == "proved":
            return list(self.sections)
        found = self.counterexample
        if found is None:
            advice = "None was found. The state is beyond the search, or the proof needs an invariant against it."
            return [*self.sections, Section("A stream", [advice])]
        lines = repr(found).split("\n")
        if len(found.code) > _LONGEST_STREAM_SHOWN:
            lines = [lines[0], f"# Its {len(found.y):,} rows are in `proof.counterexample`."]
        return [*self.sections, Section("A stream", lines)]

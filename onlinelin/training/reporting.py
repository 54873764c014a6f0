"""What a run tells its caller on the way."""

from collections.abc import Callable
from typing import NamedTuple

from onlinelin.evaluation import Metrics


class Progress(NamedTuple):
    """How far a run has come."""

    share: float | None
    """The share that is done, if the input's size is known."""
    n_rows: int
    metrics: Metrics | None = None


OnNote = Callable[[str], None]
OnProgress = Callable[[Progress], None]


class Reporter:
    """Keeps a run's notes, and passes each new one on at once, as it does the progress."""

    def __init__(self, on_note: OnNote | None, on_progress: OnProgress | None = None) -> None:
        self.notes: list[str] = []
        self._on_note = on_note
        self._on_progress = on_progress

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            if self._on_note:
                self._on_note(text)

    def replace(self, outdated: list[str], current: list[str]) -> None:
        """Give the notes of a new plan, and forget those of the old one that no longer hold."""
        self.notes = [text for text in self.notes if text in current or text not in outdated]
        for text in current:
            self.note(text)

    def progress(self, progress: Progress) -> None:
        if self._on_progress:
            self._on_progress(progress)

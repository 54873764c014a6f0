"""A learner in the plane, round by round."""

import base64
import io
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from bounds.figures.pupil import Pupil
from bounds.figures.shared import GivenStream, pair_or, perceptron_for, scattered
from bounds.geometry.rows import Floats
from bounds.inputs import GivenLearner
from onlinelin.display.drawing import axes, panels
from onlinelin.display.spreadsheet import write_rows
from onlinelin.errors import require

MAX_FRAMES = 500
_SIZE = (5.4, 6.4)
_DOTS_PER_INCH = 90
_PALETTE = 250
_MILLISECONDS = {"quiet": 300, "eventful": 1100, "last": 3500}
_BEFORE = "0.45"
_MISTAKE = "#c1121f"


class _Round(NamedTuple):
    margin: float
    has_changed: bool

    @property
    def is_eventful(self) -> bool:
        return self.margin <= 0 or self.has_changed


class _Frame(NamedTuple):
    round: int
    """Counted from 1."""
    before: Floats
    """The scores of the grid."""
    after: Floats


class Animation:
    """What `animation` returns. It plays in a notebook."""

    def __init__(self, learner: GivenLearner, stream: GivenStream, epochs: int, frames: int) -> None:
        self._learner = learner
        self._stream = stream
        pupil = Pupil(learner, stream)
        self._plane = pupil.plane
        self._name = pupil.name
        self._is_binary = pupil.is_binary
        self._rounds = _play(pupil, epochs)
        self.rounds = _worth_showing(self._rounds, frames)
        """The round of each frame, counted from 1."""

    def __repr__(self) -> str:
        return f"<Animation of {self._name}: {len(self.rounds)} frames, {len(self._rounds):,} rounds>"

    def _repr_html_(self) -> str:
        source = base64.b64encode(self._gif).decode("ascii")
        return f'<img src="data:image/gif;base64,{source}" alt="A learner in the plane, round by round">'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a GIF."""
        require(Path(path).suffix.lower() == ".gif", f"{path} must end in .gif")
        Path(path).write_bytes(self._gif)

    def still(self, round: int, ax: Axes | None = None) -> Axes:
        """Draw one round, counted from 1, as for a slide."""
        require(1 <= round <= len(self._rounds), f"round must be from 1 to {len(self._rounds):,}, not {round!r}")
        frames = list(self._replay([round]))
        return self._draw(axes(ax), frames[0], self._arrow_scale(frames))

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each round, shown or not: the example, its margin, and what came of it."""
        plane = self._plane
        rows: list[tuple[object, ...]] = [("round", *plane.names, "label", "margin", "mistake", "changed")]
        for t, (margin, has_changed) in enumerate(self._rounds):
            example = t % len(plane.X)
            x = plane.X[example].tolist()
            rows.append((t + 1, *x, plane.labels[example], margin, int(margin <= 0), int(has_changed)))
        write_rows(path, rows)

    @cached_property
    def _gif(self) -> bytes:
        frames = list(self._replay(self.rounds))
        scale = self._arrow_scale(frames)
        ax = panels(size=_SIZE)[0]
        ax.figure.set_dpi(_DOTS_PER_INCH)
        canvas = FigureCanvasAgg(ax.figure)
        pictures: list[Image.Image] = []
        for frame in frames:
            ax.clear()
            self._draw(ax, frame, scale)
            if not pictures:
                canvas.draw()  # axes of a fixed shape need a second pass to find their place
            canvas.draw()
            ax.figure.set_layout_engine("none")  # so that the axes stay still
            pictures.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
        pauses = [_MILLISECONDS["eventful" if self._rounds[t - 1].is_eventful else "quiet"] for t in self.rounds]
        pauses[-1] = _MILLISECONDS["last"]
        return _as_gif(pictures, pauses)

    def _replay(self, rounds: list[int]) -> Iterator[_Frame]:
        pupil = Pupil(self._learner, self._stream)
        n = len(self._plane.X)
        done = 0
        for shown in rounds:
            for t in range(done, shown - 1):
                pupil.learn(t % n)
            before = pupil.scores(self._plane.grid)
            pupil.learn((shown - 1) % n)
            done = shown
            yield _Frame(shown, before, pupil.scores(self._plane.grid))

    def _draw(self, ax: Axes, frame: _Frame, arrow_scale: float | None) -> Axes:
        plane = self._plane
        n = len(plane.X)
        played = self._rounds[frame.round - 1]
        plane.shade(ax, frame.after)
        if played.has_changed:
            plane.outline(ax, frame.before, "boundary before", _BEFORE, "--")
        plane.outline(ax, frame.after)
        plane.draw_examples(ax, is_binary=self._is_binary, is_met=np.arange(n) < frame.round)
        x = plane.X[(frame.round - 1) % n]
        ring = _MISTAKE if played.margin <= 0 else _BEFORE
        ax.scatter(x[0], x[1], 290, facecolor="none", edgecolor=ring, linewidth=2, zorder=4)
        ax.scatter([], [], 70, facecolor="none", edgecolor=ring, linewidth=1.5, label="this round")
        ax.plot([], [], color=_BEFORE, linestyle="--", linewidth=1.2, label="before it")
        ax.plot([], [], color="black", linewidth=1.2, label="after it")
        if arrow_scale:
            for scores, colour in ((frame.before, _BEFORE), (frame.after, "black")):
                tip = arrow_scale * _slope(plane.grid, scores)
                ax.annotate("", tuple(tip), (0, 0), arrowprops={"arrowstyle": "-|>", "color": colour, "shrinkA": 0})
            label = "w" if arrow_scale == 1 else f"w × {arrow_scale:.2g}"
            ax.plot([], [], color="black", linewidth=1, marker=">", markersize=5, label=label)
        return plane.finish(ax, f"{self._name}\n{self._account(frame.round)}")

    def _account(self, round: int) -> str:
        played = self._rounds[round - 1]
        outcome = "right, with an update" if played.has_changed else "right"
        if played.margin <= 0:
            outcome = "a mistake"
        if round == len(self._rounds):
            last_pass = self._rounds[-len(self._plane.X) :]
            outcome += "; not converged" if any(late.is_eventful for late in last_pass) else "; converged"
        count = sum(earlier.margin <= 0 for earlier in self._rounds[:round])
        epoch = (round - 1) // len(self._plane.X) + 1
        return f"round {round:,}, pass {epoch}: {outcome}\nmistakes so far: {count:,}"

    def _arrow_scale(self, frames: list[_Frame]) -> float | None:
        """The factor that keeps w in the picture; or None, unless every score is w·x and the origin is in view."""
        grid = self._plane.grid
        room = min(grid.max(axis=0).min(), -grid.min(axis=0).max())
        if not self._is_binary or room <= 0:
            return None
        longest = 0.0
        for scores in (scores for frame in frames for scores in (frame.before, frame.after)):
            w = _slope(grid, scores)
            if np.abs(grid @ w - scores).max() > 1e-9 * np.abs(scores).max():
                return None
            longest = max(longest, float(np.abs(w).max()))
        if not longest:
            return None
        return 1.0 if 0.2 * room <= longest <= room else float(f"{0.7 * room / longest:.1g}")


def animation(
    learner: GivenLearner | None = None, stream: GivenStream | None = None, epochs: int = 10, frames: int = 60
) -> Animation:
    """A learner on a stream of two features, round by round, until a pass changes nothing.

    Args:
        learner: Any that `bounds.check` takes, if it learns rows. The default is the Perceptron.
        stream: Rows of two features, and their classes.
        epochs: The most passes.
        frames: The most frames, up to 500. If there are more rounds, it shows those with a mistake or an update; if
            there are more of those, an even selection.
    """
    require(isinstance(epochs, int) and epochs >= 1, f"epochs must be 1 or more, not {epochs!r}")
    require(isinstance(frames, int) and 2 <= frames <= MAX_FRAMES, f"frames must be from 2 to {MAX_FRAMES}")
    if learner is None:
        learner = perceptron_for(stream)
    return Animation(learner, pair_or(stream, lambda: scattered(14, 0.04, seed=7)), epochs, frames)


def _play(pupil: Pupil, epochs: int) -> list[_Round]:
    plane = pupil.plane
    signs = plane.signs if pupil.is_binary else None
    watched = np.vstack([plane.X[0], plane.X.mean(axis=0), plane.grid[[0, -1]]])
    rounds: list[_Round] = []
    for _ in range(epochs):
        for example, x in enumerate(plane.X):
            watched[0] = x
            before = pupil.scores(watched)
            pupil.learn(example)
            margin = _lead(before[0], plane.codes[example]) if signs is None else signs[example] * before[0]
            rounds.append(_Round(float(margin) + 0.0, not np.array_equal(before, pupil.scores(watched))))
        if not any(played.has_changed for played in rounds[-len(plane.X) :]):
            break
    return rounds


def _lead(scores: Floats, code: int) -> float:
    """A class that has not been met, or has no rival yet, has no lead."""
    if code >= len(scores) or len(scores) < 2:
        return 0.0
    return scores[code] - np.delete(scores, code).max()


def _worth_showing(rounds: list[_Round], frames: int) -> list[int]:
    """Every round up to the last eventful one, or else eventful ones alone; and then the last of all."""
    eventful = [t for t, played in enumerate(rounds, 1) if played.is_eventful]
    shown = eventful
    if eventful and eventful[-1] < frames:
        shown = list(range(1, eventful[-1] + 1))
    elif len(eventful) >= frames:
        shown = [eventful[place] for place in np.linspace(0, len(eventful) - 1, frames - 1).astype(int)]
    return sorted({*shown, len(rounds)})


def _slope(grid: Floats, scores: Floats) -> Floats:
    return np.linalg.lstsq(grid, scores)[0].astype(np.float64)


def _as_gif(pictures: list[Image.Image], pauses: list[int]) -> bytes:
    """All frames share one palette, so that each stores only the pixels that have changed."""
    samples = np.vstack([np.asarray(picture) for picture in pictures[:: max(1, len(pictures) // 4)]])
    palette = Image.fromarray(samples).quantize(_PALETTE, Image.Quantize.MEDIANCUT)
    colours = np.reshape(palette.getpalette() or [], (-1, 3))
    colours[colours.min(axis=1) >= 248] = 255  # else Pillow's inexact matching would grey the paper
    palette.putpalette(colours.ravel().tolist())
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=pauses, loop=0, optimize=True)
    return file.getvalue()

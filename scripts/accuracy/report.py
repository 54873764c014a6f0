"""The tables: each stream's figures beside the best peer's, and their summary."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from accuracy.ours import Ours
from accuracy.peers import PEERS
from accuracy.playing import MODES, figures_of
from accuracy.streams import Stream, streams

Figures = dict[str, dict[str, float]]
"""By mode, and then by name."""


class Result(NamedTuple):
    name: str
    is_held_out: bool
    is_text: bool
    ours: Figures
    peers: dict[str, Figures]

    def best(self, mode: str, figure: str, *, may_scale: bool = True) -> tuple[float, str]:
        """Return the lowest figure of any peer, and whose it is."""
        return min((own[mode][figure], name) for name, own in self.peers.items() if may_scale or "scaled" not in name)

    def ratio(self, mode: str, figure: str, *, may_scale: bool = True) -> float:
        """Return ours over the best peer's. Half an error is added to both, since either may have none."""
        padding = 0.5 if figure == "errors" else 0.0
        return (self.ours[mode][figure] + padding) / (self.best(mode, figure, may_scale=may_scale)[0] + padding)


def played(stream: Stream) -> Result:
    with warnings.catch_warnings(action="ignore"):
        peers = {name: figures_of(peer, stream) for name, peer in PEERS.items()}
    return Result(stream.name, stream.is_held_out, stream.source.is_text, figures_of(Ours, stream), peers)


def accuracy(folder: Path) -> None:
    print_tables([played(stream) for stream in streams(folder)])


def print_tables(results: list[Result]) -> None:
    _table(["streams won; ours over theirs", "log-loss", "errors", "errors on text", "RMSE"], _summaries(results))
    _table(["stream", "log-loss or RMSE", "best peer's", "whose", "errors", "best peer's"], map(_details, results))


def _summaries(results: list[Result]) -> Iterable[list[str]]:
    held_out = [result for result in results if result.is_held_out]
    yield _summary("all", results, "progressive")
    yield _summary("those used in design", [result for result in results if not result.is_held_out], "progressive")
    yield _summary("those held out", held_out, "progressive")
    yield _summary("all, with no scaler for the peers", results, "progressive", may_scale=False)
    for mode, title in zip(MODES[1:], ("frozen after 70%", "labels 100 rows late"), strict=True):
        yield _summary(f"all, {title}", results, mode)
        yield _summary(f"held out, {title}", held_out, mode)


def _summary(title: str, results: list[Result], mode: str, *, may_scale: bool = True) -> list[str]:
    def cell(figure: str, is_wanted: Callable[[Result], bool] = lambda result: True) -> str:
        chosen = [result for result in results if figure in result.ours[mode] and is_wanted(result)]
        ratios = [result.ratio(mode, figure, may_scale=may_scale) for result in chosen]
        return f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}; {geometric_mean(ratios):.2f}"

    return [title, cell("log-loss"), cell("errors"), cell("errors", lambda result: result.is_text), cell("RMSE")]


def _details(result: Result) -> list[str]:
    """A figure that is no better than the best peer's is in bold."""
    cells = [result.name + (" (held out)" if result.is_held_out else "")]
    for figure, own in result.ours["progressive"].items():
        best, whose = result.best("progressive", figure)
        form = ",.0f" if figure == "errors" or max(own, best) >= 100 else "#.3g"
        cells += [format(own, form) if own < best else f"**{own:{form}}**", format(best, form)]
        cells += [] if figure == "errors" else [whose]
    return cells + [""] * (6 - len(cells))


def _table(titles: list[str], rows: Iterable[list[str]]) -> None:
    print()
    for cells in (titles, ["---"] * len(titles), *rows):
        print(f"| {' | '.join(cells)} |")

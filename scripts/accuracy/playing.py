"""Three ways to test a learner on a stream, and the figures of its answers."""

from typing import Any

import numpy as np

from accuracy.peers import Player
from accuracy.streams import Stream

FROZEN_AFTER = 0.7
DELAY = 100
MODES = ("progressive", "frozen", "late")
_LEAST_PROBABILITY = 1e-6


def figures_of(make_player: Any, stream: Stream) -> dict[str, dict[str, float]]:
    """Return the figures in each mode: predict then learn; stop learning after 70%; and labels 100 rows late."""
    n = len(stream.y)
    cut = int(FROZEN_AFTER * n)
    player: Player = make_player(stream)
    answers = []
    for t in range(n):
        if t == cut:
            frozen = [player.predict(later) for later in range(cut, n)]
        answers.append(player.predict(t))
        player.learn(t)
    player = make_player(stream)
    late = []
    for t in range(n):
        late.append(player.predict(t))
        if t >= DELAY:
            player.learn(t - DELAY)
    return {
        "progressive": figures(answers, stream.y),
        "frozen": figures(frozen, stream.y[cut:]),
        "late": figures(late, stream.y),
    }


def figures(answers: Any, y: Any) -> dict[str, float]:
    """A probability counts as at least 10⁻⁶, which spares a peer that is sure and wrong."""
    answers = np.array(answers, float)
    with np.errstate(all="ignore"):
        if answers.ndim == 1:
            return {"RMSE": float(np.nan_to_num(np.sqrt(np.mean((answers - y) ** 2)), nan=np.inf, posinf=np.inf))}
        chances = np.nan_to_num(answers[np.arange(len(y)), y]).clip(_LEAST_PROBABILITY)
    return {"log-loss": float(-np.log(chances).mean()), "errors": float((answers.argmax(axis=1) != y).sum())}

"""Progressive validation: each example is predicted before it is learnt, so every guess is a test."""

from onlinelin.evaluation.metrics import Metrics, chunks, metrics_for
from onlinelin.evaluation.progressive import Progressive, progressive

__all__ = ["Metrics", "Progressive", "chunks", "metrics_for", "progressive"]

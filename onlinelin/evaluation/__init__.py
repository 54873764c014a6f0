"""Progressive validation: each example is predicted before it is learnt, so every guess is a test."""

from onlinelin.evaluation.chunking import chunks
from onlinelin.evaluation.kinds import metrics_for
from onlinelin.evaluation.metrics import Metrics
from onlinelin.evaluation.progressive import Answers, Progressive, progressive

__all__ = ["Answers", "Metrics", "Progressive", "chunks", "metrics_for", "progressive"]

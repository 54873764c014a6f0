"""Figures for slides. Each function draws on the `ax` given, or on new axes, and returns them.

A `stream` is a pair (X, y), in any form that the learners take.
"""

from bounds.figures.boundaries import decision_boundary
from bounds.figures.gallery import FIGURES, save_all
from bounds.figures.losses import cumulative_linear_hinge, linear_hinge_loss, loss_functions
from bounds.figures.margins import margin_by_pass
from bounds.figures.mistakes import (
    mistakes_against_margin,
    mistakes_against_noise,
    mistakes_over_time,
    report_curves,
    winnow_against_perceptron,
)

__all__ = [
    "FIGURES",
    "cumulative_linear_hinge",
    "decision_boundary",
    "linear_hinge_loss",
    "loss_functions",
    "margin_by_pass",
    "mistakes_against_margin",
    "mistakes_against_noise",
    "mistakes_over_time",
    "report_curves",
    "save_all",
    "winnow_against_perceptron",
]

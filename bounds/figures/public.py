"""The names of `bounds.figures`."""

from bounds.figures.animating import Animation, animation
from bounds.figures.boundaries import decision_boundary, losses_under_outliers
from bounds.figures.budgets import errors_against_budget
from bounds.figures.drift import changing_expert, expert_weights, tracking
from bounds.figures.gallery import FIGURES, save_all
from bounds.figures.losses import cumulative_linear_hinge, linear_hinge_loss, loss_functions
from bounds.figures.margins import margin_and_radius, margin_by_pass
from bounds.figures.mistakes import (
    mistakes_against_margin,
    mistakes_against_noise,
    mistakes_over_time,
    report_curves,
    winnow_against_perceptron,
)
from bounds.figures.proofs import average_margin, novikoff_proof
from onlinelin.display.spreadsheet import write_csv

__all__ = [
    "FIGURES",
    "Animation",
    "animation",
    "average_margin",
    "changing_expert",
    "cumulative_linear_hinge",
    "decision_boundary",
    "errors_against_budget",
    "expert_weights",
    "linear_hinge_loss",
    "loss_functions",
    "losses_under_outliers",
    "margin_and_radius",
    "margin_by_pass",
    "mistakes_against_margin",
    "mistakes_against_noise",
    "mistakes_over_time",
    "novikoff_proof",
    "report_curves",
    "save_all",
    "tracking",
    "winnow_against_perceptron",
    "write_csv",
]

"""Figures for slides. Each function draws on the `ax` given, or on new axes, and returns them."""

from bounds.figures.gallery import (
    FIGURES,
    cumulative_linear_hinge,
    decision_boundary,
    linear_hinge_loss,
    loss_functions,
    margin_by_pass,
    mistakes_against_margin,
    mistakes_against_noise,
    mistakes_over_time,
    report_curves,
    save_all,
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

"""The five families on generated streams, each beside its bound."""

from pathlib import Path

import onlinelin as ol
from bounds import figures, streams
from bounds.checking import check
from onlinelin.display import drawing
from onlinelin.display.text import table


def demonstrate(plot: Path) -> bool:
    """Print the table, save the plot, and say whether every bound held."""
    separable = streams.separable(2000, 20, margin=0.1)
    noisy = streams.noisy(separable, 0.03)
    boolean = streams.disjunction(2000, 200)
    cases = (
        ("Perceptron", ol.Perceptron(fit_intercept=False), "margin 0.1", separable, "novikoff"),
        ("Perceptron", ol.Perceptron(fit_intercept=False), "3% of labels flipped", noisy, "hinge"),
        ("kernel Perceptron", ol.KernelPerceptron(), "two circles", streams.circles(2000), "novikoff"),
        ("Winnow", ol.Winnow(), "an OR of 3 in 200", boolean, "littlestone"),
        ("PA-I", ol.PassiveAggressive(fit_intercept=False), "3% of labels flipped", noisy, "pa1"),
        ("ROMMA", ol.ROMMA(fit_intercept=False), "margin 0.1", separable, "romma"),
    )
    rows: list[tuple[object, ...]] = [("learner", "stream of 2,000", "theorem", "verdict", "mistakes", "bound")]
    reports = []
    for ax, (name, learner, kind, stream, theorem) in zip(drawing.panels(2, 3, (3.9, 2.9)), cases, strict=True):
        report = check(learner, *stream, theorems=theorem)
        reports.append(report)
        result = report[theorem]
        rows.append((name, kind, theorem, result.verdict, result.observed, f"{result.bound:.1f}"))
        figures.report_curves(report, ax, title=f"{name}: {kind}")
    print(table(rows, left=4))
    drawing.save(ax, plot)
    print(f"\nsaved {plot}")
    return all(report.ok for report in reports)

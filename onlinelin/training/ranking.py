"""`compare`: several learners on one reading of a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from onlinelin import catalog
from onlinelin.display.text import table
from onlinelin.errors import OnlinelinError
from onlinelin.evaluation import Metrics
from onlinelin.io.examples import Examples
from onlinelin.io.sources import Data
from onlinelin.model.base import Model
from onlinelin.training import planning
from onlinelin.training.balancing import BALANCED
from onlinelin.training.epochs import lack_of_memory
from onlinelin.training.feed import Feed
from onlinelin.training.options import Learning, Recipe, require_data
from onlinelin.training.order import settle_order
from onlinelin.training.reporting import OnProgress, Progress, Reporter
from onlinelin.training.survey import SORTED, LabelSurvey, Survey
from onlinelin.training.teaching import Teacher


class Entry(NamedTuple):
    """A learner's place in a comparison: its name, its trained model, and its progressive scores."""

    name: str
    model: Model
    metrics: Metrics


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns. `print` shows its table."""

    ranking: list[Entry]
    """The learners that finished, best first: by AUC, by macro F1 for many classes, or by R²."""
    left_out: dict[str, str]
    """Why each of the others did not."""
    notes: list[str]
    """What was decided, and what to beware of."""
    task: str
    n_rows: int

    def __str__(self) -> str:
        best = self.ranking[0].metrics
        merit, _ = best.merit()
        shared = set.intersection(*(set(entry.metrics.overall()) for entry in self.ranking))
        names = [name for name in best.overall() if name in shared and name != merit]
        rows: list[tuple[object, ...]] = [("learner", *(name.replace("_", " ") for name in (merit, *names)), "updates")]
        for name, model, metrics in self.ranking:
            rows.append((name, metrics.merit()[1], *map(metrics.overall().get, names), model.n_updates))
        baseline = {"auc": 0.5} | best.baseline()
        return table([*rows, ("(baseline)", *map(baseline.get, (merit, *names)), None)])


def compare(
    path: Data, *, learner: str | Sequence[str] | None = None, on_progress: OnProgress | None = None, **options: Any
) -> Comparison:
    """Read a file once, and rank learners by progressive validation.

    Args:
        path: As for `train`.
        learner: The learners to try; else a standard field.
        on_progress: Called with a `Progress` after each batch.
        options: The fields of `onlinelin.io.Reading`, `Learning` and `Validation`.
    """
    require_data(path)
    names = [learner] if isinstance(learner, str) else list(learner or ())
    recipe = Recipe.from_keywords(None, options)
    reporter = Reporter(None, on_progress)
    with Feed(path, recipe.reading, seed=recipe.learning.shuffling_seed) as feed:
        recipe, notes = settle_order(feed, recipe)
        result = planning.with_second_thoughts(
            feed, recipe, lambda survey: _race(feed, names, recipe, survey, reporter)
        )
    return replace(result, notes=[*notes, *result.notes])


def _race(feed: Feed, names: list[str], recipe: Recipe, survey: Survey, reporter: Reporter) -> Comparison:
    names = names or _field(planning.task_of(recipe.learning, survey), recipe.learning)
    plans = {name: planning.plan(name, recipe.learning, survey) for name in names}
    lead = plans[names[0]]
    task = lead.grounds.task
    runners = {name: Teacher(plan.model, recipe) for name, plan in plans.items()}
    left_out: dict[str, str] = {}
    labels = LabelSurvey()
    for _, examples in feed.epoch(0):
        labels.add(examples)
        planning.require_same_task(lead.grounds, labels, can_restart=feed.can_restart)
        for name, runner in list(runners.items()):
            if error := _failure(runner, examples, labels):
                left_out[name] = error.message
                del runners[name]
                if not runners:
                    raise error
        reporter.progress(Progress(examples.progress, labels.n_rows))
    if doubt := planning.doubt(lead.grounds, recipe, labels):
        raise doubt

    ranking = [Entry(name, runner.model, runner.validation.finish()) for name, runner in runners.items()]
    notes = [entry.metrics.caveat for entry in ranking if entry.metrics.caveat]
    if labels.is_sorted and task != "regression":
        notes.append(SORTED)
    if recipe.learning.balanced:
        notes.append(BALANCED)
    notes += survey.notes
    notes += [note for name in runners for note in plans[name].settings]
    ranking.sort(key=lambda entry: -entry.metrics.merit()[1])
    if all(entry.metrics.failure for entry in ranking):
        notes.append(f"even with {ranking[0].name}, {ranking[0].metrics.failure}")
    return Comparison(ranking, left_out, list(dict.fromkeys(notes)), task, labels.n_rows)


def _field(task: str, learning: Learning) -> list[str]:
    """Return the standard field. The default takes no settings, so it is left out if there are any."""
    has_settings = learning.one_vs_rest or set(learning.param) - {"classes"}
    return [name for name in catalog.FIELDS[task] if not (has_settings and name in catalog.WITHOUT_SETTINGS)]


def _failure(runner: Teacher, examples: Examples, labels: LabelSurvey) -> OnlinelinError | None:
    """Feed one learner a batch, and return the error that puts it out of the race, if any."""
    try:
        runner.teach(examples)
    except OnlinelinError as error:
        return error
    except MemoryError:
        return lack_of_memory(runner.model, examples, labels)
    return None

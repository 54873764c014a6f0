"""`prepare`: a file's rows and the model that `train` would start from, for a caller who does the training."""

from typing import Any, NamedTuple

from onlinelin import catalog
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.sources import Data
from onlinelin.model.base import Model
from onlinelin.training import planning
from onlinelin.training.feed import Feed
from onlinelin.training.options import Recipe, require_data
from onlinelin.training.order import settle_order


class Prepared(NamedTuple):
    """What `prepare` returns: a model that has learnt nothing, all the rows as it takes them, and notes."""

    model: Model
    examples: Examples
    notes: list[str]


def prepare(path: Data, *, learner: str | None = None, classifier: str | None = None, **options: Any) -> Prepared:
    """Read a whole file, in the order of `train`'s first epoch, and build a model for it.

    Args:
        path: As for `train`.
        learner: As for `train`.
        classifier: The learner to take if none is named, and the labels are classes.
        options: The fields of `onlinelin.io.Reading` and `Learning`.
    """
    require_data(path)
    recipe = Recipe.from_keywords(learner, options)
    with Feed(path, recipe.reading, seed=recipe.learning.shuffling_seed) as feed:
        recipe, notes = settle_order(feed, recipe)
        examples = concatenate([batch for _, batch in feed.epoch(0)])
    survey = planning.new_survey(examples, recipe)
    survey.add([examples])
    if classifier and not learner:
        task = planning.task_of(recipe.learning, survey)
        learner = classifier if task in ("binary", "multiclass") else catalog.DEFAULTS[task]
    plan = planning.plan(learner, recipe.learning, survey)
    if doubt := planning.doubt(plan.grounds, recipe, survey.labels):
        raise doubt
    return Prepared(plan.model, examples, [*plan.notes, *survey.notes, *notes])

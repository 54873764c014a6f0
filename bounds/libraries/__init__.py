"""scikit-learn's estimators and River's models, as learners that a check can play. Neither library is imported."""

from bounds.libraries.adapter import Adapter, ancestors
from bounds.libraries.river import RiverModel
from bounds.libraries.scikit_learn import Estimator

__all__ = ["Adapter", "adapted"]


def adapted(model: object) -> Adapter | None:
    """Return an untrained copy of a model of either library, in its adapter; or None for anything else."""
    score_one = getattr(type(model), "score_one", None)
    if score_one and not getattr(score_one, "__module__", "").startswith("river."):  # the user has adapted it
        return None
    if "BaseEstimator" in ancestors(model, "sklearn"):
        return Estimator(model)
    if "Estimator" in ancestors(model, "river"):
        return RiverModel(model)
    return None

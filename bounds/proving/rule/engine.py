"""Which of the engine's parts a learner is made of, and whether the prover models them all.

A part is recognised by being the very one that a known learner has, so a new part is refused until it is listed here.
"""

from collections.abc import Iterator
from types import FunctionType
from typing import NamedTuple

import onlinelin as ol
from bounds.proving.algebra.terms import Unsupported
from bounds.recording.run import Kind

_SETTINGS = {"constants", "gamma", "coef0", "seed"}
"""Those that change only what the row z is. Any other must be zero."""

_MAY_BE_OVERRIDDEN = {
    "rule", "has_probabilities", "_check", "_needs", "_weighs", "_joint_head", "_is_symmetric", "_fields", "_declared",
    "__module__", "__doc__", "__annotations__", "__init__", "__repr__", "__match_args__", "__dataclass_fields__",
    "__dataclass_params__", "__firstlineno__", "__static_attributes__", "__replace__", "__annotate_func__",
    "__annotations_cache__", "__dict__", "__weakref__", "__post_init__",
}  # fmt: skip


class Parts(NamedTuple):
    """What the engine would compile."""

    owner: ol.Classifier | ol.Regressor
    """The learner whose rule it is."""
    kind: Kind
    numbers: dict[str, float]
    """The fixed numbers on the rule's `self`."""
    state: dict[str, float]
    """The declared numbers, and their starts."""
    functions: dict[str, object]
    honours: frozenset[str]
    """What a rule may use beyond a step's gain."""
    has_kernel: bool


def parts_of(learner: object) -> Parts:
    """Raises Unsupported unless every round is w ← keep·w + gain·z, as the learner's `rule` decides."""
    owner = learner.learner if isinstance(learner, ol.Multiclass) else learner
    if not isinstance(learner, ol.Learner) or not isinstance(owner, ol.Classifier | ol.Regressor):
        raise Unsupported("it is not an onlinelin learner with one `rule`, so there is no rule to run on symbols")
    if owner.parameters.get("budget"):
        raise Unsupported("a budget evicts stored examples, which is not a step of the rule")
    _require_no_overrides(learner, set())
    _require_no_overrides(owner, set(owner.parameters))

    design = learner._design_for(learner.width)
    plain = ol.Perceptron()._design(0)
    if design.rule.move:
        raise Unsupported("a `feature_rule` moves each weight in its own way, which inner products do not capture")
    if design.has_kernel:
        spaces = [ol.kernels.kernelised(design, owner.parameters["kernel"]).space]
    else:
        spaces = [plain.space, ol.Pegasos()._design(0).space, ol.ROMMA()._design(0).space]
    if design.space not in spaces:
        raise Unsupported("its steps are not w ← keep·w + gain·z: it has a link, a covariance or a space of its own")
    if design.observer is not plain.observer:
        raise Unsupported("it predicts with other weights than those that its rule moves; try `model.base`")
    for name, value in design.settings.items():
        if value and name not in _SETTINGS:
            raise Unsupported(f"its {name} is not modelled")
    kinds: dict[object, Kind] = {
        plain.head: "binary",
        ol.Multiclass()._design(0).head: "multiclass",
        ol.PassiveAggressiveRegressor()._design(0).head: "regression",
    }
    if design.head not in kinds:
        raise Unsupported("its step is not along one row, or one row against its best rival")

    attributes = design.rule.attributes
    values = dict(zip(attributes.numbers, design.attributes, strict=True))
    return Parts(
        owner,
        kinds[design.head],
        {name: values[name] for name in attributes.fixed},
        {name: values[name] for name in attributes.writable},
        dict(attributes.functions),
        design.parts.honours,
        design.has_kernel,
    )


def is_ours(kind: type) -> bool:
    return kind is object or kind.__module__.startswith("onlinelin.")


def _require_no_overrides(learner: ol.Learner, parameters: set[str]) -> None:
    """A subclass could otherwise learn by other means than its rule."""
    for name in _overridden(learner):
        if name not in _MAY_BE_OVERRIDDEN | parameters:
            raise Unsupported(f"{type(learner).__name__} overrides `{name}`, and only its `rule` is run on symbols")


def _overridden(learner: ol.Learner) -> Iterator[str]:
    kinds = type(learner).__mro__
    inherited = {name for kind in kinds if is_ours(kind) for name in vars(kind)}
    inherited |= {"__getattr__", "__getattribute__", "__new__"}
    for kind in kinds:
        if not is_ours(kind):
            yield from (name for name in vars(kind) if name in inherited)
        else:
            yield from (name for name in vars(learner) if isinstance(vars(kind).get(name), FunctionType))

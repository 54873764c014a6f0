"""Weights that a `feature_rule` moves one at a time, with its declared values for each feature beside them."""

from dataclasses import replace
from functools import cache
from typing import Any

from onlinelin.engine.rows import Row, over_row
from onlinelin.engine.rule import Rule
from onlinelin.engine.spaces import Space, always_finite
from onlinelin.engine.spaces.euclidean import SCALED, shrink
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import jitable
from onlinelin.jit.fields import stack_array, viewer

_X, _PUSH, _WEIGHT = range(3)  # a feature's numbers; its declared values follow


@cache
def per_feature_space(rule: Rule, is_trusted: bool) -> Space:
    """A rule that is not trusted is first tried on each feature of the row, in case it gives NaN."""
    feature_rule: Any = rule.move
    frozen = rule.frozen
    n_planes = 1 + len(rule.per_feature)
    as_feature = viewer(rule.feature)
    feature_room = stack_array(_WEIGHT + n_planes)
    self_room = stack_array(len(rule.attributes.numbers))

    @jitable
    def move(numbers: Floats, j: int, value: float, args: Any) -> None:
        planes, learner, gain, scale = args
        numbers[_X] = value
        numbers[_PUSH] = gain * value
        for plane in range(n_planes):
            numbers[_WEIGHT + plane] = planes[plane, j]
        numbers[_WEIGHT] *= scale
        feature_rule(learner, as_feature(numbers))

    @over_row
    def move_all(j: int, value: float, args: Any) -> tuple[float, float]:
        if value != 0.0:
            numbers = feature_room()
            move(numbers, j, value, args[:4])
            numbers[_WEIGHT] *= args[4]
            for plane in range(n_planes):
                args[0][plane, j] = numbers[_WEIGHT + plane]
        return 0.0, 0.0

    @over_row
    def count_faults(j: int, value: float, args: Any) -> tuple[float, float]:
        faults = 0.0
        if value != 0.0:
            numbers = feature_room()
            move(numbers, j, value, args)
            faults += not abs(numbers[_WEIGHT]) < 1e154
            for plane in range(1, n_planes):
                faults += numbers[_WEIGHT + plane] != numbers[_WEIGHT + plane]
        return faults, 0.0

    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        shrink(state, k, step.keep)
        if step.gain != 0.0:
            scale = state.registers[k].scale
            move_all(row, (state.table[k], frozen(state.attributes, k, self_room()), step.gain, scale, 1.0 / scale))

    @jitable
    def stays_finite(state: State, k: int, row: Row, step: Step) -> bool:
        if step.gain == 0.0:
            return True
        learner = frozen(state.attributes, k, self_room())
        return count_faults(row, (state.table[k], learner, step.gain, state.registers[k].scale * step.keep))[0] == 0.0

    return replace(
        SCALED,
        planes={"weights": 0.0, **{f"feature.{name}": start for name, start in rule.per_feature.items()}},
        honours=SCALED.honours | {"feature_rule"},
        apply=apply,
        stays_finite=always_finite if is_trusted else stays_finite,
    )

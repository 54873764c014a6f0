"""Weights that a `feature_rule` moves one at a time, with its declared values for each feature beside them."""

from dataclasses import replace
from functools import cache
from typing import Any

from onlinelin.engine.rows import Row, over_row
from onlinelin.engine.rule import PUSH, WEIGHT, Rule, X
from onlinelin.engine.spaces import Space, always_finite
from onlinelin.engine.spaces.euclidean import SCALED, shrink
from onlinelin.engine.state import State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, jitable
from onlinelin.jit.fields import stack_array


@cache
def _splitter(n_planes: int) -> Compiled:
    """Make `planes_of(state, k)`, a tuple of vectors. A loop over the planes of one matrix would not vectorise."""
    if n_planes == 1:
        return jitable(lambda state, k: (state.table[k, 0],))
    earlier = _splitter(n_planes - 1)
    return jitable(lambda state, k: earlier(state, k) + (state.table[k, n_planes - 1],))  # noqa: RUF005


@cache
def per_feature_space(rule: Rule, is_trusted: bool, follows_every_row: bool = False) -> Space:
    """A rule that is not trusted is first tried on each feature of the row, in case it gives NaN."""
    feature_rule: Any = rule.move
    draft = rule.draft
    n_planes = 1 + len(rule.per_feature)
    feature_room = stack_array(WEIGHT + n_planes)
    planes_of = _splitter(n_planes)

    def visitor(is_trial: bool) -> Compiled:
        @over_row
        def visit(j: int, value: float, args: Any) -> tuple[float, float]:
            """A zero's result is dropped, not skipped, so that a dense row can go through in vectors."""
            planes, learner, gain, scale, inverse_scale = args
            numbers = feature_room()
            numbers[X] = value
            numbers[PUSH] = gain * value
            for plane in range(n_planes):
                numbers[WEIGHT + plane] = planes[plane][j]
            numbers[WEIGHT] *= scale
            feature_rule(learner, numbers)
            is_sound = abs(numbers[WEIGHT]) < 1e154
            numbers[WEIGHT] *= inverse_scale
            for plane in range(n_planes):
                new = numbers[WEIGHT + plane]
                is_sound &= new == new
                if not is_trial and value != 0.0:
                    planes[plane][j] = new
            return 0.0 if is_sound | (value == 0.0) else 1.0, 0.0

        return visit

    move_all = visitor(is_trial=False)
    count_faults = visitor(is_trial=True)

    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        shrink(state, k, step.keep)
        if follows_every_row or step.gain != 0.0:
            scale = state.registers[k].scale
            move_all(row, (planes_of(state, k), draft(state.attributes, k), step.gain, scale, 1.0 / scale))

    @jitable
    def stays_finite(state: State, k: int, row: Row, step: Step) -> bool:
        if step.gain == 0.0 and not follows_every_row:
            return True
        learner = draft(state.attributes, k)
        scale = state.registers[k].scale * step.keep
        return count_faults(row, (planes_of(state, k), learner, step.gain, scale, 1.0))[0] == 0.0

    return replace(
        SCALED,
        planes={"weights": 0.0, **{f"feature.{name}": start for name, start in rule.per_feature.items()}},
        honours=SCALED.honours | {"feature_rule"},
        apply=apply,
        follows_every_row=follows_every_row,
        stays_finite=always_finite if is_trusted else stays_finite,
    )

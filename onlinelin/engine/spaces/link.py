"""Weights w = f⁻¹(θ) for a link f, where θ is the sum of the steps.

θ is the only true state, so a weight that has underflowed can recover. Beside it lies a cache of the
unnormalised weights over 2^shift, and a running normaliser. A round that changes nothing is therefore
one dot product, and an update takes exponentials of the row's own features only.
"""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onlinelin.engine.rows import Row, entry, first_over_row, is_dense, over_row
from onlinelin.engine.spaces import Space, no_norm, plain_length
from onlinelin.engine.spaces.euclidean import cap
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, by_type, jitable
from onlinelin.jit.fields import stack_array
from onlinelin.jit.primitives import exp2, log2, multiply_add

CACHE, THETA, MASS = 0, 1, 2
_LARGEST = sys.float_info.max
_SMALLEST = sys.float_info.min
_SAFE = 2.0**200
_CHUNK = 128
_chunk = stack_array(_CHUNK)


class LinkFunctions(NamedTuple):
    """A link in compiled form. `shape` is the ledger's (slope, start, p), and `level` a base-2 logarithm."""

    level: Compiled
    """(θ, shape) -> the level of the unnormalised weight's size, or a bound close above it."""
    weight: Compiled
    """(θ, shift, shape) -> the unnormalised weight over 2^shift, and its term of the normaliser."""
    normaliser: Compiled
    """(the sum of those terms, shift, shape) -> the level of true weight over cached weight."""
    at_zero: Callable[[float, int], tuple[float, float, float]]
    """(start, number of weights), in Python -> the cached weight, its term and true over cached, at θ = 0."""


@jitable
def _whole_vectors(size: int) -> int:
    return (size + 15) // 16 * 16


@jitable
def _shape(state: State) -> tuple[float, float, float]:
    ledger = state.ledger[0]
    return ledger.slope, ledger.start, ledger.p


@first_over_row
def _dot_and_size(j: int, value: float, args: Any) -> tuple[float, float]:
    term = args[0][j] * value
    return term, abs(term)


@jitable
def _add_product(total: float, lost: float, size: float, a: float, b: float) -> tuple[float, float, float]:
    """Add a·b to `total`, what rounding drops to `lost` (Knuth's error-free sum), and |a·b| to `size`."""
    term = a * b
    new = total + term
    part = new - total
    return new, lost + ((total - (new - part)) + (term - part) + multiply_add(a, b, -term)), size + abs(term)


@cache
def link_space(link: LinkFunctions, homogeneous: bool = False) -> Space:
    """With `homogeneous`, for the p-norm link, rules also get ‖x‖_p² and ‖θ‖_p², and may limit the latter."""
    level, weight, normaliser, at_zero = link

    @jitable
    def cached_weight(theta: float, shift: float, shape: Any) -> tuple[float, float]:
        """Tiny weights are cached as zero, since products that are subnormal take a hundred times as long."""
        value, mass = weight(theta, shift, shape)
        return value if abs(value) > 2.0**-900 else 0.0, mass

    @jitable
    def careful_score(state: State, k: int, row: Row) -> float:
        """The score near a tie or an underflow: shifted by the row's own largest weight, and summed exactly."""
        own = state.registers[k]
        ledger = state.ledger[0]
        theta = state.table[k, THETA]
        shape = _shape(state)
        to_true = normaliser(own.norm, own.shift, shape) - own.shift + log2(own.scale)
        threshold = ledger.threshold
        under = math.inf
        while True:
            shift = log2(abs(threshold)) - to_true
            for position in range(-row.constants, len(row.values)):
                j, value = entry(row, position)
                if value != 0.0 and shift < level(theta[j], shape) < under:
                    shift = level(theta[j], shape)
            if shift == -math.inf:
                return 0.0
            shift = np.ceil(shift)
            total = -threshold * exp2(-to_true - shift)
            lost = 0.0
            size = abs(total)
            for position in range(-row.constants, len(row.values)):
                j, value = entry(row, position)
                if value != 0.0 and level(theta[j], shape) < under:
                    total, lost, size = _add_product(total, lost, size, weight(theta[j], shift, shape)[0], value)
            total += lost
            if abs(total) > ledger.resolution * size:
                half = exp2(np.floor(0.5 * (to_true + shift)))
                score = abs(total) * half * exp2((to_true + shift) % 2.0) * half
                return math.copysign(min(max(score, _SMALLEST), _LARGEST), total)
            # The large terms cancel, so the sign belongs to those that underflowed beside them.
            threshold = 0.0
            under = shift - max(1000.0, 1e-9 * abs(shift))

    @jitable
    def score(state: State, k: int, row: Row) -> tuple[float, float]:
        own = state.registers[k]
        total, size, squared = _dot_and_size(row, (state.table[k, CACHE],))
        factor = own.factor * own.scale
        doubt = size * 2.0**-40 + 1e-105
        quick = total * factor - state.ledger[0].threshold
        if factor < 2.0**1023:
            if doubt * factor + _SMALLEST < abs(quick) < _LARGEST:
                return quick, squared
        elif doubt < abs(total):  # the factor is past float64, and the threshold is nothing beside it
            rest = exp2(normaliser(own.norm, own.shift, _shape(state)) - 1023.0)
            return math.copysign(min(abs(total) * rest * factor, _LARGEST), total), squared
        return careful_score(state, k, row), squared

    @jitable
    def rebuild(state: State, k: int) -> None:
        """Choose the shift afresh, and with it every cached weight and the normaliser."""
        own = state.registers[k]
        ledger = state.ledger[0]
        planes = state.table[k]
        shape = _shape(state)
        end = FIRST + ledger.width
        highest = -math.inf
        for j in range(end):
            if not ledger.constants <= j < FIRST:
                highest = max(highest, level(planes[THETA, j], shape))
        own.shift = np.ceil(highest) if 64.0 < abs(highest) < math.inf else 0.0
        own.norm = 0.0
        for j in range(end):
            if not ledger.constants <= j < FIRST:
                planes[CACHE, j], planes[MASS, j] = cached_weight(planes[THETA, j], own.shift, shape)
                own.norm += planes[MASS, j]
        own.peak = own.norm

    @over_row
    def move_each(j: int, value: float, args: Any) -> tuple[float, float]:
        cached, theta, masses, gain, shift, shape = args
        old = masses[j]
        theta[j] += gain * value
        cached[j], mass = cached_weight(theta[j], shift, shape)
        masses[j] = mass
        return mass - old, 0.0

    @jitable
    def move_sparse(row: Row, args: Any) -> float:
        """θ is gathered first, so that the weights can be worked out in vectors."""
        cached, theta, masses, gain, shift, shape = args
        thetas = _chunk()
        weights = _chunk()
        new_masses = _chunk()
        change = 0.0
        for first in range(-row.constants, len(row.values), _CHUNK):
            size = min(_CHUNK, len(row.values) - first)
            for k in range(size):
                j, value = entry(row, first + k)
                thetas[k] = theta[j] = multiply_add(gain, value, theta[j])
            for k in range(size, _whole_vectors(size)):
                thetas[k] = 0.0
            for k in range(_whole_vectors(size)):
                weights[k], new_masses[k] = cached_weight(thetas[k], shift, shape)
            for k in range(size):
                j = entry(row, first + k)[0]
                change += new_masses[k] - masses[j]
                cached[j] = weights[k]
                masses[j] = new_masses[k]
        return change

    @by_type
    def move(row: Any, args: Any) -> Any:
        """Add a step to θ, and return the change in the normaliser."""
        return (
            (lambda row, args: move_each(row, args)[0]) if is_dense(row) else lambda row, args: move_sparse(row, args)
        )

    @over_row
    def power_sum(j: int, value: float, args: Any) -> tuple[float, float]:
        p, unit = args
        return exp2(p * (log2(abs(value)) - unit)), 0.0

    @jitable
    def p_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
        if squared == 0.0:
            return 0.0
        p = state.ledger[0].p
        unit = 0.5 * log2(squared)
        return squared * power_sum(row, (p, unit))[0] ** (2.0 / p)

    @jitable
    def p_norm(state: State, k: int) -> float:
        own = state.registers[k]
        p = state.ledger[0].p
        return own.scale**2 * exp2(2.0 * (log2(own.norm) / p + own.shift / (p - 1.0)))

    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own = state.registers[k]
        planes = state.table[k]
        shape = _shape(state)
        gain = step.gain / own.scale
        own.norm += move(row, (planes[CACHE], planes[THETA], planes[MASS], gain, own.shift, shape))
        own.peak = max(own.peak, own.norm)
        # A normaliser far under its peak has lost its digits to cancellation.
        if not max(own.peak * 2.0**-16, 1.0 / _SAFE) < own.norm < _SAFE:
            rebuild(state, k)
        own.factor = exp2(normaliser(own.norm, own.shift, shape))
        if homogeneous:
            cap(own, p_norm(state, k), step.limit)

    def initialise(state: State, outputs: slice, columns: slice) -> None:
        if columns.start:  # only links whose weights start at zero can grow
            return
        ledger = state.ledger[0]
        own = state.registers[outputs]
        used = np.r_[: ledger["constants"], FIRST : FIRST + ledger["width"]]
        cached, mass, own["factor"] = at_zero(ledger["start"], len(used))
        if mass:
            state.table[outputs, CACHE, used] = cached
            state.table[outputs, MASS, used] = mass
        own["norm"] = own["peak"] = mass * len(used)

    return Space(
        planes={"cached": 0.0, "theta": 0.0, "masses": 0.0},
        registers={
            "shift": 0.0,  # the cached weights are divided by 2^shift
            "factor": 1.0,  # and times this, and the scale, they are the true ones
            "scale": 1.0,
            "norm": 0.0,  # the sum of the masses
            "peak": 0.0,  # the largest `norm` since it was last summed afresh
            "capped": 0.0,  # how often a limit has acted
        },
        settings=dict.fromkeys(("threshold", "slope", "start", "p", "resolution"), 0.0),
        honours=frozenset({"limit", "w_squared"} if homogeneous else ()),
        initialise=initialise,
        score=score,
        apply=apply,
        length=p_length if homogeneous else plain_length,
        norm=p_norm if homogeneous else no_norm,
        weights=_weights,
    )


def _weights(planes: Floats, own: Any) -> Floats:
    with np.errstate(over="ignore"):  # Winnow's weights can pass float64, and are then shown as its largest
        return np.nan_to_num(planes[CACHE] * (own["scale"] * own["factor"]))

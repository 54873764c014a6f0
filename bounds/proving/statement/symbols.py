"""The variables of one round, and what geometry says of them.

A rule sees only scalars. So in any dimension, and under any kernel, a round is fixed by the inner products of w, the
row z and the comparator u. For a regressor, z is x.
"""

from bounds.proving.algebra import terms
from bounds.proving.algebra.terms import Term, real, whole

WZ = real("w·z")
ZZ = real("‖x‖²")
WW = real("‖w‖²")
UZ = real("u·z")
UW = real("u·w")
UU = real("‖u‖²")
IMPORTANCE = real("c")
TARGET = real("y")
WORST_UZ = real("(u's margin)")
"""With several classes, against u's own best rival, which may not be the learner's."""

# What the round leaves. Each path of the rule gives these their values.
NEW_WZ = real("w′·z")
NEW_WW = real("‖w′‖²")
NEW_UW = real("u·w′")
MOVE_SQUARED = real("‖w′ − w‖²")
IS_UPDATE = whole("[update]")

# If the comparator moves, u is this round's, and these tell of the last round's.
OLD_UU = real("‖last u‖²")
OLD_UW = real("(last u)·w")
SHIFT = real("‖u − last u‖")

# Of the whole stream.
N_ROUNDS = whole("n_rounds")
LEAST_ZZ = real("least ‖x‖²")

OF_ONE_ROUND = frozenset({WZ, ZZ, WW, UZ, UW, IMPORTANCE, TARGET, WORST_UZ, NEW_WZ, MOVE_SQUARED, IS_UPDATE})
"""Those that say nothing of a prefix. With a prefix go the weights after its last round."""


def total(term: Term) -> Term:
    """The sum over the rounds so far, this one included."""
    return terms.make("total", term)


def peak(term: Term) -> Term:
    """The largest value so far, this round's included."""
    return terms.make("peak", term)


def last(term: Term) -> Term:
    """The value of a peak at the end of the stream."""
    return terms.make("last", term) if term.operation == "peak" else terms.unsupported("the last entry of a sum")


UPDATES = total(IS_UPDATE)


def rounds(importance: Term) -> Term:
    """The engine's count, which leaves out rounds of weight 0."""
    return total(terms.make("flag", importance > 0))


def radius_squared(importance: Term) -> Term:
    """The engine's, likewise."""
    return peak(terms.where(importance > 0, ZZ, 0))


def declared(name: str) -> tuple[Term, Term]:
    """A number that the rule keeps, before and after the round."""
    return real(f"self.{name}"), real(f"self.{name}′")


def geometry_of_state() -> list[Term]:
    return [WW >= 0, UU >= 0, UW**2 <= WW * UU]


def geometry_of_round() -> list[Term]:
    """With those of the state, these say that the Gram matrix of w, z and u is positive semidefinite."""
    determinant = WW * ZZ * UU + WZ * UZ * UW * 2 - WW * UZ**2 - ZZ * UW**2 - UU * WZ**2
    return [ZZ >= 0, WZ**2 <= WW * ZZ, UZ**2 <= UU * ZZ, determinant >= 0]


def geometry_of_shift() -> list[Term]:
    """What ties u to the last round's. On the first round, that is u itself."""
    return [SHIFT >= 0, OLD_UU >= 0, OLD_UW**2 <= WW * OLD_UU, (UW - OLD_UW) ** 2 <= SHIFT**2 * WW]


def geometry_of_result() -> list[Term]:
    """What holds of w′, whatever the rule."""
    return [NEW_WW >= 0, MOVE_SQUARED >= 0, NEW_UW**2 <= NEW_WW * UU, NEW_WZ**2 <= NEW_WW * ZZ]


def after_step(keep: Term, gain: Term) -> dict[Term, Term]:
    """The inner products of w′ = keep·w + gain·z."""
    return {
        NEW_WZ: keep * WZ + gain * ZZ,
        NEW_WW: _squared_norm(keep, gain),
        NEW_UW: keep * UW + gain * UZ,
        MOVE_SQUARED: _squared_norm(keep - 1, gain),
    }


def no_further_from_u(limit: Term, unlimited: dict[Term, Term]) -> Term:
    """Scaling a vector down onto a ball that holds u takes it no further from u."""
    return terms.implies(limit**2 >= UU, limit**2 - NEW_UW * 2 <= unlimited[NEW_WW] - unlimited[NEW_UW] * 2)


def _squared_norm(of_w: Term, of_z: Term) -> Term:
    return of_w**2 * WW + of_w * of_z * WZ * 2 + of_z**2 * ZZ

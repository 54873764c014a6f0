"""Machine-checked proofs, from the rule that runs to the bound that `check` uses. It needs the `prove` extra."""

from onlinelin.extras import import_extra

import_extra("z3", "prove")
import_extra("sympy", "prove")

from bounds.proving.proof import Proof  # noqa: E402
from bounds.proving.prover import assert_proved, prove  # noqa: E402

__all__ = ["Proof", "assert_proved", "prove"]

"""NUMBA_BOUNDSCHECK=1 reaches the engine's loops, so that a run with it can fail."""

import numpy as np
from scipy import sparse

import onlinelin as ol
from tests.processes import python

# The table gets half the columns that its machine asks for.
PROGRAM = """
import numpy as np, onlinelin as ol
from scipy import sparse
from onlinelin.engine.memory import Memory

Memory._new_table = lambda self, outputs, planes, columns: np.zeros((outputs, planes, columns // 2))
for layout in (np.array, sparse.csr_array):
    try:
        ol.Perceptron().learn_many(layout(np.ones((1, 100))), [-1])
    except IndexError as error:
        print(error)
"""


def test_an_index_out_of_range_fails_though_the_unchecked_loop_is_on_disk():
    for layout in (np.array, sparse.csr_array):
        ol.Perceptron().learn_many(layout([[1.0]]), [1])
    assert python("-c", PROGRAM, NUMBA_BOUNDSCHECK=1).stdout.splitlines() == ["index is out of bounds"] * 2

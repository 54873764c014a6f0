"""Tools for Numba that know nothing of learning."""

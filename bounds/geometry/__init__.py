"""Rows, kernels, links and losses as the theorems see them, and the solvers that find comparators."""

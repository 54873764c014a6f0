"""Formulas over the reals, and ways to decide them. Nothing here knows of learning."""

"""Heads turn a label and scores into margins for the rule, and count what happened."""

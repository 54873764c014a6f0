"""The default learners beside three libraries at their defaults, on public data."""

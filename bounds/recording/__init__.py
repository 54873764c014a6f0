"""Run a learner on a stream, and keep the record that the theorems read."""

"""Run a learner's own rule on symbols."""

"""Run a theorem's own methods on symbols."""

"""The compiled engine: one loop, assembled from rows, a rule, a space, a head and an observer."""

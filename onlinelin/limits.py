"""Limits on size. Each is checked before the memory that it guards is allocated."""

MAX_FEATURES = 2**28
"""Columns of a model, and so the first feature index that a file may not use."""

MAX_WEIGHTS = 2**31
"""Numbers in a model's largest array (16 GiB): features × classes × the numbers kept for each."""

MAX_COMMITTEE_WEIGHTS = 2**30
"""Features × members × (scores + 2) of a committee, which then takes about 10 GB: 71 million features for `Auto`."""

MAX_CLASSES = 100_000
"""Classes of a multiclass learner."""

MAX_CROSSED = 2**22
"""Features that `features.Crosses` makes of one row."""

MAX_FULL_COVARIANCE = 5_000
"""Features under a full covariance, or examples that a Projectron stores, whose matrix then takes 200 MB."""

MAX_FREQUENCIES = 2**27
"""Features × frequencies of `features.Fourier` (1 GiB)."""

MAX_GRAPH_VERTICES = 20_000
"""Vertices of a graph kernel, whose matrix then takes 3.2 GB."""

MAX_LINE_BYTES = 64 * 2**20
"""Bytes in one line of a file (64 MiB)."""

MAX_TAGS = 4_096
"""Tags of a structured Perceptron. Each token costs their square."""

MAX_TRACE = 2**28
"""Rounds in the trace of several epochs (3.2 GB). `trace=False` lifts it."""

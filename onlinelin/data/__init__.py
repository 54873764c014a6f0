"""Users' rows and labels, as the arrays that the engine reads."""

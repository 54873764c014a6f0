"""Text tables, the style of plots and their numbers as CSV, which `bounds` shares."""

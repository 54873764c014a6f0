"""Text tables and the style of plots, which `bounds` shares."""

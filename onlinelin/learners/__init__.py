"""The learners: one published rule to a file."""

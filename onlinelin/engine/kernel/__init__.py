"""The examples that a kernel learner stores."""

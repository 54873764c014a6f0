"""Hunt for a stream on which a learner breaks a theorem."""

"""What all learners share on the Python side: parameters, columns, labels, traces and saving."""

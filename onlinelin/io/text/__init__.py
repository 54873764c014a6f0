"""The compiled parsers of LIBSVM and Vowpal Wabbit text."""

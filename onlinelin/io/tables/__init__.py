"""Readers of CSV, ARFF, JSON Lines, Parquet and data frames. Each yields `Block`s, and gives no column a meaning."""

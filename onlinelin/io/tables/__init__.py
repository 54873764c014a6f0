"""Readers of CSV, JSON Lines and Parquet. They only parse: each yields `Block`s, and gives no column a meaning."""

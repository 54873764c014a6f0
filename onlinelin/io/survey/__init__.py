"""A look at a table's first rows: which column is the label, and what only a whole column can show.

What it decides becomes the parameters of a `features.Table`, and a `Layout` that hands that the file's cells.
"""

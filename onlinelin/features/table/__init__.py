"""Raw rows as features. `rules` says what one cell means, and the rest is ways to apply that quickly."""

from onlinelin.features.table.table import Table, table_of

__all__ = ["Table", "table_of"]

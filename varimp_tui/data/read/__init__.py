"""From bytes, or a table in memory, to cells."""

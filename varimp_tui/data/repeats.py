"""The rows that repeat an earlier one."""

from collections.abc import Iterable

import numpy as np

from varimp_tui.core.arrays import Array

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def repeated_rows(columns: Iterable[Array], rows: int) -> Array:
    """Their positions. Rows are hashed column by column, and drop out once unique: most need one or two columns."""
    alike, hashes = np.arange(rows), np.zeros(rows, dtype=np.uint64)
    for seen, column in enumerate(columns, 1):
        hashes = (hashes ^ column[alike].view(np.uint64)) * _ODD_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        if seen.bit_count() == 1:
            ranked = np.sort(hashes)
            twins = ranked[1:][ranked[1:] == ranked[:-1]]
            if not len(twins):
                return alike[:0]
            if len(twins) < len(hashes) / 100:
                shared = np.isin(hashes, twins)
                alike, hashes = alike[shared], hashes[shared]
    return np.delete(alike, np.unique(hashes, return_index=True)[1])


def log_combinations(x: Array) -> float:
    """Of how many different rows the columns' values could make. With few, rows also repeat by chance."""
    return float(np.sum([np.log(len(np.unique(column))) for column in x.T]))

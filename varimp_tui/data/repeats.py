"""The rows that repeat an earlier one."""

from collections.abc import Iterable

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

# A row may recur by chance if independent columns would give it in this share of tables, since real ones are not
# independent. Fewer distinct rows than the second number may all recur equally often by chance.
_BY_CHANCE, _FEWEST_PASTED = 1e-7, 8
# If fewer of the rare rows recur, they are a family or a stock answer, and no stretch of the file that came twice.
_LEAST_COPIED = 0.05
# A design repeats a few settings on purpose, and so many of its results may then be equal by chance.
_EQUAL_REPLICATES = 4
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


def are_replicates(data: Dataset, repeats: int) -> bool:
    """Whether so many repeated rows are few, and no more than those that repeat a setting with another result."""
    return repeats <= _EQUAL_REPLICATES and len(repeated_rows(data.x.T, data.rows)) >= 2 * repeats


def copies_in(data: Dataset) -> Array:
    """The rows that repeat an earlier one as copies. Those of common values may be different cases, and all count.

    If every row comes so many times, the table was pasted in that often.
    """
    columns = [data.y, *data.x.T]
    if data.weights is not None or not len(repeats := repeated_rows(columns, data.rows)):
        return np.empty(0, int)
    if are_replicates(data, len(repeats)):
        return repeats[:0]
    distinct, which, counts = np.unique(np.transpose(columns), axis=0, return_inverse=True, return_counts=True)
    expected = data.rows * np.prod([_shares_of_others(values) for values in distinct.T], axis=0)
    times = np.gcd.reduce(counts) if len(counts) >= _FEWEST_PASTED else 1
    order = np.argsort(which, kind="stable")
    turns = np.empty(data.rows, int)
    turns[order] = np.arange(data.rows) - np.repeat(np.cumsum(counts) - counts, counts)
    is_rare = expected < _BY_CHANCE
    is_rare &= np.count_nonzero(counts[is_rare] > times) > _LEAST_COPIED * len(counts)
    return repeats[is_rare[which[repeats]] | (turns[repeats] % times > 0)]


def _shares_of_others(values: Array) -> Array:
    """For each value, the share of the others that equal it."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts[which] - 1) / len(values)

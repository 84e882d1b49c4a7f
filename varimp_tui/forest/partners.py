"""Which other inputs to predict an input from."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

MOST_PARTNERS = 48
_CORRELATED_ROWS = 2000
_MOST_KEPT_CELLS = 4_000_000


def partners_of(data: Dataset, column: int) -> Array:
    """All the other inputs or, on a wide table, those most correlated with this one."""
    others = np.delete(np.arange(len(data.inputs)), column)
    if len(others) <= MOST_PARTNERS:
        return others
    stride = -(-data.rows // _CORRELATED_ROWS)
    columns = data.derived("forest.standardised", lambda: standardised(data.x.T[:, ::stride]))
    strength = np.abs(dot(columns, columns[column]))[others]
    return np.sort(others[np.argsort(-strength, kind="stable")[:MOST_PARTNERS]])


def standardised_inputs(data: Dataset, columns: list[int]) -> Array:
    if data.x.size > _MOST_KEPT_CELLS:
        return standardised(data.x.T[columns])
    return data.derived("forest.standardised inputs", lambda: standardised(data.x.T))[columns]


def standardised(columns: Array) -> Array:
    """Each line with mean 0 and length 1; a constant line becomes zeros."""
    shifted = columns - columns[..., :1]
    # Scaling first keeps the squares of very large or very small values finite.
    shifted /= _or_one(np.abs(shifted).max(axis=-1, keepdims=True))
    shifted -= shifted.mean(axis=-1, keepdims=True)
    return shifted / _or_one(np.sqrt((shifted**2).sum(axis=-1, keepdims=True)))


def dot(lines: Array, vector: Array) -> Array:
    """Without BLAS, whose rounding depends on its number of threads."""
    return np.einsum("...i,i->...", lines, vector)


def _or_one(divisors: Array) -> Array:
    return np.where(divisors > 0, divisors, 1.0)

"""Inputs that are parts of a whole: they sum to nearly a constant, so any one can be written as the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

# Their sum has less than this share of their own variances, and varies by less than this of itself.
_FIXED, _STEADY = 0.2, 0.05
_MOST_PARTS = 60
# Parts that were rounded may miss their sum by this share of it.
ROUNDING = 0.005


class Mixture(NamedTuple):
    """The positions of its parts, and the least and the greatest sum that is like the rows'."""

    parts: list[int]
    least: float
    most: float

    def is_broken_by(self, x: Array) -> Array:
        sums = x[:, self.parts].sum(axis=1)
        return np.asarray((sums < self.least) | (sums > self.most))


def mixtures_of(data: Dataset, drivers: Sequence[int]) -> Iterator[Mixture]:
    for parts, total in fixed_sums(data, drivers):
        sums = data.x[:, parts].sum(axis=1)[slice(None) if data.gaps is None else ~data.gaps[:, parts].any(axis=1)]
        yield Mixture(parts, min(sums.min(), (1 - ROUNDING) * total), max(sums.max(), (1 + ROUNDING) * total))


def fixed_sums(data: Dataset, drivers: Sequence[int]) -> Iterator[tuple[list[int], float]]:
    """Sets of inputs that hold one of `drivers` and sum to nearly a constant, each with that sum."""
    columns = [at for at, each in enumerate(data.inputs) if each.kind == "number" and not each.cycles]
    columns = [
        at
        for at in dict.fromkeys([*(one for one in drivers if one in columns), *columns[:_MOST_PARTS]])
        if data.x[:, at].min() >= 0
    ]
    x = data.x[:, columns] if data.gaps is None else data.x[~data.gaps[:, columns].any(axis=1)][:, columns]
    if len(columns) < 2 or len(x) < len(columns) + 5 or not (unit := x.max()) > 0:
        return
    products, told = np.cov(x.T / unit), set[int]()
    sizes = np.sqrt(products.diagonal()) + 1e-150
    inverse = np.linalg.inv(products / sizes / sizes[:, None] + 1e-9 * np.eye(len(columns))) / sizes / sizes[:, None]
    for at in (at for at, column in enumerate(columns) if column in drivers and at not in told):
        # A part's regression on the other parts has slopes near −1.
        parts = np.flatnonzero(np.abs(np.log(np.maximum(inverse[at] / inverse[at, at], 1e-9))) < np.log(4))
        variance, total = products[np.ix_(parts, parts)].sum(), x[:, parts].sum(axis=1).mean()
        if variance < min(_FIXED * products.diagonal()[parts].sum(), (_STEADY * total / unit) ** 2):
            told.update(parts.tolist())
            yield sorted(columns[part] for part in parts), float(total)

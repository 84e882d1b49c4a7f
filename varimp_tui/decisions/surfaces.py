"""Response surfaces that the rows leave possible, over the inputs that may matter.

The model of the drivers is sure that the other inputs do nothing, and from a dozen runs it may name none. To choose
experiments, that doubt must be kept. So these are Bayesian sums of lines, curves and products, averaged over which
inputs act, how much they bend, and how large the noise is (after Box and Meyer).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset

_GUESSES, _MOST_ROWS, _MOST_LEVELS = 400, 100, 12
# The chance that an input acts, before the rows are seen; and the share of its variance that one keeps otherwise.
_ACTS, _IDLE = 0.6, 1e-3
# Of more inputs, the products would outnumber any rows that could tell of them.
_MOST_PAIRED = 8


class Surfaces:
    """Of `y`, which has a value for each row of `data`. They may depend on these `columns`."""

    def __init__(self, data: Dataset, columns: Sequence[int], y: Array, count: int) -> None:
        self._data, self._columns, random = data, columns, np.random.default_rng(0)
        blocks = self._blocks(data.x)
        design = np.vstack([block for _, _, block in blocks])
        self._means, self._mean, self._size = design.mean(axis=1, keepdims=True), y.mean(), y.std() or 1.0
        design, y = design - self._means, (y - self._mean) / self._size
        acting = np.where(random.random((_GUESSES, len(columns))) < _ACTS, 1, _IDLE)
        # Of lines, squares, finer curves and products.
        sizes = np.exp(random.normal(np.log([1, 1, 0.05, 0.2]), [0.7, 1, 1.5, 1.5], (_GUESSES, 4)))
        sizes *= 10 ** random.uniform(0.3 if len(y) < _MOST_ROWS else -3, 2.5, (_GUESSES, 1))
        variances = np.hstack(
            [
                np.tile((sizes[:, kind] * acting[:, own].prod(axis=1))[:, None], len(block))
                for own, kind, block in blocks
            ]
        )
        # So each guess costs no more than the smaller side of the design.
        _, strengths, mixes = np.linalg.svd(design, full_matrices=False)
        design, seen = design @ mixes.T, mixes @ y
        kernels = (design.T * variances[:, None]) @ design + np.eye(len(strengths))
        left = y @ y - seen @ seen + np.linalg.solve(kernels, seen[:, None])[..., 0] @ seen + 1e-9
        evidence = -(np.linalg.slogdet(kernels)[1] + (len(y) - 1) * np.log(left)) / 2
        picked = random.choice(_GUESSES, count, p=(odds := np.exp(evidence - evidence.max())) / odds.sum())
        # A draw from the prior, moved by what the rows say against it (Matheron).
        noises, variances = np.sqrt(left[picked] / random.chisquare(len(y) - 1, count))[:, None], variances[picked]
        drawn = noises * np.sqrt(variances) * random.standard_normal(variances.shape)
        misses = seen - drawn @ design - noises * random.standard_normal((count, len(seen)))
        self._slopes = drawn + variances * (np.linalg.solve(kernels[picked], misses[..., None])[..., 0] @ design.T)

    def draws(self, x: Array) -> Array:
        """Draws × rows."""
        design = np.vstack([block for _, _, block in self._blocks(x)]) - self._means
        return np.asarray(self._mean + self._size * self._slopes @ design)

    def _blocks(self, x: Array) -> list[tuple[list[int], int, Array]]:
        """Each with the places of its inputs, and its kind."""
        found, lines = [], []
        for at, column in enumerate(self._columns):
            line, *curves = outline(self._data, column, x)
            lines.append(line)
            found += [([at], kind, block) for kind, block in enumerate([line, *curves])]
        for one, other in combinations(range(min(len(lines), _MOST_PAIRED)), 2):
            if len(lines[one]) * len(lines[other]) <= _MOST_LEVELS:
                found.append(([one, other], 3, (lines[one][:, None] * lines[other]).reshape(-1, len(x))))
        return found


def outline(data: Dataset, column: int, x: Array) -> list[Array]:
    """Blocks of lines for the rows `x`: a number's line, square and finer curves; or a category's commonest levels."""
    known, values = data.x[:, column], x[:, column]
    if data.inputs[column].kind == "category":
        levels = np.argsort(-np.bincount(known.astype(int)), kind="stable")[:_MOST_LEVELS]
        return [2.0 * (values == levels[: 1 if len(levels) == 2 else None, None]) - 1]
    u = 2 * (values / 2 - known.min() / 2) / (known.max() / 2 - known.min() / 2 or 1.0) - 1
    return [u[None], 1.5 * u[None] ** 2, np.array([np.sin(np.pi * u), np.cos(1.5 * np.pi * u)])]

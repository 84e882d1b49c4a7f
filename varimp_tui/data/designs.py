"""Whether a table is a designed experiment."""

import math

import numpy as np

from varimp_tui.data.dataset import Dataset

_MOST_LEVELS, _MOST_IN_GRID, _MOST_FACTORS = 7, 20, 50
# Inputs that nobody set are correlated and lopsided by 1, in units of what chance gives. A lost run adds far less.
_BALANCED = 0.25


def is_designed(data: Dataset) -> bool:
    """Its numbers have few levels or fill a grid, and are nearer to balanced and orthogonal than chance would be."""

    def judge() -> bool:
        if data.ordered or len(data.inputs) > _MOST_FACTORS:
            return False
        lines, skews, sizes, most = [], [], [], 0
        for column, values in zip(data.inputs, data.x.T, strict=True):
            levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
            if column.kind != "category" and (most := max(most, len(levels))) > _MOST_IN_GRID:
                return False
            if len(levels) > 1:
                sizes.append(len(levels))
                line = 1.0 * (codes == 0) if column.kind == "category" else codes
                lines.append((line - line.mean()) / line.std())
                skews.append(np.sum((counts - counts[::-1]) ** 2 / (counts + counts[::-1])) / (len(levels) // 2 * 2))
        if most > _MOST_LEVELS and (len(sizes) < 2 or len(np.unique(data.x, axis=0)) < math.prod(sizes)):
            return False
        products = np.atleast_2d(lines) @ np.transpose(lines) if lines else np.ones((1, 1))
        ties = products[np.triu_indices(len(lines), 1)] ** 2 / data.rows
        return bool(lines and np.mean([*ties, *skews]) < _BALANCED)

    return data.derived("is designed", judge)

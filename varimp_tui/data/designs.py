"""Whether a table is a designed experiment."""

import numpy as np

from varimp_tui.data.dataset import Dataset

_MOST_LEVELS, _MOST_FACTORS = 7, 50
# Inputs that nobody set are correlated and lopsided by 1, in units of what chance gives. A lost run adds far less.
_BALANCED = 0.25


def is_designed(data: Dataset) -> bool:
    """Its numbers have few levels, and are more nearly balanced and orthogonal than chance would leave them."""

    def judge() -> bool:
        if data.ordered or len(data.inputs) > _MOST_FACTORS:
            return False
        lines, skews = [], []
        for column, values in zip(data.inputs, data.x.T, strict=True):
            levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
            if column.kind != "category" and len(levels) > _MOST_LEVELS:
                return False
            if len(levels) > 1:
                line = 1.0 * (codes == 0) if column.kind == "category" else codes
                lines.append((line - line.mean()) / line.std())
                skews.append(np.sum((counts - counts[::-1]) ** 2 / (counts + counts[::-1])) / (len(levels) // 2 * 2))
        products = np.atleast_2d(lines) @ np.transpose(lines) if lines else np.ones((1, 1))
        ties = products[np.triu_indices(len(lines), 1)] ** 2 / data.rows
        return bool(lines and np.mean([*ties, *skews]) < _BALANCED)

    return data.derived("is designed", judge)

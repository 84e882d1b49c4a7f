"""What each input adds to a stored forest's prediction for a row."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.coding import ClassCoding
from varimp_tui.forest.model import Forest
from varimp_tui.forest.shapley import expected_total, game_of, shapley_totals
from varimp_tui.forest.trees import LAST_CLASS, LEAF, find_leaves

_CELLS_AT_ONCE = 1 << 22


class Explainer:
    """`data` is what the forest was grown on. For classes it explains the probability of the one at `label`.

    The values are exact unless the forest has more than `most_splits`.
    """

    def __init__(self, forest: Forest, data: Dataset, label: int | None = None, most_splits: int | None = None) -> None:
        self._forest, coding, trees = forest, forest.coding, forest.tree_count
        players = np.append(np.arange(len(forest.low)), forest.aspects[:, 0])
        if isinstance(coding, ClassCoding):
            label = data.positive if label is None else label
            values = _class_shares(forest, int(np.argsort(coding.order)[label]))
            self._unit, origin = 1 / (trees + 1), coding.prior[label] / (trees + 1)
        else:
            values, self._unit, origin = forest.trees.value, coding.scale / trees, coding.centre
        self._game = game_of(forest.trees, forest.levels, players, _leaf_covers(forest, data), values, most_splits)
        # The mean prediction for the training rows.
        self.baseline = float(origin + self._unit * expected_total(self._game))

    def contributions(self, x: Array, gaps: Array | None = None) -> Array:
        """Rows × inputs. With the baseline, a row sums to its prediction."""
        return self._unit * shapley_totals(self._game, self._forest.with_aspects(x, gaps))


def _leaf_covers(forest: Forest, data: Dataset) -> Array:
    covers, at_once = np.zeros(len(forest.trees.column)), max(1, _CELLS_AT_ONCE // data.rows)
    x = np.asfortranarray(forest.with_aspects(data.x, data.gaps))
    for first in range(0, forest.tree_count, at_once):
        roots = forest.trees.roots[first : first + at_once + 1]
        leaves = find_leaves(forest.trees._replace(roots=roots), forest.levels, x)
        weights = None if data.weights is None else np.tile(data.weights, len(leaves))
        covers[roots[0] : roots[-1]] = np.bincount(leaves.ravel() - roots[0], weights, roots[-1] - roots[0])
    return covers


def _class_shares(forest: Forest, rank: int) -> Array:
    """For each leaf, the share of the class that the kernels number `rank`."""
    trees = forest.trees
    if not len(trees.shares):
        return trees.value if rank else 1 - trees.value
    values, is_leaf = np.zeros(len(trees.column)), trees.column == LEAF
    own = np.where(trees.classes % LAST_CLASS == rank, trees.shares, 0).astype(np.float64)
    values[is_leaf] = np.add.reduceat(own, trees.value[is_leaf].astype(np.intp))
    return values

"""A grown forest: what it predicts, and how it is stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.data.dataset import Input
from varimp_tui.forest.tree_text import draw_tree
from varimp_tui.forest.trees import LEAF, Trees, add_predictions, find_leaves, link_children

TREE_ARRAYS = ("sizes", "columns", "thresholds", "leaves", "level_sets")
_GRID_POINTS = 30
_DEPENDENCE_ROWS = 200
_DEPENDENCE_CELLS = 1 << 22


@dataclass(frozen=True)
class Forest:
    """Every `x` is rows × inputs, coded as in the dataset that the forest was grown on."""

    trees: Trees
    # For each input: its number of levels (0 unless it is a category), and the range that it had in training.
    levels: Array
    low: Array
    high: Array
    # A leaf predicts `centre + scale * value`.
    centre: float
    scale: float

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Forest:
        """The forest in a stage's arrays; docs/methods/forest.md describes them."""
        try:
            levels = np.array(arrays["levels"], np.int64)
            centre, scale = arrays["response"].tolist()
            return cls(_unpack(arrays, levels), levels, arrays["low"], arrays["high"], centre, scale)
        except (KeyError, IndexError, ValueError) as error:
            raise StoreError("The stored forest is damaged. Run the analysis again.") from error

    @property
    def tree_count(self) -> int:
        return len(self.trees.roots) - 1

    def predict(self, x: Array, tree: int | None = None) -> Array:
        """The mean prediction of all trees (Algorithm 4), or that of one."""
        trees = self.trees if tree is None else self._only(tree)
        total = np.zeros(len(x))
        add_predictions(trees, self.levels, self._checked(x), total)
        return self.centre + self.scale * (total / (len(trees.roots) - 1))

    def outside(self, x: Array) -> Array:
        """For each row, whether a value lies beyond the training range, where a forest is flat (§3.4.2)."""
        return np.asarray(((x < self.low) | (x > self.high)).any(axis=1))

    def partial_dependence(self, x: Array, column: int) -> tuple[Array, Array]:
        """Values of one input, and the mean prediction when a sample of the rows of `x` is given each in turn."""
        grid = np.unique(x[:, column])
        if len(grid) > _GRID_POINTS and not self.levels[column]:
            grid = np.unique(np.quantile(x[:, column], np.linspace(0, 1, _GRID_POINTS), method="nearest"))
        chosen = np.random.default_rng(0).choice(len(x), min(len(x), _DEPENDENCE_ROWS), replace=False)
        # Rows that differ in one input share most of their paths, and are cheapest predicted together.
        at_once = max(1, _DEPENDENCE_CELLS // (len(grid) * x.shape[1]))
        total = np.zeros(len(grid))
        for start in range(0, len(chosen), at_once):
            rows = chosen[start : start + at_once]
            varied = np.repeat(np.asarray(x[rows], dtype=np.float64).T, len(grid), axis=1)
            varied[column] = np.tile(grid, len(rows))
            total += self.predict(varied.T).reshape(len(rows), len(grid)).sum(axis=0)
        return grid, total / len(chosen)

    def proximity(self, x: Array, others: Array | None = None) -> Array:
        """Rows of `x` × rows of `others` (by default, of `x`): the share of trees in which two share a leaf."""
        leaves = find_leaves(self.trees, self.levels, self._checked(x))
        other_leaves = leaves if others is None else find_leaves(self.trees, self.levels, self._checked(others))
        shared = np.zeros((leaves.shape[1], other_leaves.shape[1]))
        for ours, theirs in zip(leaves, other_leaves, strict=True):
            shared += ours[:, None] == theirs
        return shared / self.tree_count

    def tree_text(self, index: int, inputs: Sequence[Input], row: Array | None = None, depth: int = 4) -> str:
        """One tree, from 0 up, drawn to `depth` splits. The path of `row` is marked and followed to its leaf."""
        tree = self._only(index)
        leaf = None if row is None else int(find_leaves(tree, self.levels, self._checked(np.atleast_2d(row)))[0, 0])
        return draw_tree(tree, inputs, lambda value: self.centre + self.scale * value, leaf, depth)

    def _only(self, tree: int) -> Trees:
        if not 0 <= tree < self.tree_count:
            raise UsageError(f"There is no tree {tree}. It must be at least 0 and at most {self.tree_count - 1}.")
        return self.trees._replace(roots=self.trees.roots[tree : tree + 2])

    def _checked(self, x: Array) -> Array:
        # Kernels do not check their indices.
        if np.ndim(x) != 2 or np.shape(x)[1] != len(self.levels):
            raise ValueError(f"The forest needs rows of {len(self.levels)} inputs, not an array of {np.shape(x)}.")
        return x


def pack(trees: Trees, levels: Array) -> Arrays:
    """The `TREE_ARRAYS`. Those of several batches are joined by concatenating them."""
    is_leaf = trees.column == LEAF
    return {
        "sizes": np.diff(trees.roots),
        "columns": trees.column.astype(np.min_scalar_type(-len(levels))),
        "thresholds": trees.value[~is_leaf & (levels[trees.column] == 0)],
        "leaves": trees.value[is_leaf].astype(np.float32),
        "level_sets": trees.level_sets.copy(),
    }


def _unpack(arrays: Arrays, levels: Array) -> Trees:
    column = np.array(arrays["columns"], np.int32)
    roots = np.concatenate([[0], np.cumsum(arrays["sizes"], dtype=np.int64)])
    is_leaf = column == LEAF
    on_category = ~is_leaf & (levels > 0)[column]
    set_bytes = (levels[column[on_category]] + 7) // 8
    # In preorder, a tree ends at the node where its leaves first outnumber its splits.
    surplus = np.maximum.accumulate(np.cumsum(np.where(is_leaf, np.int8(1), np.int8(-1)), dtype=np.int32))
    ends = np.searchsorted(surplus, np.arange(1, len(roots), dtype=np.int32)) + 1
    whole = np.array_equal(ends, roots[1:]) and roots[-1] == len(column) and column.min() >= LEAF
    on_number = ~is_leaf & ~on_category
    lengths = {"leaves": is_leaf.sum(), "thresholds": on_number.sum(), "level_sets": set_bytes.sum()}
    if not whole or any(len(arrays[name]) != length for name, length in lengths.items()):
        raise ValueError("The nodes do not form trees.")
    value = np.empty(len(column))
    value[is_leaf] = arrays["leaves"]
    value[on_number] = arrays["thresholds"]
    value[on_category] = np.cumsum(set_bytes) - set_bytes
    right = np.zeros(len(column), np.uint32)
    link_children(column, right, np.empty(len(column), np.uint32))
    return Trees(roots, column, right, value, np.array(arrays["level_sets"], np.uint8))

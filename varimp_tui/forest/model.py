"""A grown forest: what it predicts, and how it is stored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.aspects import NO_ASPECTS, aspect_lines
from varimp_tui.forest.coding import Coding, stored_coding
from varimp_tui.forest.tree_text import draw_tree
from varimp_tui.forest.trees import LAST_CLASS, LEAF, Trees, add_predictions, find_leaves, link_children

TREE_ARRAYS = ("sizes", "columns", "thresholds", "leaves", "level_sets", "leaf_classes")
_CELLS_AT_ONCE = 1 << 24
_GRID_POINTS = 30
_DEPENDENCE_ROWS = 200
_DEPENDENCE_CELLS = 1 << 22


@dataclass(frozen=True)
class Forest:
    """Every `x` is rows × inputs, coded as in the dataset that the forest was grown on, and `gaps` masks it.

    A prediction is a number for each row, or a probability for each row and class.
    """

    trees: Trees
    # For each input, and then each aspect, its number of levels; 0 unless it is a category.
    levels: Array
    # The range that each input had in training.
    low: Array
    high: Array
    coding: Coding
    aspects: Array

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Forest:
        """The forest in a stage's arrays; docs/run-folder.md describes them."""
        try:
            aspects, coding = np.array(arrays.get("aspects", NO_ASPECTS)), stored_coding(arrays)
            levels = np.pad(np.array(arrays["levels"], np.int64), (0, len(aspects)))
            return cls(_unpack(arrays, levels, coding.classes), levels, arrays["low"], arrays["high"], coding, aspects)
        except (KeyError, IndexError, ValueError) as error:
            raise StoreError("The stored forest is damaged. Run the analysis again.") from error

    def to_arrays(self) -> Arrays:
        inputs = {"levels": self.levels[: len(self.low)], "low": self.low, "high": self.high, "aspects": self.aspects}
        return pack(self.trees, self.levels) | inputs | self.coding.arrays()

    @property
    def tree_count(self) -> int:
        return len(self.trees.roots) - 1

    def predict(self, x: Array, gaps: Array | None = None, tree: int | None = None) -> Array:
        """The mean prediction of all trees (Algorithm 4), or that of one."""
        trees = self.trees if tree is None else self._only(tree)
        total, at_once = np.zeros((len(x), max(1, self.coding.classes))), max(1, _CELLS_AT_ONCE // len(self.levels))
        for start in range(0, len(x), at_once):
            rows = slice(start, start + at_once)
            add_predictions(
                trees,
                self.levels,
                self.with_aspects(x[rows], None if gaps is None else gaps[rows]),
                total[rows].ravel(),
            )
        return self.coding.predictions(total.ravel(), len(trees.roots) - 1)

    def partial_dependence(self, data: Dataset, column: int) -> tuple[Array, Array]:
        """Values of one input, and the mean prediction when a sample of the rows is given each in turn."""
        x, known = data.x, data.x[:, column] if data.gaps is None else data.x[~data.gaps[:, column], column]
        grid, counts = np.unique(known, return_counts=True)
        if len(grid) > _GRID_POINTS and self.levels[column]:
            grid = np.sort(grid[np.argsort(-counts, kind="stable")[:_GRID_POINTS]])
        elif len(grid) > _GRID_POINTS:
            grid = np.unique(np.quantile(known, np.linspace(0, 1, _GRID_POINTS), method="nearest"))
        chosen = np.random.default_rng(0).choice(len(x), min(len(x), _DEPENDENCE_ROWS), replace=False)
        # Rows that differ in one input share most of their paths, and are cheapest predicted together.
        at_once, parts = max(1, _DEPENDENCE_CELLS // (len(grid) * x.shape[1])), []
        for start in range(0, len(chosen), at_once):
            rows = np.repeat(chosen[start : start + at_once], len(grid))
            varied, gaps = np.array(x.T[:, rows].T, dtype=np.float64), None if data.gaps is None else data.gaps[rows]
            varied[:, column] = np.resize(grid, len(rows))
            if gaps is not None:
                gaps[:, column] = False
            predicted = self.predict(varied, gaps)
            parts.append(predicted.reshape(-1, len(grid), *predicted.shape[1:]))
        return grid, np.average(
            np.concatenate(parts), axis=0, weights=None if data.weights is None else data.weights[chosen]
        )

    def proximity(self, x: Array, gaps: Array | None = None) -> Array:
        """Rows × rows: the share of trees in which two share a leaf."""
        shared = np.zeros((len(x), len(x)))
        for leaves in find_leaves(self.trees, self.levels, self.with_aspects(x, gaps)):
            shared += leaves[:, None] == leaves
        return shared / self.tree_count

    def tree_text(self, index: int, data: Dataset, row: int | None = None, depth: int = 4) -> str:
        """One tree, from 0 up, drawn to `depth` splits. The path of `row` is marked and followed to its leaf."""
        tree, leaf = self._only(index), None
        if row is not None:
            cells = self.with_aspects(data.x[[row]], None if data.gaps is None else data.gaps[[row]])
            leaf = int(find_leaves(tree, self.levels, cells)[0, 0])
        return draw_tree(tree, data, self.aspects, self.coding, leaf, depth)

    def _only(self, tree: int) -> Trees:
        if not 0 <= tree < self.tree_count:
            raise UsageError(f"There is no tree {tree}. It must be at least 0 and at most {self.tree_count - 1}.")
        return self.trees._replace(roots=self.trees.roots[tree : tree + 2])

    def with_aspects(self, x: Array, gaps: Array | None) -> Array:
        """The inputs and their aspects. A gap in a category is a level that no split has seen."""
        # Kernels do not check their indices.
        if np.ndim(x) != 2 or np.shape(x)[1] != len(self.low):
            raise ValueError(f"The forest needs rows of {len(self.low)} inputs, not an array of {np.shape(x)}.")
        if gaps is not None:
            x = np.where(gaps & (self.levels[: len(self.low)] > 0), -1.0, x)
        return np.vstack([x.T, aspect_lines(x, gaps, self.aspects)]).T if len(self.aspects) else x


def pack(trees: Trees, levels: Array) -> Arrays:
    """The `TREE_ARRAYS`. Those of several batches are joined by concatenating them."""
    is_leaf = trees.column == LEAF
    return {
        "sizes": np.diff(trees.roots),
        "columns": trees.column.astype(np.min_scalar_type(-len(levels))),
        "thresholds": trees.value[~is_leaf & (levels[trees.column] == 0)],
        "leaves": (trees.shares if len(trees.shares) else trees.value[is_leaf]).astype(np.float32),
        "level_sets": trees.level_sets.copy(),
        **({"leaf_classes": trees.classes.copy()} if len(trees.shares) else {}),
    }


def _unpack(arrays: Arrays, levels: Array, classes: int) -> Trees:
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
    labels = np.array(arrays["leaf_classes"] if classes else [], np.uint8)
    ends = np.flatnonzero(labels >= LAST_CLASS) + 1
    if classes:
        whole = (
            whole and len(ends) == is_leaf.sum() and ends[-1] == len(labels) and (labels % LAST_CLASS).max() < classes
        )
    lengths = {"leaves": len(labels) or is_leaf.sum(), "thresholds": on_number.sum(), "level_sets": set_bytes.sum()}
    if not whole or any(len(arrays[name]) != length for name, length in lengths.items()):
        raise ValueError("The nodes do not form trees.")
    value = np.empty(len(column))
    value[is_leaf] = np.append(0, ends[:-1]) if classes else arrays["leaves"]
    value[on_number] = arrays["thresholds"]
    value[on_category] = np.cumsum(set_bytes) - set_bytes
    right = np.zeros(len(column), np.uint32)
    link_children(column, right, np.empty(len(column), np.uint32))
    shares = np.array(arrays["leaves"][: len(labels)], np.float32)
    return Trees(roots, column, right, value, np.array(arrays["level_sets"], np.uint8), labels, shares)

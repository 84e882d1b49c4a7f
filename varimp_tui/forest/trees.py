"""Trees as flat arrays, and how rows of values find their leaves."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.forest.compiling import kernel, step

LEAF = -1
# Rows that go down a tree together. Their steps do not wait for one another, as the steps of one row must.
_BLOCK = 256


class Trees(NamedTuple):
    """The nodes of one tree after another, each tree in preorder: a node's left child follows it."""

    # Where each tree starts, and where the last one ends.
    roots: Array
    # The input that a node tests, or LEAF.
    column: Array
    # Two for each node, left then right. Looking a child up, unlike choosing it, needs no branch.
    children: Array
    # A leaf's prediction; the threshold below which a number goes left; or a category's place in `level_sets`.
    value: Array
    # For each split on a category, one bit a level, lowest bit first, set if the level goes left.
    level_sets: Array


@step
def child(trees: Trees, node: int, right: bool) -> np.uint32:
    return trees.children[np.uint64(2 * np.int64(node) + right)]


@step
def has_level(level_sets: Array, start: int, level: int) -> bool:
    return (level_sets[start + (level >> 3)] >> (level & 7)) & 1 != 0


def add_predictions(trees: Trees, levels: Array, x: Array, total: Array) -> None:
    """Add every tree's prediction for each row of `x` to `total`."""
    _descend(trees, levels, _flat(x), total, np.empty((0, 0), np.uint32), np.empty((2, _BLOCK), np.uint32))


def find_leaves(trees: Trees, levels: Array, x: Array) -> Array:
    """Trees × rows: the node in which each row of `x` ends."""
    leaves = np.empty((len(trees.roots) - 1, len(x)), np.uint32)
    _descend(trees, levels, _flat(x), np.zeros(len(x)), leaves, np.empty((2, _BLOCK), np.uint32))
    return leaves


def _flat(x: Array) -> Array:
    """Column after column, and read-only, so that one compiled form serves every kind of array."""
    cells = np.asarray(x, dtype=np.float64).ravel(order="F")
    cells.flags.writeable = False
    return cells


@kernel
def _descend(trees: Trees, levels: Array, cells: Array, total: Array, leaves: Array, scratch: Array) -> None:
    rows = len(total)
    nodes, moving = scratch[0], scratch[1]
    for tree in range(len(trees.roots) - 1):
        root = trees.roots[tree]
        for first in range(0, rows, _BLOCK):
            size = min(_BLOCK, rows - first)
            for row in range(size):
                nodes[row], moving[row] = root, row
            count = 0 if trees.column[root] == LEAF else size
            while count:
                remaining = 0
                for place in range(count):
                    row = moving[place]
                    node = nodes[row]
                    column = np.uint32(trees.column[node])
                    cell = cells[np.uint64(column * rows + first + row)]
                    if levels[column] == 0:
                        right = cell >= trees.value[node]
                    else:
                        known = 0 <= cell < levels[column]
                        right = not (known and has_level(trees.level_sets, int(trees.value[node]), int(cell)))
                    node = child(trees, node, right)
                    nodes[row], moving[np.uint32(remaining)] = node, row
                    remaining += trees.column[node] != LEAF
                count = remaining
            for row in range(size):
                total[first + row] += trees.value[nodes[row]]
                if len(leaves):
                    leaves[tree, first + row] = nodes[row]


@kernel
def link_children(column: Array, children: Array, stack: Array) -> None:
    """Fill `children`, which the order of splits and leaves implies. `stack` is scratch space, as long as `column`."""
    count = 0
    for node in range(len(column) - 1, -1, -1):
        if column[node] != LEAF:
            count -= 2
            children[2 * node], children[2 * node + 1] = stack[count + 1], stack[count]
        stack[count] = node
        count += 1

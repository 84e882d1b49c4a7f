"""Trees as flat arrays, and how rows of values find their leaves."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel, step
from varimp_tui.forest.intrinsics import signed

LEAF = -1
LAST_CLASS = 128
# Rows that go down a tree together, a node at a time; few enough to stay in the cache.
_BLOCK = 8192


class Trees(NamedTuple):
    """The nodes of one tree after another, each tree in preorder: a node's left child follows it."""

    # Where each tree starts, and where the last one ends.
    roots: Array
    # The column that a node tests, or LEAF.
    column: Array
    # A split's right child.
    right: Array
    # A leaf's prediction; the threshold below which a number goes left; or a category's place in `level_sets`.
    value: Array
    # For each split on a category, one bit a level, lowest bit first, set if the level goes left.
    level_sets: Array
    # Of more than two classes, a leaf's `value` is its place in these: each class that it holds, with LAST_CLASS
    # added to the last, and that class's share.
    classes: Array
    shares: Array


class Pile(NamedTuple):
    """What has reached a node lies from `start` to `end`, on top of one of two stacks; `free` is the other's top.

    A split leaves what goes right in place and moves the rest to the other stack. Each item is written to both
    sides and counted on one, since a branch could not be predicted.
    """

    start: int
    end: int
    free: int


class _Scratch(NamedTuple):
    # Two stacks of rows, one in each half.
    stacks: Array
    # Right children waiting their turn: the node, then its pile.
    pending: Array


@step
def has_level(level_sets: Array, start: int, level: int) -> bool:
    return (level_sets[start + (level >> 3)] >> (level & 7)) & 1 != 0


@step
def add_leaf(trees: Trees, value: float, total: Array, row: int, width: int) -> None:
    """`total` has `width` places for each row: one for a number, or one for each class."""
    if not len(trees.shares):
        total[row] += value
        return
    for place in range(int(value), len(trees.shares)):
        total[row * width + trees.classes[place] % LAST_CLASS] += trees.shares[place]
        if trees.classes[place] >= LAST_CLASS:
            break


@step
def leaf_error(trees: Trees, value: float, y: float) -> float:
    """Squared error; for classes, half the sum of that of each class, so that two give what 0 and 1 would."""
    if not len(trees.shares):
        return (value - y) ** 2
    error = 0.5
    for place in range(int(value), len(trees.shares)):
        share = np.float64(trees.shares[place])
        error += share * (share / 2 - (trees.classes[place] % LAST_CLASS == y))
        if trees.classes[place] >= LAST_CLASS:
            break
    return error


def add_predictions(trees: Trees, levels: Array, x: Array, total: Array) -> None:
    """Add every tree's prediction for each row of `x` to `total`."""
    _descend(trees, levels, _flat(x), len(x), total, np.empty((0, 0), np.uint32), _make_scratch(len(x)))


def find_leaves(trees: Trees, levels: Array, x: Array) -> Array:
    """Trees × rows: the node in which each row of `x` ends."""
    leaves = np.empty((len(trees.roots) - 1, len(x)), np.uint32)
    _descend(trees, levels, _flat(x), len(x), np.empty(0), leaves, _make_scratch(len(x)))
    return leaves


def _make_scratch(rows: int) -> _Scratch:
    size = min(rows, _BLOCK)
    return _Scratch(np.empty(2 * size + 2, np.uint32), np.empty((size + 1, 4), np.int64))


def _flat(x: Array) -> Array:
    """Column after column, and read-only, so that one compiled form serves every kind of array."""
    cells = np.asarray(x, dtype=np.float64).ravel(order="F")
    cells.flags.writeable = False
    return cells


@kernel
def _descend(
    trees: Trees, levels: Array, cells: Array, rows: int, total: Array, leaves: Array, scratch: _Scratch
) -> None:
    stacks, pending, width = scratch.stacks, scratch.pending, len(total) // max(rows, 1)
    for first in range(0, rows, _BLOCK):
        for tree in range(len(trees.roots) - 1):
            node, waiting = trees.roots[tree], 0
            pile = Pile(signed(0), min(_BLOCK, rows - first), len(stacks) // 2)
            for place in range(pile.end):
                stacks[place] = first + place
            while True:
                if trees.column[node] != LEAF and pile.start < pile.end:
                    left, right = _part(pile, stacks, trees, node, levels, cells[trees.column[node] * rows :])
                    entry = pending[waiting]
                    entry[0], entry[1], entry[2], entry[3] = trees.right[node], pile.start, right, pile.free
                    waiting += right > pile.start
                    node, pile = node + 1, Pile(pile.free, left, right)
                    continue
                for row in stacks[pile.start : pile.end]:
                    if len(leaves):
                        leaves[tree, row] = node
                    else:
                        add_leaf(trees, trees.value[node], total, row, width)
                if waiting == 0:
                    break
                waiting -= 1
                entry = pending[waiting]
                node, pile = entry[0], Pile(entry[1], entry[2], entry[3])


@step
def _part(pile: Pile, stacks: Array, trees: Trees, node: int, levels: Array, cells: Array) -> tuple[int, int]:
    """Return where the left and the right pile end."""
    value, level_count = trees.value[node], levels[trees.column[node]]
    left, right = pile.free, pile.start
    for place in range(pile.start, pile.end):
        row = stacks[np.uint64(place)]
        if level_count == 0:
            is_right = cells[row] >= value
        else:
            is_right = not (0 <= cells[row] < level_count and has_level(trees.level_sets, int(value), int(cells[row])))
        stacks[np.uint64(left)] = stacks[np.uint64(right)] = row
        left, right = left + 1 - is_right, right + is_right
    return left, right


@kernel
def link_children(column: Array, right: Array, stack: Array) -> None:
    """Fill `right`, which the order of splits and leaves implies. `stack` is scratch space, as long as `column`."""
    count = 0
    for node in range(len(column) - 1, -1, -1):
        if column[node] != LEAF:
            count -= 2
            right[node] = stack[count]
        stack[count] = node
        count += 1

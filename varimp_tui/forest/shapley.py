"""Exact Shapley values of a forest's prediction (Lundberg's path-dependent TreeSHAP).

An input that is left out is averaged over, each branch by its share of the training rows. For one leaf, let z be the
product of an input's shares along the path, and o be 1 if the row meets all its conditions there. The input then gets

    leaf × (o − z) × ∫ Π (z' (1 − t) + o' t) dt    over t from 0 to 1, with the product over the path's other inputs.

That is a polynomial, so Gauss and Legendre's rule is exact. Its values at their points are multiplied on the way down a
tree and summed on the way up, which makes the work linear in the depth.

A game may be cut down to the splits that matter most. Below those, each step on the row's own path goes to the input
that it tests (Saabas), which is far less work, and the parts still add up.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step, kernel
from varimp_tui.forest.intrinsics import signed
from varimp_tui.forest.trees import LEAF, Trees, has_level

# Rows that go down a tree together, in vector lanes.
_BLOCK = 64


class Game(NamedTuple):
    trees: Trees
    # For each column, its number of levels and the input that it belongs to.
    levels: Array
    players: Array
    # For each node: the weight of the training rows that reach it and their mean prediction.
    covers: Array
    values: Array
    # Of the quadrature.
    points: Array
    weights: Array
    # The most splits on the way to a leaf.
    height: int
    # The `trees` with a leaf in place of each subtree that is cut off.
    crowns: Trees


class _Path(NamedTuple):
    """Each array has a line for each depth, which describes the node there and the branch that led to it."""

    node: Array
    children_done: Array
    # The depth of the last branch before it on the same input, or 0; and, for each input, that of its latest.
    earlier: Array
    latest: Array
    # z, and for each row o.
    share: Array
    meets: Array
    # Points × rows: the product so far, and its sum over the leaves below, times their values.
    product: Array
    total: Array


def game_of(
    trees: Trees, levels: Array, players: Array, leaf_covers: Array, values: Array, most_splits: int | None = None
) -> Game:
    covers, heights = np.maximum(leaf_covers, 1e-100), np.zeros(len(leaf_covers), np.int64)
    means, squares = np.array(values, np.float64), np.zeros(len(covers))
    _sum_up(trees, covers, heights, means, squares)
    crowns, height = trees, int(heights.max())
    if most_splits is not None and most_splits < np.count_nonzero(trees.column != LEAF):
        least = np.partition(squares, -most_splits - 1)[-most_splits - 1]
        crowns = trees._replace(column=np.where(squares > least, trees.column, np.int32(LEAF)))
    points, weights = np.polynomial.legendre.leggauss((min(max(height, 1), int(players.max()) + 1) + 1) // 2)
    return Game(trees, levels, players, covers, means, (points + 1) / 2, weights / 2, height, crowns)


def expected_total(game: Game) -> float:
    """The sum over the trees of their mean prediction."""
    return float(game.values[game.trees.roots[:-1]].sum())


def shapley_totals(game: Game, x: Array) -> Array:
    """Rows × inputs, summed over the trees. `x` has a column for each of `game.levels`."""
    inputs, depths = int(game.players.max()) + 1, game.height + 1
    found = np.empty((len(x), inputs))
    for start in range(0, len(x), _BLOCK):
        cells = np.array(x[start : start + _BLOCK].T, dtype=np.float64, order="C")
        rows, (node, done, earlier) = cells.shape[1], np.zeros((3, depths), np.int64)
        (product, total), totals = np.ones((2, depths, len(game.points), rows)), np.zeros((inputs, rows))
        latest, meets = np.zeros(inputs, np.int64), np.ones((depths, rows))
        path = _Path(node, done, earlier, latest, np.ones(depths), meets, product, total)
        _play(game._replace(trees=game.crowns), cells, path, totals)
        found[start : start + rows] = totals.T
    if game.crowns is not game.trees:
        _walk_below(game, np.array(x, dtype=np.float64, order="C"), found)
    return found


@kernel
def _sum_up(trees: Trees, covers: Array, heights: Array, means: Array, squares: Array) -> None:
    """`squares` gets the sum of squares of the leaves below each node, about its mean."""
    for node in range(len(covers) - 1, -1, -1):
        if trees.column[node] != LEAF:
            left, right = node + 1, signed(trees.right[node])
            covers[node], step = covers[left] + covers[right], means[right] - means[left]
            heights[node] = 1 + max(heights[left], heights[right])
            means[node] = means[left] + step * (covers[right] / covers[node])
            squares[node] = squares[left] + squares[right] + step * step * covers[left] * (covers[right] / covers[node])


@kernel
def _walk_below(game: Game, x: Array, found: Array) -> None:
    trees = game.trees
    for tree in range(len(trees.roots) - 1):
        for row in range(len(x)):
            node = trees.roots[tree]
            while trees.column[node] != LEAF:
                column, value = trees.column[node], trees.value[node]
                cell, levels = x[row, column], game.levels[column]
                is_left = not cell >= value
                if levels:
                    is_left = 0 <= cell < levels and has_level(trees.level_sets, int(value), int(cell))
                child = node + 1 if is_left else signed(trees.right[node])
                if game.crowns.column[node] == LEAF:
                    found[row, game.players[column]] += game.values[child] - game.values[node]
                node = child


@fused_kernel
def _play(game: Game, cells: Array, path: _Path, totals: Array) -> None:
    trees = game.trees
    for tree in range(len(trees.roots) - 1):
        depth, path.node[0], path.children_done[0] = 0, trees.roots[tree], 0
        while depth >= 0:
            if trees.column[path.node[depth]] != LEAF and path.children_done[depth] < 2:
                _follow(game, cells, path, depth)
                depth += 1
                _descend(game, path, depth)
            else:
                if depth:
                    _ascend(game, path, depth, totals)
                depth -= 1


@fused_step
def _follow(game: Game, cells: Array, path: _Path, depth: int) -> None:
    """Extend the path by the next child of the node at `depth`."""
    trees, node, is_right = game.trees, path.node[depth], path.children_done[depth] == 1
    child, column = signed(trees.right[node]) if is_right else node + 1, trees.column[node]
    earlier = path.latest[game.players[column]]
    path.children_done[depth] += 1
    path.node[depth + 1], path.children_done[depth + 1] = child, 0
    path.earlier[depth + 1], path.latest[game.players[column]] = earlier, depth + 1
    path.share[depth + 1] = path.share[earlier] * game.covers[child] / game.covers[node]
    own, met, meets = cells[column], path.meets[earlier], path.meets[depth + 1]
    value, levels = trees.value[node], game.levels[column]
    if levels == 0:
        for row in range(len(own)):
            meets[row] = met[row] * ((own[row] >= value) == is_right)
        return
    for row in range(len(own)):
        is_left = 0 <= own[row] < levels and has_level(trees.level_sets, int(value), int(own[row]))
        meets[row] = met[row] * (is_left != is_right)


@fused_step
def _descend(game: Game, path: _Path, depth: int) -> None:
    """Put the input's new factor in the product, in place of the one that it had."""
    node, earlier = path.node[depth], path.earlier[depth]
    share, before, meets, met = path.share[depth], path.share[earlier], path.meets[depth], path.meets[earlier]
    value = game.values[node] if game.trees.column[node] == LEAF else 0.0
    gone = game.covers[node] / game.covers[path.node[depth - 1]]
    for point in range(len(game.points)):
        t = game.points[point]
        unit = 1 / (before * (1 - t) + t)
        leaving, staying = share * (1 - t) * unit - gone, t * unit
        above, product, total = path.product[depth - 1, point], path.product[depth, point], path.total[depth, point]
        for row in range(len(meets)):
            product[row] = here = above[row] * (gone + met[row] * leaving + meets[row] * staying)
            total[row] = here * value


@fused_step
def _ascend(game: Game, path: _Path, depth: int, totals: Array) -> None:
    """Credit the input for all leaves below, less what its earlier branch will credit it for them."""
    earlier, player = path.earlier[depth], game.players[game.trees.column[path.node[depth - 1]]]
    share, before, meets, met = path.share[depth], path.share[earlier], path.meets[depth], path.meets[earlier]
    path.latest[player], own = earlier, totals[player]
    for point in range(len(game.points)):
        t, weight = game.points[point], game.weights[point]
        leaving = weight * (-1 / (1 - t) - (1 - before) / (before * (1 - t) + t))
        staying = weight * (1 / (1 - t) + (1 - share) / (share * (1 - t) + t))
        total, above = path.total[depth, point], path.total[depth - 1, point]
        for row in range(len(meets)):
            own[row] += total[row] * (met[row] * leaving + meets[row] * staying)
            above[row] += total[row]

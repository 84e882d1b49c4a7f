"""Out-of-bag predictions, and how much worse they get when inputs are shuffled (thesis §3.3.2).

A shuffle gives each row the values of a *donor* row. That changes nothing until the row meets a split that sends
the donor's value the other way, so each row walks its own path once, and only those *detours* are followed.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.forest.compiling import kernel, step
from varimp_tui.forest.growing import Batch, goes_right
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.stream import below, draw_to_front
from varimp_tui.forest.trees import LEAF

# Detours are followed this many at a time. Their steps do not wait for one another, as the steps of one must.
_DETOURS = 512
_NODE, _ROW, _DONOR, _GROUP = range(4)
_ANY_DONOR = np.empty((0, 0, 0), np.uint32)


class Shuffle(NamedTuple):
    """What to shuffle, and among which rows."""

    # For each input, the group (from 0 up) that it is shuffled with; `groups` or more to leave it alone.
    group_of: Array
    groups: int
    permutations: int
    # Groups × choices × rows: the donors that a row may have. If empty, any row out of the same bag.
    donors: Array = _ANY_DONOR

    @classmethod
    def of_each(cls, inputs: int, permutations: int) -> "Shuffle":
        return cls(np.arange(inputs, dtype=np.uint32), inputs, permutations)

    @classmethod
    def of_none(cls, inputs: int) -> "Shuffle":
        return cls(np.zeros(inputs, np.uint32), 0, 1)


class Scores(NamedTuple):
    # For each row, the sum and the number of its out-of-bag predictions.
    total: Array
    votes: Array
    # For each tree, its mean squared error out of bag; NaN if its bag holds every row.
    error: Array
    # Trees × groups: the rise in that error (Eq. 3.9).
    rise: Array


class _Scratch(NamedTuple):
    stream: Array
    left_out: Array
    # The donor of a row is `pool[offsets[group] + slot]`.
    pool: Array
    offsets: Array
    # For each group, the last row that took a detour for it.
    last_row: Array
    own_error: Array
    detours: Array
    moving: Array


def score_batch(batch: Batch, table: RankedTable, y: Array, rows: Array, shuffle: Shuffle, seeds: Array) -> Scores:
    """`rows` and `seeds` are those that the batch was grown with."""
    trees, groups = len(seeds), shuffle.groups
    scores = Scores(np.zeros(len(y)), np.zeros(len(y), np.int32), np.empty(trees), np.zeros((trees, groups)))
    room = _DETOURS + groups + 1
    scratch = _Scratch(
        stream=np.empty(1, np.uint64),
        left_out=np.empty(len(rows) + 1, np.uint32),
        pool=shuffle.donors.ravel() if shuffle.donors.size else np.empty(2 * len(rows), np.uint32),
        offsets=np.zeros(groups + 1, np.uint64),
        last_row=np.empty(groups + 1, np.int64),
        own_error=np.empty(len(y)),
        detours=np.empty((room, 4), np.uint32),
        moving=np.empty(room, np.uint32),
    )
    # Inverting the seeds gives the shuffles a stream apart from the one that drew the bag.
    _score(scores, batch, table, y, rows, shuffle, ~seeds, scratch)
    return scores


@kernel
def _score(
    scores: Scores,
    batch: Batch,
    table: RankedTable,
    y: Array,
    rows: Array,
    shuffle: Shuffle,
    seeds: Array,
    scratch: _Scratch,
) -> None:
    for tree in range(len(seeds)):
        scratch.stream[0] = seeds[tree]
        size = 0
        for place in range(len(rows)):
            scratch.left_out[size] = rows[place]
            size += batch.left_out[tree, place]
        left_out, rise, error = scratch.left_out[:size], scores.rise[tree], 0.0
        for permutation in range(shuffle.permutations):
            _draw_donors(shuffle, left_out, scratch)
            count = np.int64(0)
            for place in range(size):
                row = left_out[place]
                slot = np.uint64(row if shuffle.donors.size else place)
                leaf, count = _walk(batch, batch.trees.roots[tree], table, row, slot, shuffle, scratch, count)
                predicted = batch.trees.value[leaf]
                scratch.own_error[row] = (predicted - y[row]) ** 2
                if permutation == 0:
                    scores.total[row] += predicted
                    scores.votes[row] += 1
                    error += scratch.own_error[row]
                if count >= _DETOURS or place == size - 1:
                    _follow_detours(batch, table, y, shuffle, scratch, count, rise)
                    count = 0
        scores.error[tree] = error / size
        for group in range(shuffle.groups):
            rise[group] /= size * shuffle.permutations


@step
def _draw_donors(shuffle: Shuffle, left_out: Array, scratch: _Scratch) -> None:
    """One random order of the rows serves all groups, each turning it by its own random amount."""
    size, choices, rows = len(left_out), shuffle.donors.shape[1], shuffle.donors.shape[2]
    if not choices:
        for place in range(size):
            scratch.pool[place] = left_out[place]
        draw_to_front(scratch.pool[:size], size, scratch.stream)
        for place in range(size):
            scratch.pool[size + place] = scratch.pool[place]
    for group in range(shuffle.groups):
        if choices:
            scratch.offsets[group] = (group * choices + below(scratch.stream, choices)) * rows
        else:
            scratch.offsets[group] = below(scratch.stream, size)
        scratch.last_row[group] = -1


@step
def _walk(
    batch: Batch, root: int, table: RankedTable, row: int, slot: int, shuffle: Shuffle, scratch: _Scratch, count: int
) -> tuple[np.uint32, int]:
    """Take a row to its leaf, noting each group's first detour. Return the leaf and the new count of detours."""
    trees, detours = batch.trees, scratch.detours
    node = np.uint32(root)
    while trees.column[node] != LEAF:
        column, cut, skip = np.uint32(trees.column[node]), batch.cut[node], trees.skip[node]
        right = goes_right(table.by_row[row, column], cut, trees.level_sets)
        group = shuffle.group_of[column]
        if group < shuffle.groups:
            donor = scratch.pool[scratch.offsets[group] + slot]
            parts = goes_right(table.by_row[donor, column], cut, trees.level_sets) != right
            is_new = parts & (scratch.last_row[group] != row)
            # Written always and counted sometimes, since a branch here could not be predicted.
            detour = detours[np.uint64(count)]
            detour[_NODE], detour[_ROW] = node + 1 + skip * (not right), row
            detour[_DONOR], detour[_GROUP] = donor, group
            count += is_new
            scratch.last_row[group] += (row - scratch.last_row[group]) * is_new
        node = np.uint32(node + 1 + skip * right)
    return node, count


@step
def _follow_detours(
    batch: Batch, table: RankedTable, y: Array, shuffle: Shuffle, scratch: _Scratch, count: int, rise: Array
) -> None:
    """Take every detour to its leaf, and add what it does to the row's error to its group's `rise`."""
    trees, detours, moving = batch.trees, scratch.detours, scratch.moving
    remaining = 0
    for index in range(count):
        moving[np.uint64(remaining)] = index
        remaining += trees.column[detours[index, _NODE]] != LEAF
    while remaining:
        stepping, remaining = remaining, 0
        for place in range(stepping):
            index = moving[place]
            node = detours[index, _NODE]
            column = np.uint32(trees.column[node])
            source = detours[index, _ROW + (shuffle.group_of[column] == detours[index, _GROUP])]
            right = goes_right(table.by_row[source, column], batch.cut[node], trees.level_sets)
            node = np.uint32(node + 1 + trees.skip[node] * right)
            detours[index, _NODE], moving[np.uint64(remaining)] = node, index
            remaining += trees.column[node] != LEAF
    for index in range(count):
        row = detours[index, _ROW]
        rise[detours[index, _GROUP]] += (trees.value[detours[index, _NODE]] - y[row]) ** 2 - scratch.own_error[row]

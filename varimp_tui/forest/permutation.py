"""Out-of-bag predictions, and how much worse they get when inputs are shuffled (thesis §3.3.2).

A shuffle gives each row the values of a *donor* row. That changes nothing until the row meets a split that sends
the donor's value the other way, and only there does a copy of it, a *stray*, set off for a leaf of its own. Rows
and strays go down the tree together, a node at a time, so one pass scores every input.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import kernel, step, summing_step
from varimp_tui.forest.coding import CodedTarget
from varimp_tui.forest.growth import Batch, goes_right
from varimp_tui.forest.intrinsics import signed, when
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.stream import below, draw_to_front
from varimp_tui.forest.trees import LEAF, Pile, Trees, add_leaf, leaf_error

_ANY_DONOR = np.empty((0, 0), np.uint32)
_U = np.uint64  # An unsigned index, which numba does not test for being negative.
# In a table too tall for the cache, each row of a sparse node costs a trip to memory. Read by row, that trip also
# fetches the cells that the nodes below will want.
_TALL, _SPARSE = 50_000, 128


class Shuffle(NamedTuple):
    """What to shuffle, and among which rows."""

    # For each input, the group (from 0 up) that it is shuffled with; `groups` or more to leave it alone.
    group_of: Array
    groups: int
    permutations: int
    # A line of all the rows in order, then for each group equally many lines that each give every row a donor.
    # If empty, a row's donor is any row out of the same bag.
    donors: Array = _ANY_DONOR

    @classmethod
    def of_each(cls, inputs: int, permutations: int) -> "Shuffle":
        return cls(np.arange(inputs, dtype=np.uint32), inputs, permutations)

    @classmethod
    def of_none(cls, inputs: int) -> "Shuffle":
        return cls(np.zeros(inputs, np.uint32), 0, 1)


class Scores(NamedTuple):
    # For each row, the sum of its out-of-bag predictions (as `add_leaf` lays it out) and their number.
    total: Array
    votes: Array
    # For each tree, its mean squared error out of bag; NaN if its bag holds every row.
    error: Array
    # Trees × groups: the rise in that error (Eq. 3.9).
    rise: Array


class _Scratch(NamedTuple):
    stream: Array
    # Rows are known by their slot: the row is `pool[slot]`, and its donor `pool[slot + offsets[group]]`.
    # `offsets` and `strayed` end with a spare group, for the inputs that are left alone.
    pool: Array
    offsets: Array
    # This and the next are two stacks each, one in each half.
    slots: Array
    # A stray is its group above 32 bits, and its slot in them.
    strays: Array
    # For each place in a pile: whether it goes right, and for a row, whether a stray sets off.
    is_right: Array
    sets_off: Array
    # Groups × slots: whether a stray has set off.
    strayed: Array
    # For each slot.
    predicted: Array
    own_error: Array
    # Right children waiting their turn: the node, then its piles of slots and of strays.
    pending: Array
    # The groups that the tree splits on, which in a wide table are few; and for each group, whether it is among them.
    used: Array
    is_used: Array


def score_batch(
    batch: Batch, table: RankedTable, target: CodedTarget, rows: Array, shuffle: Shuffle, seeds: Array
) -> Scores:
    """`rows` and `seeds` are those that the batch was grown with."""
    trees, groups, y = len(seeds), shuffle.groups, target.y
    shuffle = shuffle._replace(group_of=shuffle.group_of[table.owners])
    scores = Scores(
        np.zeros(len(y) * max(1, target.classes)),
        np.zeros(len(y), np.int32),
        np.empty(trees),
        np.zeros((trees, groups)),
    )
    slots = len(y) if shuffle.donors.size else int(batch.left_out.sum(axis=1, dtype=np.uint32).max())
    scratch = _Scratch(
        stream=np.empty(1, np.uint64),
        pool=shuffle.donors.ravel() if shuffle.donors.size else np.empty(3 * slots, np.uint32),
        offsets=np.zeros(groups + 1, np.uint64),
        slots=np.empty(2 * (slots + 1), np.uint32),
        strays=np.empty(2 * (slots * min(groups, batch.depth) + 1), np.uint64),
        is_right=np.empty(slots * max(1, min(groups, batch.depth)), np.bool_),
        sets_off=np.empty(slots, np.bool_),
        strayed=np.empty((groups + 1, slots), np.bool_),
        predicted=np.empty(slots),
        own_error=np.empty(slots),
        pending=np.empty((batch.depth + 1, 7), np.int64),
        used=np.empty(groups + 1, np.uint32),
        is_used=np.zeros(groups + 1, np.bool_),
    )
    # Inverting the seeds gives the shuffles a stream apart from the one that drew the bag.
    _score(scores, batch, table, target, rows, shuffle, ~seeds, scratch)
    return scores


@kernel
def _score(
    scores: Scores,
    batch: Batch,
    table: RankedTable,
    target: CodedTarget,
    rows: Array,
    shuffle: Shuffle,
    seeds: Array,
    scratch: _Scratch,
) -> None:
    for tree in range(len(seeds)):
        scratch.stream[0] = seeds[tree]
        rise, error, mass = scores.rise[tree], 0.0, 0.0
        columns = batch.trees.column[batch.trees.roots[tree] : batch.trees.roots[tree + 1]]
        used = scratch.used[: _list_groups(columns, shuffle, scratch)]
        for permutation in range(shuffle.permutations):
            size = _deal(rows, batch.left_out[tree], used, shuffle, scratch)
            _send_down(batch, batch.trees.roots[tree], size, table, target, shuffle, scratch, rise)
            for slot in range(len(scratch.predicted)):
                scratch.own_error[slot] = 0.0
                if not np.isnan(scratch.predicted[slot]):
                    row = scratch.pool[slot]
                    scratch.own_error[slot] = _error(batch.trees, scratch.predicted[slot], target, row)
                    if permutation == 0:
                        add_leaf(batch.trees, scratch.predicted[slot], scores.total, row, target.classes)
                        scores.votes[row] += 1
                        error += scratch.own_error[slot]
                        mass += target.weights[row] if len(target.weights) else 1.0
            for group in used:
                rise[group] -= _sum_where(scratch.strayed[group], scratch.own_error)
        scores.error[tree] = error / mass
        for group in used:
            rise[group] /= mass * shuffle.permutations


@step
def _list_groups(columns: Array, shuffle: Shuffle, scratch: _Scratch) -> int:
    """Fill `scratch.used`, and return how far."""
    count = 0
    for column in columns:
        if count == shuffle.groups:
            break
        group = shuffle.groups if column == LEAF else signed(shuffle.group_of[column])
        if group < shuffle.groups and not scratch.is_used[group]:
            scratch.used[count], scratch.is_used[group] = group, True
            count += 1
    for group in scratch.used[:count]:
        scratch.is_used[group] = False
    return count


@step
def _error(trees: Trees, value: float, target: CodedTarget, row: int) -> float:
    error = leaf_error(trees, value, target.y[row])
    return error * target.weights[row] if len(target.weights) else error


@summing_step
def _sum_where(chosen: Array, values: Array) -> float:
    total = 0.0
    for place in range(len(values)):
        total += values[place] * chosen[place]
    return total


@step
def _deal(rows: Array, left_out: Array, used: Array, shuffle: Shuffle, scratch: _Scratch) -> int:
    """Stack the slots of the rows out of the bag, give them donors, and return their number."""
    size = 0
    for place in range(len(rows)):
        scratch.slots[_U(size)] = rows[place]
        size += left_out[place]
    lines, line = shuffle.donors.shape
    if lines:
        choices = (lines - 1) // shuffle.groups
        for group in used:
            scratch.offsets[group] = (1 + group * choices + below(scratch.stream, choices)) * line
    else:
        # One random order of the rows serves all groups, each turning it by its own random amount.
        for slot in range(size):
            scratch.pool[slot] = scratch.slots[slot]
        draw_to_front(scratch.slots[:size], size if shuffle.groups else 0, scratch.stream)
        for slot in range(size):
            scratch.pool[_U(size + slot)] = scratch.pool[_U(2 * size + slot)] = scratch.slots[slot]
            scratch.slots[slot] = slot
        for group in used:
            scratch.offsets[group] = size + below(scratch.stream, size)
    for slot in range(len(scratch.predicted)):
        scratch.predicted[slot] = np.nan
    for group in used:
        strayed = scratch.strayed[group]
        for slot in range(len(strayed)):
            strayed[slot] = False
    return size


@step
def _send_down(
    batch: Batch,
    root: int,
    size: int,
    table: RankedTable,
    target: CodedTarget,
    shuffle: Shuffle,
    scratch: _Scratch,
    rise: Array,
) -> None:
    """Fill in `predicted`, and add each stray's squared error to its group's `rise`."""
    trees, pending, zero = batch.trees, scratch.pending, signed(0)
    node, waiting = root, 0
    slots, strays = Pile(zero, size, len(scratch.slots) // 2), Pile(zero, zero, len(scratch.strays) // 2)
    while True:
        if trees.column[node] != LEAF:
            column, cut = trees.column[node], batch.cut[node]
            is_sparse = len(target.y) > _TALL and (slots.end - slots.start) * _SPARSE < len(target.y)
            ranks = table.by_row[:, column] if is_sparse else table.by_column[column]
            group = min(signed(shuffle.group_of[column]), shuffle.groups)
            left_end, right_end = _part_strays(strays, ranks, cut, trees.level_sets, group, scratch)
            lefts, rights, left_end, right_end = _part_rows(
                slots, ranks, cut, trees.level_sets, group, left_end, right_end, scratch
            )
            entry = pending[waiting]
            entry[0] = trees.right[node]
            entry[1], entry[2], entry[3] = slots.start, rights, slots.free
            entry[4], entry[5], entry[6] = strays.start, right_end, strays.free
            slots, strays = Pile(slots.free, lefts, rights), Pile(strays.free, left_end, right_end)
            node, waiting = node + 1, waiting + 1
            continue
        value = trees.value[node]
        for place in range(slots.start, slots.end):
            scratch.predicted[scratch.slots[_U(place)]] = value
        for place in range(strays.start, strays.end):
            stray = scratch.strays[_U(place)]
            rise[stray >> _U(32)] += _error(trees, value, target, scratch.pool[np.uint32(stray)])
        if waiting == 0:
            return
        waiting -= 1
        entry = pending[waiting]
        node, slots, strays = entry[0], Pile(entry[1], entry[2], entry[3]), Pile(entry[4], entry[5], entry[6])


@step
def _source(stray: int, offset: int, group: int, pool: Array) -> int:
    """The row from which a stray takes its values of this group."""
    return pool[_U(np.uint32(stray)) + when(_U(stray) >> _U(32) == _U(group), offset)]


@step
def _part_strays(pile: Pile, ranks: Array, cut: int, sets: Array, group: int, scratch: _Scratch) -> tuple[int, int]:
    """Return where the left and the right pile end. All ranks are fetched first, so that the waits for them overlap."""
    strays, offset = scratch.strays, scratch.offsets[group]
    left, right = pile.free, pile.start
    for place in range(pile.end - pile.start):
        row = _source(strays[_U(pile.start + place)], offset, group, scratch.pool)
        scratch.is_right[place] = goes_right(ranks[row], cut, sets)
    for place in range(pile.end - pile.start):
        is_right = scratch.is_right[place]
        strays[_U(left)] = strays[_U(right)] = strays[_U(pile.start + place)]
        left, right = left + 1 - is_right, right + is_right
    return left, right


@step
def _part_rows(
    pile: Pile, ranks: Array, cut: int, sets: Array, group: int, stray_left: int, stray_right: int, scratch: _Scratch
) -> tuple[int, int, int, int]:
    """Return where the left and right piles of slots end, and those of strays with the new ones added."""
    slots, strays, pool = scratch.slots, scratch.strays, scratch.pool
    offset, strayed, tag = scratch.offsets[group], scratch.strayed[group], _U(group) << _U(32)
    left, right, is_shuffled = pile.free, pile.start, group < len(scratch.strayed) - 1
    for place in range(pile.end - pile.start):
        slot = slots[_U(pile.start + place)]
        scratch.is_right[place] = is_right = goes_right(ranks[pool[slot]], cut, sets)
        if is_shuffled:
            scratch.sets_off[place] = (goes_right(ranks[pool[slot + offset]], cut, sets) != is_right) & ~strayed[slot]
    for place in range(pile.end - pile.start):
        slot, is_right = slots[_U(pile.start + place)], scratch.is_right[place]
        slots[_U(left)] = slots[_U(right)] = slot
        left, right = left + 1 - is_right, right + is_right
        if is_shuffled:
            sets_off = scratch.sets_off[place]
            strayed[slot] |= sets_off
            strays[_U(stray_left)] = strays[_U(stray_right)] = tag | slot
            stray_left += sets_off & is_right
            stray_right += sets_off & (not is_right)
    return left, right, stray_left, stray_right

"""The best split of a node whose rows have weights, or more than two classes: put the rows in order, and scan them.

Weights take the place of counts in the score. For classes it is half the sum of the scores of each class against the
rest, which is half the fall in Gini's impurity, and for two classes the score that `splits` gives.
"""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step, whole_step
from varimp_tui.forest import lanes
from varimp_tui.forest.coding import CodedTarget
from varimp_tui.forest.intrinsics import signed
from varimp_tui.forest.lanes import WIDTH
from varimp_tui.forest.ranks import RankedTable
from varimp_tui.forest.splits import (
    CLEARLY,
    NO_COLUMN,
    Split,
    SplitSearch,
    mean_and_spread,
    number_buckets,
    read_ranks,
    set_pulls,
    sort_columns,
)
from varimp_tui.forest.stream import below

_U = np.uint64
# What the sizes of a weighted node's pulls add up to, at most.
_WEIGHTED_PULLS = float(1 << 35)
# A fall in impurity that is only rounding.
_NO_FALL = 1e-13
# Zero, or too near it to divide by.
_NO_SPREAD = 1e-290


class Node(NamedTuple):
    mean: float
    # The sum of its rows' weights.
    mass: float
    # The response that one unit of pull stands for; 0 if the node is a leaf.
    unit: float
    # Whether it has more than two classes.
    is_mixed: bool
    is_weighted: bool
    # What the masses of the two sides of a split must multiply to, at least.
    least_product: float


class Scan(NamedTuple):
    """Scratch space."""

    # For each place in the node: its row's weight, and its class.
    masses: Array
    classes: Array
    # For each row of the table, whether it is of the class that the node's pulls are of.
    in_focus: Array
    # For each class: its share of the node, and its mass to the left of a cut.
    shares: Array
    passed: Array
    # A rank above 32 bits, and a place in them.
    order: Array


def make_scan(target: CodedTarget, bag_rows: int) -> Scan:
    return Scan(
        masses=np.ones(bag_rows),
        classes=np.empty(bag_rows, np.uint8),
        in_focus=np.empty(len(target.y)),
        shares=np.empty(target.classes),
        passed=np.empty(target.classes),
        order=np.empty(bag_rows, np.uint64),
    )


@step
def describe(
    search: SplitSearch,
    scan: Scan,
    target: CodedTarget,
    rows: Array,
    leaf_mass: float,
    least_mass: float,
    stream: Array,
) -> Node:
    """Also sets the pulls, unless the node is a leaf. Of classes, they are those of a random row's against the rest."""
    y, mass, is_mixed = target.y, float(len(rows)), False
    if len(target.weights):
        mass = 0.0
        for place in range(len(rows)):
            scan.masses[place] = target.weights[rows[place]]
            mass += scan.masses[place]
    if target.classes:
        is_mixed = _share_out(scan, y, rows, mass) > 2
        focus = y[rows[below(stream, len(rows))]]
        for row in rows:
            scan.in_focus[row] = y[row] == focus
        y = scan.in_focus
    if len(target.weights):
        (mean, spread), farthest = _weighted_mean_and_spread(y, rows, scan.masses, mass), 0.0
    else:
        mean, spread, farthest = mean_and_spread(y, rows)
    least = least_mass * (mass - least_mass)
    if mass <= leaf_mass or spread <= _NO_SPREAD:
        return Node(mean, mass, 0.0, is_mixed, False, least)
    if not len(target.weights):
        return Node(mean, mass, set_pulls(search, y, rows, mean, spread, farthest), is_mixed, False, least)
    for place in range(len(rows)):
        search.pulls[place] = np.rint(scan.masses[place] * (y[rows[place]] - mean) * (_WEIGHTED_PULLS / spread))
    return Node(mean, mass, spread / _WEIGHTED_PULLS, is_mixed, True, least)


@step
def _share_out(scan: Scan, y: Array, rows: Array, mass: float) -> int:
    """Return how many classes there are."""
    for label in range(len(scan.shares)):
        scan.shares[label] = 0.0
    for place in range(len(rows)):
        scan.classes[place] = y[rows[place]]
        scan.shares[scan.classes[place]] += scan.masses[place]
    present = 0
    for label in range(len(scan.shares)):
        scan.shares[label] /= mass
        present += scan.shares[label] > 0
    return present


@step
def _weighted_mean_and_spread(y: Array, rows: Array, masses: Array, mass: float) -> tuple[float, float]:
    first, total, distance = y[rows[0]], 0.0, 0.0
    for place in range(len(rows)):
        total += masses[place] * (y[rows[place]] - first)
        distance += masses[place] * abs(y[rows[place]] - first)
    return first + total / mass, distance + abs(total)


@whole_step
def best_by_scanning(
    search: SplitSearch, scan: Scan, table: RankedTable, rows: Array, node: Node, columns: Array, count: int
) -> Split:
    """Try `columns[:count]`, given as to `best_by_sorting`."""
    best, order = Split(0.0, signed(NO_COLUMN), signed(0), signed(0)), scan.order[: len(rows)]
    bits, mask = _U(search.low_bits), _U((1 << search.low_bits) - 1)
    for tried in range(count):
        lane = tried % WIDTH
        if len(rows) > search.sorted_rows:
            read_ranks(search, table, rows, signed(columns[tried]))
            order_by_buckets(search, order, number_buckets(search, len(rows)))
        else:
            if lane == 0:
                batch = lanes.load(columns, tried // WIDTH)
                sort_columns(search, table, rows, batch, count - tried <= WIDTH // 2, False)
            for place in range(len(order)):
                key = _U(search.keys[place, lane])
                order[place] = (key >> bits << _U(32)) | (key & mask)
        bar = best.score * CLEARLY
        score, left = (
            best_class_cut(scan, order, node, bar)
            if node.is_mixed
            else _best_cut(search.pulls, scan.masses, order, node, bar)
        )
        if left:
            best = Split(
                score, signed(columns[tried]), signed(order[left - 1] >> _U(32)), signed(order[left] >> _U(32))
            )
    return best


@step
def order_by_buckets(search: SplitSearch, order: Array, used: int) -> None:
    """A counting sort by `search.bucket_of`, which keeps `search.ranks` in the keys."""
    starts, passed = search.buckets, 0
    for place in range(len(order)):
        starts[search.bucket_of[place]] += 1
    for bucket in range(used):
        starts[bucket], passed = passed, passed + starts[bucket]
    for place in range(len(order)):
        order[_U(starts[search.bucket_of[place]])] = (_U(search.ranks[place]) << _U(32)) | _U(place)
        starts[search.bucket_of[place]] += 1
    for bucket in range(used):
        starts[bucket] = 0


@step
def _best_cut(pulls: Array, masses: Array, order: Array, node: Node, bar: float) -> tuple[float, int]:
    """The highest score above the bar, and how many rows it sends left; none, if there is no such score."""
    pull, mass, best = 0.0, 0.0, 0
    for left in range(1, len(order)):
        key = order[left - 1]
        pull, mass = pull + pulls[np.uint32(key)], mass + masses[np.uint32(key)]
        product = mass * (node.mass - mass)
        if (pull * pull > bar * product) & (key >> _U(32) != order[left] >> _U(32)) & (product > node.least_product):
            bar, best = pull * pull / product, left
    return bar, best


@step
def best_class_cut(scan: Scan, order: Array, node: Node, bar: float) -> tuple[float, int]:
    """As `_best_cut`. With m to the left, of which c in each class, Σ(c − m p)² is kept as Σc² − 2mΣcp + m²Σp²."""
    purity = 0.0
    for label in range(len(scan.shares)):
        scan.passed[label] = 0.0
        purity += scan.shares[label] ** 2
    unit = 2 * node.unit**2
    squares, products, mass, best, bar = 0.0, 0.0, 0.0, 0, max(bar * unit, _NO_FALL)
    for left in range(1, len(order)):
        key = order[left - 1]
        weight, label = scan.masses[np.uint32(key)], scan.classes[np.uint32(key)]
        squares += weight * (2 * scan.passed[label] + weight)
        scan.passed[label] += weight
        products, mass = products + weight * scan.shares[label], mass + weight
        fall, product = squares + mass * (mass * purity - 2 * products), mass * (node.mass - mass)
        if (fall > bar * product) & (key >> _U(32) != order[left] >> _U(32)) & (product > node.least_product):
            bar, best = fall / product, left
    return bar / unit, best

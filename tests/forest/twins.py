"""Plain, slow versions of the forest's kernels, and tables to try them on."""

from itertools import combinations

import numpy as np

from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.trees import LEAF


def table(x, y, categories=(), **more):
    """A dataset in which the columns `categories` hold level codes."""
    data = Dataset.of(x, y)
    inputs = list(data.inputs)
    for column in categories:
        levels = tuple(f"L{level}" for level in range(int(data.x[:, column].max()) + 1))
        inputs[column] = Input(inputs[column].name, "category", levels)
    return Dataset(data.x, data.y, tuple(inputs), **more)


def linear(rows=200, weights=(10, 5, 0, 0), seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    x = random.random((rows, len(weights)))
    return Dataset.of(x, x @ np.array(weights) + random.normal(0, noise, rows))


def run(data, **settings):
    return run_forest(data, ForestSettings(**{"trees": 60, "conditional": False, **settings}), SerialWork(data))


def scores(output, measure="forest.shuffle"):
    return np.array([score.score for score in output.findings.importance[measure].values()])


def gain(y, left):
    """Eq. 3.2, on centred values so that it does not cancel."""
    y = y - y.mean()
    return y[left].sum() ** 2 / left.sum() + y[~left].sum() ** 2 / (~left).sum()


def all_splits(data, rows):
    """Every way to split these rows: (column, threshold or set of levels, which rows go left)."""
    for column, described in enumerate(data.inputs):
        values = data.x[rows, column]
        seen = np.unique(values)
        if described.kind == "category":
            for size in range(1, len(seen)):
                yield from ((column, chosen, np.isin(values, chosen)) for chosen in combinations(seen, size))
        else:
            yield from ((column, middle, values < middle) for middle in (seen[:-1] + seen[1:]) / 2)


def naive_predictions(data, rows, leaf_size, asked):
    """Algorithms 1 and 2 with every input a candidate."""
    splits = list(all_splits(data, rows)) if len(rows) > leaf_size else []
    if not splits:
        return np.full(len(asked), data.y[rows].mean())
    column, threshold, left = max(splits, key=lambda split: gain(data.y[rows], split[2]))
    predicted, goes = np.empty(len(asked)), asked[:, column] < threshold
    predicted[goes] = naive_predictions(data, rows[left], leaf_size, asked[goes])
    predicted[~goes] = naive_predictions(data, rows[~left], leaf_size, asked[~goes])
    return predicted


def goes_left(trees, levels, node, x):
    values = x[:, trees.column[node]]
    if not levels[trees.column[node]]:
        return values < trees.value[node]
    bits = np.unpackbits(trees.level_sets[int(trees.value[node]) :], bitorder="little")
    return np.isin(values, np.flatnonzero(bits[: levels[trees.column[node]]]))


def nodes_with_rows(trees, levels, root, x, rows):
    """Each node of a tree with the rows that reach it and, unless it is a leaf, which of them go left."""
    pending = [(root, rows)]
    while pending:
        node, rows = pending.pop()
        left = None if trees.column[node] == LEAF else goes_left(trees, levels, node, x[rows])
        yield node, rows, left
        if left is not None:
            pending += [(node + 1, rows[left]), (trees.right[node], rows[~left])]


def tree_predictions(trees, levels, root, x):
    predicted = np.empty(len(x))
    for node, rows, left in nodes_with_rows(trees, levels, int(root), x, np.arange(len(x))):
        if left is None:
            predicted[rows] = trees.value[node]
    return predicted

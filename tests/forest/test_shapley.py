from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.forest.contributions import Explainer
from varimp_tui.forest.model import Forest
from varimp_tui.forest.stage import run
from varimp_tui.forest.trees import LEAF, find_leaves


def grown(seed, classes=(), rows=40, trees=3):
    """With a category, gaps, a date and weights."""
    random = np.random.default_rng(seed)
    x = np.asfortranarray(random.normal(size=(rows, 4)))
    x[:, 1], x[:, 3] = random.integers(5, size=rows), random.integers(900, size=rows)
    gaps = np.asfortranarray((random.random(x.shape) < 0.2) & [True, False, False, False])
    y = x[:, 0] * x[:, 2] + (x[:, 1] == 2) + gaps[:, 0] + x[:, 3] % 7 / 3
    y = 1.0 * (np.argsort(np.argsort(y)) * len(classes) // rows) if classes else y
    inputs = (Input("a"), Input("b", "category", tuple("vwxyz")), Input("c"), Input("d", cycles=("season", "weekday")))
    data = Dataset(x, y, inputs, gaps=gaps, classes=classes, weights=random.uniform(0.5, 1.5, rows))
    output = run(data, ForestSettings(trees=trees, leaf_size=2, seed=seed, conditional=False), SerialWork(data))
    return data, Forest.from_arrays(output.arrays)


def worth(forest, data, row, known, label):
    """The prediction when only the inputs `known` are, and other branches are weighed by their training rows."""
    trees, owners = forest.trees, [*range(len(data.inputs)), *forest.aspects[:, 0]]
    cells = forest.with_aspects(data.x, data.gaps)
    leaves, totals = find_leaves(trees, forest.levels, cells), []

    def walk(tree, node, rows):
        if trees.column[node] == LEAF:
            predicted = forest.predict(data.x[rows[:1]], data.gaps[rows[:1]], tree)[0]
            return predicted if label is None else 2 * predicted[label] - forest.coding.prior[label]
        column, right = trees.column[node], trees.right[node]
        sides = [(node + 1, rows[leaves[tree, rows] < right]), (right, rows[leaves[tree, rows] >= right])]
        if owners[column] not in known:
            return sum(walk(tree, *side) * data.weights[side[1]].sum() for side in sides) / data.weights[rows].sum()
        value, cell = trees.value[node], cells[row, column]
        if forest.levels[column]:
            return walk(tree, *sides[not (cell >= 0 and trees.level_sets[int(value)] >> int(cell) & 1)])
        return walk(tree, *sides[int(cell >= value)])

    totals = [walk(tree, root, np.arange(data.rows)) for tree, root in enumerate(trees.roots[:-1])]
    return np.mean(totals) if label is None else (sum(totals) + forest.coding.prior[label]) / (len(totals) + 1)


@pytest.mark.parametrize(("classes", "label"), [((), None), (("n", "y"), 0), (("n", "y"), 1), (("p", "q", "r"), 2)])
def test_contributions_are_the_shapley_values_of_every_coalition(classes, label):
    data, forest = grown(1, classes)
    explainer, inputs = Explainer(forest, data, label), range(4)
    found = explainer.contributions(data.x, data.gaps)
    for row in range(4):
        coalitions = [frozenset(known) for size in range(5) for known in combinations(inputs, size)]
        values = {known: worth(forest, data, row, known, label) for known in coalitions}
        expected = [
            sum(
                (values[known | {one}] - values[known]) / (4 * comb(3, len(known)))
                for known in values
                if one not in known
            )
            for one in inputs
        ]
        assert found[row] == pytest.approx(expected, abs=1e-7)
        assert explainer.baseline == pytest.approx(values[frozenset()], abs=1e-7)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(5, 300))
def test_contributions_sum_to_the_prediction(seed, rows):
    data, forest = grown(seed, rows=rows, trees=10)
    x, explainer = np.asfortranarray(data.x[::-1] * [3, 1, -2, 1]), Explainer(forest, data)
    totals = explainer.baseline + explainer.contributions(x, data.gaps).sum(axis=1)
    assert totals == pytest.approx(forest.predict(x, data.gaps), abs=1e-9)


def test_a_forest_without_splits_explains_everything_by_its_baseline():
    data = Dataset.of(np.arange(8.0)[:, None], np.arange(8.0))
    forest = Forest.from_arrays(run(data, ForestSettings(trees=4, leaf_size=50), SerialWork(data)).arrays)
    explainer = Explainer(forest, data)
    assert not explainer.contributions(data.x).any()
    assert explainer.baseline == pytest.approx(forest.predict(data.x)[0])


@pytest.mark.parametrize("classes", [(), ("p", "q", "r")])
def test_a_game_that_is_cut_down_still_adds_up_and_comes_nearer_with_more_splits(classes):
    data, forest = grown(0, classes, rows=300, trees=10)
    exact, splits = Explainer(forest, data), np.count_nonzero(forest.trees.column != LEAF)
    wanted, misses = exact.contributions(data.x, data.gaps), []
    for most in 0, splits // 8, splits // 2, splits:
        cut = Explainer(forest, data, most_splits=most)
        found = cut.contributions(data.x, data.gaps)
        assert cut.baseline + found.sum(axis=1) == pytest.approx(exact.baseline + wanted.sum(axis=1))
        misses.append(np.std(found - wanted))
    assert misses == sorted(misses, reverse=True) and misses[-1] == 0

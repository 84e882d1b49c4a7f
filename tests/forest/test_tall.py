"""What only large nodes and tall tables meet: histograms, shared ranks, and shuffles of a sample."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forest.twins import gain, linear, nodes_with_rows, run, scores
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.aspects import NO_ASPECTS
from varimp_tui.forest.bins import BINNED_ROWS
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.ranks import MOST_RANKS, rank_table
from varimp_tui.forest.stream import tree_seeds


def best_gain(x, y):
    order, lefts = np.argsort(x, axis=0), np.arange(1, len(y))[:, None]
    sums = np.cumsum((y - y.mean())[order], axis=0)[:-1]
    is_cut = np.diff(np.take_along_axis(x, order, axis=0), axis=0) > 0
    return (is_cut * sums**2 * len(y) / (lefts * (len(y) - lefts))).max()


@given(seed=st.integers(0, 2**32), inputs=st.integers(1, 13), distinct=st.sampled_from([2, 9, 30]))
def test_histograms_find_the_best_split_when_every_value_has_a_bin(seed, inputs, distinct):
    random = np.random.default_rng(seed)
    data = Dataset.of(random.integers(distinct, size=(600, inputs)), random.normal(size=600))
    plan = make_plan(data, ForestSettings(in_bag=1, candidates=inputs, leaf_size=599))
    trees = plan.grow(tree_seeds((seed,), range(1))).trees
    left = data.x[:, trees.column[0]] < trees.value[0]
    # The two values at an end may share a bin.
    assert gain(data.y, left) >= best_gain(data.x.clip(1, distinct - 2) if distinct > 2 else data.x, data.y) * 0.9999


def test_histograms_come_near_to_the_best_split_of_continuous_inputs():
    data = linear(5000, weights=(1, 0.8, 0.5), noise=0.1)
    plan = make_plan(data, ForestSettings(in_bag=1, candidates=3, leaf_size=BINNED_ROWS))
    nodes = nodes_with_rows(plan.grow(tree_seeds((1,), range(1))).trees, plan.table.levels, 0, data.x, np.arange(5000))
    shares = [
        gain(data.y[rows], left) / best_gain(data.x[rows], data.y[rows]) for _, rows, left in nodes if left is not None
    ]
    assert len(shares) > 15 and min(shares) > 0.95 and np.mean(shares) > 0.995


@pytest.mark.parametrize("place", [1, 7, 2345, 4999])
def test_a_step_is_met_exactly_wherever_it_lies(place):
    x = np.random.default_rng(0).permutation(5000)[:, None].astype(float)
    fit = fit_forest(Dataset.of(x, x[:, 0] >= place), ForestSettings(in_bag=1), trees=1)
    assert fit.forest.trees.value[0] == place - 0.5 and len(fit.forest.trees.value) == 3


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.floats(1, 1 + 1e-14), min_size=1, max_size=60))
def test_ranks_are_those_of_a_plain_sort(values):
    table = rank_table(np.array(values)[:, None], np.zeros(1, int), None, NO_ASPECTS, True)
    distinct, ranks = np.unique(values, return_inverse=True)
    assert table.values.tolist() == distinct.tolist() and table.by_column[0].tolist() == ranks.tolist()


@pytest.fixture(scope="module")
def tall():
    return linear(MOST_RANKS + 20_000, weights=(2, 1, 0), noise=0.1)


def test_values_that_share_a_rank_are_neighbours_and_the_ends_stand_alone(tall):
    table = make_plan(tall, ForestSettings()).table
    ranks = table.by_column[0][np.argsort(tall.x[:, 0])].astype(int)
    assert table.by_column.dtype == np.uint16 and set(np.diff(ranks)) == {0, 1}
    assert ranks[[0, 1, -2, -1]].tolist() == [0, 1, MOST_RANKS - 2, MOST_RANKS - 1]


def test_the_stored_tree_of_a_tall_table_is_the_one_that_was_scored(tall):
    fit = fit_forest(tall, ForestSettings(), trees=1, shuffle=True)
    left_out = np.isfinite(fit.held_out)
    assert left_out.mean() == pytest.approx(1 / 3, abs=0.001)
    assert fit.forest.predict(tall.x[left_out]) == pytest.approx(fit.held_out[left_out], abs=1e-12)


def test_shuffling_a_sample_of_the_rows_gives_the_scores_of_the_law(tall):
    expected = 2 * np.array([4, 1, 0]) * tall.x.var(axis=0)
    found = scores(run(tall, trees=4, candidates=3, conditional=False), "forest.shuffle")
    assert found == pytest.approx(expected, rel=0.03, abs=0.002 * expected[0])


def test_a_forest_stops_once_it_has_settled_unless_its_trees_were_asked_for():
    data = linear(500, noise=0.5)
    stopped, whole = run(data, trees=None).findings.forest, run(data, trees=1000).findings.forest
    assert stopped.settled and 200 <= stopped.trees < whole.trees == 1000
    assert stopped.rmse == pytest.approx(whole.rmse, rel=0.02)


def test_inputs_that_nothing_predicts_keep_their_plain_scores():
    found = run(linear(3000), conditional=True)
    assert scores(found, "forest.conditional").tolist() == scores(found, "forest.shuffle").tolist()

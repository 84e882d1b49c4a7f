import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forest.twins import all_splits, gain, linear, naive_predictions, nodes_with_rows, run, scores, table
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest import growth as growing
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.splits import make_search
from varimp_tui.forest.stream import tree_seeds
from varimp_tui.forest.trees import LEAF

EXAMPLE = Dataset.of([[1, 1], [2, 0], [3, 2], [0, 3], [1, 0]], [2, 2, 4, 3, 1])


def grow(data, trees=1, **settings):
    plan = make_plan(data, ForestSettings(**settings))
    return plan, plan.grow(tree_seeds((1, 0), range(trees)))


def test_the_worked_example_of_the_thesis():
    """§3.2.4.1 and §3.3.1. A leaf size of 4 stops after the root."""
    whole = {"trees": 1, "in_bag": 1, "candidates": 2}
    stump = run(EXAMPLE, leaf_size=4, **whole)
    assert (stump.arrays["columns"][0], stump.arrays["thresholds"].tolist()) == (1, [1.5])
    assert scores(stump, "forest.gini") == pytest.approx([0, 4.033], abs=5e-4)
    only_x1 = run(EXAMPLE.take(columns=[0]), trees=1, in_bag=1, leaf_size=4)
    assert scores(only_x1, "forest.gini") == pytest.approx([3.2])
    full = run(EXAMPLE, leaf_size=1, **whole)
    assert scores(full, "forest.gini").sum() == pytest.approx(5.2, rel=1e-6)


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(2, 45),
    inputs=st.integers(1, 11),
    distinct=st.sampled_from([2, 3, 5, 1000]),
    responses=st.sampled_from([2, 4, 10**6]),
    leaf_size=st.integers(1, 6),
    has_category=st.booleans(),
    sorted_rows=st.sampled_from([4, 64]),
)
def test_every_split_is_the_best_that_a_naive_splitter_finds(
    seed, rows, inputs, distinct, responses, leaf_size, has_category, sorted_rows
):
    random = np.random.default_rng(seed)
    x = random.integers(distinct, size=(rows, inputs)).astype(float)
    if has_category:
        x[:, 0] %= 2
    data = table(x, random.integers(responses, size=rows), categories=[0] * has_category)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(growing, "make_search", lambda *given: make_search(*given)._replace(sorted_rows=sorted_rows))
        plan, batch = grow(data, candidates=inputs, leaf_size=leaf_size)

    trees, bag = batch.trees, np.flatnonzero(~batch.left_out[0])
    for node, reached, left in nodes_with_rows(trees, plan.table.levels, 0, data.x, bag):
        y = plan.target.y[reached]
        best = max((gain(y, split[2]) for split in all_splits(data, reached)), default=0)
        if left is None:
            assert len(reached) <= leaf_size or best < 1e-12
            assert trees.value[node] == pytest.approx(y.mean(), abs=1e-7)
            continue
        assert len(reached) > leaf_size
        assert gain(y, left) == pytest.approx(best, rel=1e-5, abs=1e-12)
        if not plan.table.levels[trees.column[node]]:
            values = data.x[reached, trees.column[node]]
            assert trees.value[node] == (values[left].max() + values[~left].min()) / 2


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_equals_the_naive_one_where_no_two_splits_tie(seed):
    random = np.random.default_rng(seed)
    data = Dataset.of(random.integers(12, size=(150, 3)), random.normal(size=150))
    fit = fit_forest(data, ForestSettings(in_bag=1, candidates=3, leaf_size=10), trees=1)
    assert fit.forest.predict(data.x) == pytest.approx(naive_predictions(data, np.arange(150), 10, data.x), abs=1e-6)


@pytest.mark.parametrize(("rows", "sorted_rows"), [(3000, 8192), (70_000, 16), (70_000, 8192)])
def test_large_nodes_are_split_exactly(monkeypatch, rows, sorted_rows):
    monkeypatch.setattr(
        growing, "make_search", lambda table, size, _: make_search(table, size, 8)._replace(sorted_rows=sorted_rows)
    )
    data = linear(rows, weights=(1, 0.5), noise=1)
    plan, batch = grow(data, candidates=2, leaf_size=100, in_bag=1, splits="exact")
    for _, reached, left in nodes_with_rows(batch.trees, plan.table.levels, 0, data.x, np.arange(rows)):
        if left is not None:
            y, lefts = data.y[reached], np.arange(1, len(reached))[:, None]
            sums = np.cumsum((y - y.mean())[np.argsort(data.x[reached], axis=0)], axis=0)[:-1]
            assert gain(y, left) == pytest.approx((sums**2 * len(y) / (lefts * (len(y) - lefts))).max(), rel=1e-4)


def test_neighbouring_floats_and_huge_values_are_split_apart():
    x = np.array([-1.7e308, 1, np.nextafter(1, 2), np.nextafter(np.nextafter(1, 2), 2), 1.6e308, 1.7e308])[:, None]
    fit = fit_forest(Dataset.of(x, np.arange(6)), ForestSettings(in_bag=1, leaf_size=1), trees=1)
    assert fit.forest.predict(x) == pytest.approx(np.arange(6), abs=1e-6)


def test_a_node_whose_candidates_are_constant_draws_more():
    x = np.column_stack([np.zeros((40, 5)), np.arange(40)])
    _, batch = grow(Dataset.of(x, np.arange(40)), trees=20, candidates=1)
    assert (batch.trees.column[batch.trees.roots[:-1]] == 5).all()


def test_copies_of_an_input_share_its_splits():
    x = np.tile(linear().x[:, :1], 12)
    _, batch = grow(Dataset.of(x, x[:, 0]), trees=100, candidates=12)
    assert batch.splits.min() > 0.75 * batch.splits.max()


def test_a_growing_candidate_set_starts_from_one_input():
    data = linear(weights=(10, 0, 0, 0, 0, 0))
    _, fixed = grow(data, trees=60, candidates=6)
    plan, grown = grow(data, trees=60, candidates=6, grow_candidates=True)
    assert set(fixed.trees.column[fixed.trees.roots[:-1]]) == {0}
    assert set(grown.trees.column[grown.trees.roots[:-1]]) == set(range(6))
    assert plan.rule.candidates[[0, -1]].tolist() == [1, 6]


def test_a_bag_holds_its_share_of_the_rows():
    _, without = grow(linear(300), trees=50)
    _, replaced = grow(linear(300), trees=50, in_bag=1, replace=True)
    assert (without.left_out.sum(axis=1) == 100).all()
    assert replaced.left_out.mean() == pytest.approx(np.exp(-1), abs=0.02)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("together", [{"ordered": True}, {"groups": np.minimum(np.arange(120) // 3, 20)}])
def test_bags_take_units_whole(together, replace):
    data = table(linear(120).x, linear(120).y, **together)
    _, batch = grow(data, trees=30, replace=replace)
    for unit in np.unique(data.units()):
        assert (np.ptp(batch.left_out[:, data.units() == unit].astype(int), axis=1) == 0).all()
    assert batch.left_out.any(axis=1).all()


def test_one_row_or_a_constant_response_gives_single_leaves():
    for data in (Dataset.of([[1.0]], [2.0]), Dataset.of(linear().x, np.full(200, 0.1))):
        fit = fit_forest(data, ForestSettings(leaf_size=1), trees=3)
        assert (fit.forest.trees.column == LEAF).all()
        assert (fit.forest.predict(data.x) == data.y).all()


def test_different_seeds_share_no_tree():
    assert (
        len({*tree_seeds((1, 0), range(500)), *tree_seeds((2, 0), range(500)), *tree_seeds((1, 1), range(500))}) == 1500
    )
    assert tree_seeds((1, 0), range(7, 9)).tolist() == tree_seeds((1, 0), range(9))[7:].tolist()

"""The forest on classes, weights, gaps, many levels and dates."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forest.twins import all_splits, linear, nodes_with_rows, run, scores, table
from varimp_tui.core.errors import StoreError
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset, Input, relative_weights
from varimp_tui.forest import growth
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.model import Forest
from varimp_tui.forest.permutation import Shuffle
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.splits import make_search
from varimp_tui.forest.stream import tree_seeds


def with_classes(data, codes):
    codes = np.unique(codes, return_inverse=True)[1]
    return replace(data, y=codes.astype(float), classes=tuple("abcdefgh"[: codes.max() + 1]))


def fall(lines, weights, left):
    """In the weighted sum of squares of all the lines: for the indicators of classes, in Gini's impurity."""

    def squares(rows):
        return np.sum(weights[rows] * (lines[:, rows].T - np.average(lines[:, rows], 1, weights[rows])).T ** 2)

    return squares(np.ones_like(left)) - squares(left) - squares(~left)


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(6, 45),
    inputs=st.integers(1, 10),
    distinct=st.sampled_from([2, 5, 1000]),
    classes=st.sampled_from([0, 2, 3, 6]),
    is_weighted=st.booleans(),
    sorted_rows=st.sampled_from([4, 64]),
)
def test_every_split_is_the_best_that_a_naive_splitter_finds(
    seed, rows, inputs, distinct, classes, is_weighted, sorted_rows
):
    random = np.random.default_rng(seed)
    x, weights = random.integers(distinct, size=(rows, inputs)), random.uniform(1, 1.9 if is_weighted else 1, rows)
    data = table(x, random.normal(size=rows), [0] * (distinct == 2), weights=relative_weights(weights))
    data = with_classes(data, random.permutation(rows) % classes) if classes else data
    lines = data.response.indicators.T if classes else data.y[None]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(growth, "make_search", lambda *given: make_search(*given)._replace(sorted_rows=sorted_rows))
        plan = make_plan(data, ForestSettings(candidates=inputs, leaf_size=2, in_bag=1))
        trees = plan.grow(tree_seeds((seed,), range(1))).trees
    for _, reached, left in nodes_with_rows(trees, plan.table.levels, 0, data.x, np.arange(rows)):
        own = lines[:, reached], weights[reached]
        best = max((fall(*own, split[2]) for split in all_splits(data, reached)), default=0)
        if left is not None:
            assert fall(*own, left) == pytest.approx(best, rel=1e-4, abs=1e-9)
        else:
            assert best < 1e-9 or weights[reached].sum() <= 2.001 * np.sort(weights)[2]


@given(seed=st.integers(0, 2**32), levels=st.integers(3, 6), is_weighted=st.booleans())
def test_a_category_that_matters_is_cut_at_the_best_set_of_its_levels(seed, levels, is_weighted):
    random = np.random.default_rng(seed)
    codes, weights = np.arange(60) % levels, random.uniform(1, 4 if is_weighted else 1, 60)
    y = random.permutation(levels)[codes] + random.normal(0, 0.3, 60)
    data = table(codes[:, None], y, [0], weights=relative_weights(weights))
    plan = make_plan(data, ForestSettings(in_bag=1))
    trees = plan.grow(tree_seeds((1,), range(1))).trees
    _, _, left = next(nodes_with_rows(trees, plan.table.levels, 0, data.x, np.arange(60)))
    best = max(fall(y[None], weights, split[2]) for split in all_splits(data, np.arange(60)))
    assert fall(y[None], weights, left) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_shuffle_scores_are_the_rise_in_half_the_weighted_brier_score(classes):
    random = np.random.default_rng(classes)
    base = linear(90)
    data = with_classes(
        replace(base, weights=relative_weights(random.uniform(1, 3, 90))), base.y * classes // 15.5 % classes
    )
    settings, donors = ForestSettings(), np.array([np.arange(90), random.permutation(90)], np.uint32)
    plan, seeds = make_plan(data, settings), tree_seeds((settings.seed, 0), range(1))
    batch, forest = plan.grow(seeds), fit_forest(data, settings, trees=1).forest
    found, out = plan.score(batch, Shuffle(np.array([0, 1, 1, 1], np.uint32), 1, 1, donors), seeds), batch.left_out[0]

    def error(x):
        leaves = 2 * forest.predict(x) - data.response.shares
        return np.average(((leaves - data.response.indicators) ** 2).sum(axis=1)[out] / 2, weights=data.weights[out])

    shuffled = np.column_stack([data.x[donors[1], 0], data.x[:, 1:]])
    assert (found.error[0], found.rise[0, 0]) == pytest.approx(
        (error(data.x), error(shuffled) - error(data.x)), rel=1e-5
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_relabelling_the_classes_changes_nothing(classes):
    base = linear(150, noise=1)
    codes = np.searchsorted([6, 9][: classes - 1], base.y)
    first, second = (run(with_classes(base, each), conditional=True) for each in (codes, -codes))
    assert first.findings.importance == second.findings.importance
    assert first.arrays["held_out"] == pytest.approx(second.arrays["held_out"][:, ::-1])
    assert len(first.findings.importance) == 4


def test_stored_classes_predict_as_grown_and_are_checked():
    data = with_classes(linear(), linear().y // 4)
    arrays = run(data, candidates=2).arrays
    grown = fit_forest(data, ForestSettings(candidates=2), trees=60).forest.predict(data.x)
    assert Forest.from_arrays(arrays).predict(data.x) == pytest.approx(grown)
    assert grown.sum(axis=1) == pytest.approx(1) and grown.min() > 0
    with pytest.raises(StoreError, match="damaged"):
        Forest.from_arrays({**arrays, "leaf_classes": arrays["leaf_classes"][:-1]})


def test_whole_weights_grow_the_tree_that_repeated_rows_do():
    data, counts = linear(80, noise=1), np.random.default_rng(0).integers(1, 4, 80)
    settings, copies = ForestSettings(in_bag=1, candidates=4, leaf_size=12), np.repeat(np.arange(80), counts)
    weighted, repeated = (
        fit_forest(each, settings, trees=1).forest.predict(data.x)
        for each in (replace(data, weights=relative_weights(counts)), Dataset.of(data.x[copies], data.y[copies]))
    )
    assert weighted == pytest.approx(repeated, abs=1e-5)


def test_rows_of_negligible_weight_get_no_leaves():
    base, is_heavy = linear(400), np.arange(400) % 2 == 0
    data = replace(base, weights=relative_weights(np.where(is_heavy, 1e3, 1)))
    data = with_classes(data, (base.x[:, 0] > 0.5) == is_heavy)
    assert run(data).findings.forest.accuracy > 0.97


@pytest.mark.parametrize("like", [-1, 1, 0])
def test_a_gap_goes_the_way_that_its_rows_do(like):
    """Gaps hold the mean, and behave like the lowest values, the highest, or neither."""
    base, gaps = linear(300, weights=(1, 0), noise=0), np.zeros((300, 2), bool)
    gaps[::4, 0], value = True, 0.5 + like / 2 if like else 3
    data = replace(Dataset.of(np.where(gaps, 0.5, base.x), np.where(gaps[:, 0], value, base.y)), gaps=gaps)
    forest = Forest.from_arrays(run(data, candidates=2).arrays)
    assert forest.predict(np.full((2, 2), 0.5), gaps[:2]) == pytest.approx([value, 0.5], abs=0.05)


def test_an_idle_category_of_many_levels_earns_no_more_than_an_idle_number():
    base = linear(1500, weights=(1, 0, 0), noise=0.3)
    output = run(table(np.column_stack([base.x[:, :2], base.x[:, 2] * 300 // 1]), base.y, [2]), candidates=2)
    for measure in ("forest.gini", "forest.splits"):
        assert scores(output, measure)[2] < scores(output, measure)[1]
    assert scores(output)[2] < 0.02 * scores(output)[0]


def test_a_date_is_one_input_whose_weekday_and_season_carry_on_into_the_future():
    days = np.arange(1100.0)
    y = 3 * ((days + 3) % 7 >= 5) + 2 * np.sin(days * 2 * np.pi / 365.2425)
    data = Dataset(days[:900, None], y[:900], (Input("day", cycles=("season", "weekday")),))
    output = run(data)
    assert list(output.findings.importance["forest.gini"]) == ["day"]
    assert np.std(Forest.from_arrays(output.arrays).predict(days[900:, None]) - y[900:]) < 0.3

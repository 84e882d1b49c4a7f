import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forest.twins import linear, run, scores, table, tree_predictions
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.permutation import Shuffle
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.stream import tree_seeds


@given(seed=st.integers(0, 2**32), rows=st.integers(3, 80), groups=st.integers(1, 5), replace=st.booleans())
def test_scores_equal_those_of_predicting_the_shuffled_table(seed, rows, groups, replace):
    random = np.random.default_rng(seed)
    data = table(random.integers(11, size=(rows, 5)), random.normal(size=rows), categories=[1, 3])
    plan, seeds = make_plan(data, ForestSettings(leaf_size=2, replace=replace)), tree_seeds((seed,), range(3))
    group_of = random.integers(groups + 1, size=5).astype(np.uint32)
    donors = np.array([np.arange(rows), *(random.permutation(rows) for _ in range(groups))], np.uint32)
    batch = plan.grow(seeds)
    found = plan.score(batch, Shuffle(group_of, groups, 2, donors), seeds)

    total = np.zeros(rows)
    for tree, (root, out) in enumerate(zip(batch.trees.roots[:-1], batch.left_out, strict=True)):
        predicted = tree_predictions(batch.trees, plan.table.levels, root, data.x)
        total += predicted * out
        error = np.mean((predicted - plan.target.y)[out] ** 2)
        assert found.error[tree] == pytest.approx(error)
        for group in range(groups):
            shuffled = np.where(group_of == group, data.x[donors[1 + group]], data.x)
            worse = np.mean(
                (tree_predictions(batch.trees, plan.table.levels, root, shuffled) - plan.target.y)[out] ** 2
            )
            assert found.rise[tree, group] == pytest.approx(worse - error, abs=1e-12)
    assert found.total == pytest.approx(total)
    assert (found.votes == batch.left_out.sum(axis=0)).all()


def test_many_shuffles_average_over_every_donor_out_of_the_bag():
    data = linear(45, noise=1)
    plan, seeds = make_plan(data, ForestSettings(candidates=4)), tree_seeds((1,), range(1))
    batch = plan.grow(seeds)
    found = plan.score(batch, Shuffle.of_each(4, 4000), seeds)
    x, y = data.x[batch.left_out[0]], plan.target.y[batch.left_out[0]]
    for column in range(4):
        pairs = np.repeat(x, len(x), axis=0)
        pairs[:, column] = np.tile(x[:, column], len(x))
        worse = np.mean((tree_predictions(batch.trees, plan.table.levels, 0, pairs) - np.repeat(y, len(x))) ** 2)
        assert found.rise[0, column] == pytest.approx(worse - found.error[0], rel=0.03, abs=1e-3)


def test_scores_of_a_linear_law_are_twice_each_terms_variance():
    found = scores(run(linear(2000), candidates=4))
    assert found == pytest.approx([2 * 100 / 12, 2 * 25 / 12, 0, 0], rel=0.1, abs=0.02)


def test_rmse_scores_are_about_in_proportion_to_the_coefficients():
    found = scores(run(linear(2000), candidates=4, shuffle_error="rmse"))
    assert found[0] / found[1] == pytest.approx(2, rel=0.15)


def test_a_negative_score_is_kept_and_has_no_share():
    found = run(linear(60, weights=(1, *[0] * 12), noise=1)).findings.importance["forest.shuffle"].values()
    assert {score.share for score in found if score.score < 0} == {0}


def test_copies_count_for_more_together_than_apart():
    base = linear(400)
    output = run(Dataset.of(base.x[:, [0, 0, 1, 2]], base.y), shuffle_group=("copies=x1,x2", "rest=x[34]", "one=x3"))
    groups, apart = output.findings.forest.groups, scores(output)
    assert [group.inputs for group in groups.values()] == [["x1", "x2"], ["x3", "x4"], ["x3"]]
    assert groups["copies"].score == pytest.approx(2 * 100 / 12, rel=0.2)
    assert groups["copies"].score > 1.1 * apart[:2].sum()
    assert groups["one"].score == pytest.approx(apart[2], rel=0.1)


def test_a_group_takes_a_name_with_a_comma_whole_and_can_be_added_to():
    data = Dataset.of(linear().x, linear().y, ["a,b", "a", "b", "T [°C]"])
    assert run(data, shuffle_group=("g=a,b", "g=T [°C]")).findings.forest.groups["g"].inputs == ["a,b", "T [°C]"]


@pytest.mark.parametrize(
    ("text", "words"), [("x1,x2", "NAME=COLUMNS"), ("=x1", "NAME"), ("g=x11", 'mean "x1"'), ("g=,", "not among")]
)
def test_a_bad_group_is_explained(text, words):
    with pytest.raises(UsageError, match=words):
        run(linear(), shuffle_group=(text,))

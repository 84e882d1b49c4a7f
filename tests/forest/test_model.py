import numpy as np
import pytest

from tests.forest.twins import linear, run, table, tree_predictions
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.model import Forest

# `a < 2.5`, then on the right `kind` is r or t. Released folders hold this format, so it must always load.
STORED = {
    "sizes": np.array([5, 1]),
    "columns": np.array([0, -1, 1, -1, -1, -1], np.int8),
    "thresholds": np.array([2.5]),
    "leaves": np.array([-1, 0, 1, 0.5], np.float32),
    "level_sets": np.array([0b01010], np.uint8),
    "levels": np.array([0, 5]),
    "low": np.array([1.0, 0]),
    "high": np.array([4.0, 4]),
    "response": np.array([10.0, 2]),
}
ROWS = Dataset(np.array([[3.0, 1]]), np.zeros(1), (Input("a\x1b"), Input("kind", "category", tuple("qrstu"))))


def test_the_stored_format_predicts_what_it_always_has():
    forest = Forest.from_arrays(STORED)
    x = np.array([[1, 1], [2.5, 1], [3, 3], [3, 2]])
    assert forest.predict(x, tree=0).tolist() == [8, 10, 10, 12]
    assert forest.predict(x).tolist() == [9.5, 10.5, 10.5, 11.5]
    assert forest.predict(x[:0]).tolist() == []


def test_an_unknown_level_goes_with_the_majority():
    assert Forest.from_arrays(STORED).predict(np.array([[3, -1], [3, 99], [3, np.nan]]), tree=0).tolist() == [12] * 3


def test_a_stored_forest_predicts_as_the_grown_one_and_a_plain_walk_do():
    random = np.random.default_rng(0)
    data = table(random.integers(20, size=(600, 4)), random.normal(size=600), categories=[0, 2])
    grown = fit_forest(data, ForestSettings(), trees=10).forest
    walked = np.mean([tree_predictions(grown.trees, grown.levels, root, data.x) for root in grown.trees.roots[:-1]], 0)
    assert grown.predict(data.x) == pytest.approx(grown.coding.centre + grown.coding.scale * walked)
    assert Forest.from_arrays(run(data, trees=10).arrays).predict(data.x).tolist() == grown.predict(data.x).tolist()


@pytest.mark.parametrize(
    "damage",
    [
        {"sizes": np.array([3, 3])},
        {"columns": np.array([0, -1, 7, -1, -1, -1])},
        {"columns": np.array([0, 0, 1, -1, -1, -1])},
        {"level_sets": np.array([], np.uint8)},
        {"leaves": np.zeros(2)},
        {"leaves": np.zeros(1)},
        {"response": np.zeros(3)},
    ],
)
def test_a_damaged_forest_is_refused(damage):
    with pytest.raises(StoreError, match="damaged"):
        Forest.from_arrays({**STORED, **damage})


def test_rows_of_the_wrong_width_are_refused():
    with pytest.raises(ValueError, match="2 inputs"):
        Forest.from_arrays(STORED).predict(np.zeros((3, 1)))


def test_rows_beyond_the_training_range_are_predicted_flat():
    forest = Forest.from_arrays(run(linear()).arrays)
    x = np.array([[0.5] * 4, [forest.high[0], 0.5, 0.5, 0.5], [50, 0.5, 0.5, 0.5], [0.5, 0.5, 0.5, -1]])
    assert forest.predict(x)[1] == forest.predict(x)[2]


def test_partial_dependence_follows_the_law():
    data = linear(1000)
    forest = Forest.from_arrays(run(data, candidates=4).arrays)
    grid, values = forest.partial_dependence(data, 0)
    assert np.polyfit(grid, values, 1)[0] == pytest.approx(10, rel=0.05)
    assert np.ptp(forest.partial_dependence(data, 3)[1]) < 0.1


def test_proximity_is_the_share_of_trees_with_a_common_leaf():
    x = np.array([[1, 1], [2, 4], [3, 1]])
    assert Forest.from_arrays(STORED).proximity(x).tolist() == [[1, 1, 0.5], [1, 1, 0.5], [0.5, 0.5, 1]]


def test_a_tree_as_text_follows_a_row_past_the_depth_shown():
    forest = Forest.from_arrays(STORED)
    assert forest.tree_text(0, ROWS, depth=1).splitlines() == [
        "all rows",
        r"|- a\x1b < 2.5  -> 8",
        r"`- a\x1b >= 2.5  ... 1 more split",
    ]
    assert forest.tree_text(0, ROWS, row=0, depth=1).splitlines() == [
        "* all rows",
        r"  |- a\x1b < 2.5  -> 8",
        r"* `- a\x1b >= 2.5",
        "*    |- kind is r or t  -> 10",
        "     `- kind is any other  -> 12",
    ]
    with pytest.raises(UsageError, match="at most 1"):
        forest.tree_text(2, ROWS)


def test_an_ordinal_is_drawn_by_its_words():
    inputs = (Input("size", "ordinal", ("small", "medium", "large")),)
    data = Dataset(np.array([[0.0], [1], [2]]), np.array([0.0, 0, 1]), inputs)
    forest = fit_forest(data, ForestSettings(in_bag=1, leaf_size=1), trees=1).forest
    assert "size >= large  -> 1" in forest.tree_text(0, data)

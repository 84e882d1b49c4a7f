from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.forest.twins import linear, run, scores, table
from varimp_tui.core.errors import UsageError
from varimp_tui.core.jit import on_compile
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork, Stopped
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.findings import is_settled
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.model import Forest
from varimp_tui.forest.plan import candidate_count, tree_count
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.stage import warm_up


class ThreadedWork(SerialWork):
    def map(self, tasks):
        with ThreadPoolExecutor(3) as pool:
            yield from pool.map(lambda task: task.function(self._data, *task.arguments), tasks)


class WatchedWork(SerialWork):
    """Stops after `allowed` tasks, and keeps what it is told."""

    def __init__(self, data, allowed=10**6):
        super().__init__(data)
        self.allowed, self.reports = allowed, []

    def map(self, tasks):
        for result in super().map(tasks):
            if not self.allowed:
                raise Stopped
            self.allowed -= 1
            yield result

    def report(self, done, live=None):
        self.reports.append((done, live()))


def test_tower(shared_data):
    cells = np.loadtxt(shared_data / "case" / "tower.csv", delimiter=",", skiprows=1)
    found = run(Dataset.of(cells[:, :-1], cells[:, -1]), trees=200).findings
    assert found.forest.rmse <= 14.2
    assert ranking(found.importance["forest.shuffle"])[0] == "x6"


def test_threads_give_the_same_result():
    settings = ForestSettings(trees=300, repeats=2)
    serial, threaded = (run_forest(linear(), settings, work(linear())) for work in (SerialWork, ThreadedWork))
    assert serial.findings == threaded.findings
    assert all(np.array_equal(serial.arrays[name], threaded.arrays[name]) for name in serial.arrays)


def test_repeats_give_quartiles_and_store_the_first_forest():
    once, repeated = run(linear(), conditional=True), run(linear(), conditional=True, repeats=5)
    for measure, importance in repeated.findings.importance.items():
        low, middle, high = importance["x1"].quartiles
        assert low < middle < high
        assert once.findings.importance[measure]["x1"].quartiles is None
    assert np.array_equal(once.arrays["thresholds"], repeated.arrays["thresholds"])


def test_the_curve_ends_at_the_error_of_the_held_out_predictions():
    output = run(linear(), trees=100)
    report = output.findings.forest
    assert [report.curve[0][0], report.curve[-1]] == [100 // 16, (100, report.rmse)]
    assert report.curve[0][1] > report.rmse
    assert report.rmse == pytest.approx(np.sqrt(np.mean((output.arrays["held_out"] - linear().y) ** 2)))


def test_a_ranking_settles_with_enough_trees():
    assert run(linear(), trees=200).findings.forest.settled
    assert not run(linear(), trees=5).findings.forest.settled
    assert not is_settled(np.array([10, 9.0, 0]), np.array([1, 1, 0.01]))
    assert is_settled(np.array([10, 10.0, 0]), np.array([0.01, 0.01, 0.01]))


def test_progress_rises_to_one_with_live_findings():
    work = WatchedWork(linear())
    run_forest(linear(), ForestSettings(trees=40, repeats=2), work)
    done = [share for share, _ in work.reports]
    assert done == sorted(done)
    assert done[-1] == pytest.approx(1)
    assert work.reports[0][1].forest.trees == 40 // 16


@pytest.mark.parametrize(("allowed", "trees"), [(3, 4), (7, 16), (10, 16)])
def test_a_stopped_run_keeps_the_trees_that_it_has(allowed, trees):
    output = run_forest(linear(), ForestSettings(trees=16, repeats=2), WatchedWork(linear(), allowed))
    assert output.findings.forest.trees == Forest.from_arrays(output.arrays).tree_count == trees
    assert "forest.conditional" not in output.findings.importance
    assert scores(output).argmax() == 0


def test_a_run_stopped_before_any_tree_has_nothing():
    with pytest.raises(Stopped):
        run_forest(linear(), ForestSettings(), WatchedWork(linear(), 0))


def test_with_every_row_in_the_bag_there_is_a_warning_and_no_error():
    found = run(linear(), in_bag=1, conditional=True).findings
    assert np.isnan(found.forest.rmse)
    assert set(found.importance) == {"forest.gini", "forest.splits"}
    assert "--in-bag" in found.warnings[0]


def test_rows_that_no_tree_left_out_are_mentioned():
    assert "--trees" in run(linear(), trees=2).findings.warnings[0]
    assert not run(linear()).findings.warnings


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"candidates": 5}, "at least 1 and at most 4"),
        ({"in_bag": 0}, "above 0 and at most 1"),
        ({"leaf_size": 0}, "at least 1"),
        ({"trees": 0}, "at least 1 and at most 100000"),
    ],
)
def test_impossible_settings_are_refused_with_the_range(setting, words):
    with pytest.raises(UsageError, match=words):
        run_forest(linear(), make_settings(setting), SerialWork(linear()))


def test_defaults_follow_the_table():
    assert [candidate_count(inputs, ForestSettings()) for inputs in (1, 2, 20)] == [1, 1, 7]
    shapes = [(500, 10), (4999, 25), (200, 5000), (1_000_000, 50)]
    assert [tree_count(*shape, ForestSettings()) for shape in shapes] == [1000, 1000, 1000, 50]


def test_a_fit_on_some_rows_and_columns_equals_one_on_a_copy_of_them():
    data, rows, columns = linear(), np.arange(200) % 4 > 0, [2, 0]
    response = np.where(rows, data.y, np.nan)
    part = fit_forest(data, ForestSettings(), trees=30, rows=rows, columns=columns, response=response, shuffle=True)
    copy = fit_forest(data.take(rows, columns), ForestSettings(), trees=30, shuffle=True)
    assert np.isnan(part.held_out[~rows]).all()
    assert part.held_out[rows] == pytest.approx(copy.held_out)
    assert part.shuffle == pytest.approx(copy.shuffle)
    assert part.forest.low.tolist() == copy.forest.low.tolist()


def test_after_warming_up_no_kind_of_array_compiles():
    warm_up(ForestSettings())
    compiled = []
    with on_compile(lambda: compiled.append(True)):
        for data in (linear(weights=[1]), table(np.arange(60).reshape(30, 2) % 7, np.arange(30), categories=[0])):
            data.x.flags.writeable = data.y.flags.writeable = False
            forest = Forest.from_arrays(run(data, conditional=True, replace=True, shuffle_group="g=x1").arrays)
            forest.proximity(np.ascontiguousarray(data.x, dtype=np.float32))
            fit_forest(data, ForestSettings(), trees=1, rows=np.arange(9), columns=[0], shuffle=True)
    assert not compiled


def test_shares_survive_a_target_whose_square_overflows():
    x = np.random.default_rng(0).normal(size=(80, 3))
    shares = []
    for scale in (1.0, 2.0**990):
        data = Dataset.of(x, scale * (2 * x[:, 0] + x[:, 1]))
        found = run_forest(data, ForestSettings(trees=20), SerialWork(data)).findings.importance
        shares.append({name: [score.share for score in scores.values()] for name, scores in found.items()})
    assert shares[0] == shares[1]

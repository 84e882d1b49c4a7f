import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.symbolic.helpers import model_of
from tests.verdict.tables import draws, run_verdict, table, verdict_on
from varimp_tui.api.analysis import analyze
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork, StageOutput
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.choice import choose, outcome_in
from varimp_tui.forest.fit import fit_forest
from varimp_tui.syntax.parser import parse
from varimp_tui.verdict.stage import predict
from varimp_tui.verdict.trials import choose_again
from varimp_tui.views.reports.formats import export

A, B, C, D, NOISE = draws(250, 5)
DATA = table(3 * A + 2 * B + C + 0.3 * NOISE, d=D, c=C, b=B, a=A)


def search_that_found(formula, data, folds=(0, 1, 2, 3)):
    """On all rows, and without each of these folds."""
    model = model_of(parse(formula), data)
    folds = np.array(folds, dtype=int)
    arrays = {"fold_formulas": np.array([formula] * len(folds)), "formula_folds": folds}
    return StageOutput(Findings(symbolic=SymbolicReport(rmse=0, r2=1, chosen=model, front=[model])), arrays)


def test_subsets_hold_the_best_set_of_every_size():
    found = verdict_on(DATA)
    assert [subset.inputs for subset in found.subsets] == [["a"], ["a", "b"], ["a", "b", "c"], ["a", "b", "c", "d"]]
    left = [np.std(0.3 * NOISE + rest) for rest in (2 * B + C, C, 0, 0)]
    assert [subset.rmse for subset in found.subsets] == pytest.approx(left, rel=0.04)
    assert found.conclusion.recommended == 3


def test_on_a_rough_table_the_drivers_predict_as_well_as_a_full_forest():
    rng = np.random.default_rng(0)
    patch = rng.integers(0, 60, 900)
    a, b = rng.random((2, 60))[:, patch] + 0.002 * rng.normal(size=(2, 900))
    data = table(rng.normal(size=60)[patch] + 0.2 * rng.normal(size=900), idle=rng.random(900), a=a, b=b)
    found = verdict_on(data)
    pair = found.subsets[1]
    errors = data.y - fit_forest(data, make_settings(), trees=500, columns=[1, 2]).held_out
    assert (sorted(found.drivers), sorted(pair.inputs)) == (["a", "b"], ["a", "b"])
    assert [pair.rmse, found.subsets[-1].rmse] == pytest.approx([0.22, 0.22], rel=0.1)
    assert pair.rmse <= errors.std()


def test_a_formula_reveals_what_no_refit_could_find():
    data = table(np.sin(40 * A * B), a=A, b=B, c=C)
    assert verdict_on(data).drivers == []
    assert sorted(verdict_on(data, symbolic=search_that_found("sin(40*a*b)", data)).drivers) == ["a", "b"]


def test_a_formula_that_no_fold_found_is_no_evidence():
    data = table(np.sin(40 * A * B), a=A, b=B, c=C)
    assert verdict_on(data, symbolic=search_that_found("sin(40*a*b)", data, folds=())).drivers == []


def test_an_input_that_a_formula_uses_in_vain_is_neither_a_driver_nor_noise():
    symbolic = search_that_found("3*a + 2*b + c + 0.03*sin(7*d)", DATA)
    found = verdict_on(DATA, symbolic=symbolic)
    assert (found.drivers, found.verdict["d"].role) == (["a", "b", "c"], "undecided")
    assert verdict_on(DATA).verdict["d"].role == "noise"


def test_a_folds_choice_and_predictions_do_not_depend_on_its_own_targets():
    choice, held = outcome_in(str(choose(DATA, None, 0.01)["outcome"])).choices[0], np.arange(0, 250, 4)
    spoilt = DATA.y.copy()
    spoilt[held] = DATA.y[held[::-1]]
    one, other = (choose_again(data, [choice], [()], held, [[1], [2], [3]]) for data in (DATA, replace(DATA, y=spoilt)))
    assert one["drivers"].tolist() == other["drivers"].tolist() == [1, 2, 3]
    assert one["held_out"] == pytest.approx(other["held_out"], abs=1e-3)


def test_shares_follow_the_variance_that_each_driver_causes_and_sum_to_the_printed_r2():
    found = verdict_on(table(3 * A + 2 * B * C + D + 0.3 * NOISE, a=A, b=B, c=C, d=D))
    shares = [found.verdict[name].share for name in "abcd"]
    assert sum(shares) == pytest.approx(found.conclusion.drivers_r2)
    assert shares == pytest.approx(np.array([9, 2, 2, 1]) / 14, abs=0.04)
    assert (found.drivers[0], found.drivers[-1]) == ("a", "d")


def test_the_seed_changes_no_driver():
    data = table(A + 0.2 * B + 0.15 * C + NOISE, a=A, b=B, c=C, d=D)
    assert len({tuple(verdict_on(data, seed=seed).drivers) for seed in range(4)}) == 1


def test_parts_of_a_whole_are_read_the_simplest_way_and_their_sum_is_told():
    sand, gravel, cement, ash = 100 * np.random.default_rng(0).dirichlet([8, 8, 4, 3], 250).T
    found = verdict_on(table(0.5 * cement + 0.2 * ash + NOISE / 2, sand=sand, gravel=gravel, cement=cement, ash=ash))
    assert found.drivers == ["cement", "ash"]
    assert found.warnings[0].startswith("sand, gravel, cement and ash sum to nearly a constant (100)")
    assert verdict_on(table(A + NOISE, a=A + 9, b=B + 9, c=C + 9)).warnings == []


def test_a_part_of_a_mixture_that_alone_shows_nothing_is_not_noise():
    cement, water, ash = np.random.default_rng(0).uniform(20, 30, (3, 250))
    sand = 200 - cement - water - ash
    found = verdict_on(table(cement - water + NOISE / 10, cement=cement, water=water, ash=ash, sand=sand, a=A))
    assert (found.verdict["ash"].role, found.verdict["a"].role) == ("undecided", "noise")
    assert "mixture" in found.verdict["ash"].reason


def test_the_printed_r2_is_not_above_that_of_fresh_rows():
    excess = []
    for seed in range(12):
        x = draws(1100, 31, seed)
        both = Dataset.of(x[:30].T, x[:6].sum(axis=0) + 1.5 * x[30])
        data, fresh = both.take(np.arange(100)), both.take(np.arange(100, 1100))
        output = run_verdict(data, make_settings(), SerialWork(data))
        if (predicted := predict(output, fresh)) is not None:
            excess.append(output.findings.conclusion.drivers_r2 - fresh.response.accuracy(predicted).r2)
    assert len(excess) > 6
    assert np.mean(excess) < 0.03


def test_a_default_run_tells_one_story_and_is_scored_on_the_holdout():
    columns = {"a": A, "b": B, "twin": 32 + 1.8 * B, "c": C, "y": 2 * np.sin(2 * A) + B + 0.3 * NOISE}
    result = analyze(columns, "y", holdout=0.3, workers=1)
    report = result.report
    (either,) = set(report.drivers) - {"a"}
    assert report.conclusion.summary.startswith(f"a and one of ({either}, ")
    assert [report.verdict[name].stability for name in report.drivers] == [1, 1]
    assert sorted(report.conclusion.relevant) == ["a", "b", "twin"]
    assert all(report.verdict[name].role != "noise" for name in report.symbolic.variables)
    assert export(result, "table").splitlines()[0] == f"a,{either},y"
    assert report.holdout["verdict"].r2 == pytest.approx(report.conclusion.drivers_r2, abs=0.04)


class FreshWorkers(SerialWork):
    """Gives each task a dataset with nothing derived from it, as a new process would have."""

    def map(self, tasks):
        for task in tasks:
            assert len(pickle.dumps(task)) < 6000
            yield task.function(replace(self._data), *task.arguments)


def test_tasks_share_no_state():
    assert run_verdict(DATA, make_settings(), FreshWorkers(DATA)).findings == verdict_on(DATA)

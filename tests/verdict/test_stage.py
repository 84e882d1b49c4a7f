import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.symbolic.helpers import model_of
from tests.verdict.tables import draws, table, verdict_on
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork, StageOutput, Stopped
from varimp_tui.forest.fit import fit_forest
from varimp_tui.syntax.parser import parse
from varimp_tui.verdict.stage import run as run_verdict

A, B, C, D, NOISE = draws(250, 5)
DATA = table(3 * A + 2 * B + C + 0.3 * NOISE, d=D, c=C, b=B, a=A)


def search_that_found(formula, data):
    model = model_of(parse(formula), data)
    return StageOutput(Findings(symbolic=SymbolicReport(rmse=0, r2=1, chosen=model, front=[model])))


def test_subsets_hold_the_best_set_of_every_size():
    found = verdict_on(DATA)
    assert [subset.inputs for subset in found.subsets] == [["a"], ["a", "b"], ["a", "b", "c"], ["a", "b", "c", "d"]]
    assert [subset.rmse for subset in found.subsets] == pytest.approx([5.09**0.5, 1.09**0.5, 0.3, 0.3], rel=0.2)
    assert found.conclusion.recommended == 3


def test_on_a_rough_table_subset_errors_are_those_of_a_full_forest():
    rng = np.random.default_rng(0)
    patch = rng.integers(0, 60, 900)
    a, b = rng.random((2, 60))[:, patch] + 0.002 * rng.normal(size=(2, 900))
    data = table(rng.normal(size=60)[patch] + 0.2 * rng.normal(size=900), idle=rng.random(900), a=a, b=b)
    found = verdict_on(data)
    pair = found.subsets[1]
    errors = data.y - fit_forest(data, make_settings(), trees=500, columns=[1, 2]).held_out
    assert (sorted(found.drivers), sorted(pair.inputs), pair.model) == (["a", "b"], ["a", "b"], "forest")
    assert pair.rmse == pytest.approx(errors.std(), rel=0.1)


def test_a_formula_reveals_what_no_refit_could_find():
    data = table(np.sin(40 * A * B), a=A, b=B, c=C)
    assert verdict_on(data).drivers == []
    assert sorted(verdict_on(data, symbolic=search_that_found("sin(40*a*b)", data)).drivers) == ["a", "b"]


def test_an_input_that_a_formula_uses_in_vain_is_no_driver():
    symbolic = search_that_found("3*a + 2*b + c + 0.03*sin(7*d)", DATA)
    assert verdict_on(DATA, symbolic=symbolic).drivers == ["a", "b", "c"]


class FreshWorkers(SerialWork):
    """Gives each task a dataset with nothing derived from it, as a new process would have."""

    def map(self, tasks):
        for task in tasks:
            assert len(pickle.dumps(task)) < 2000
            yield task.function(replace(self._data), *task.arguments)


def test_tasks_share_no_state():
    assert run_verdict(DATA, make_settings(), FreshWorkers(DATA), None, None).findings == verdict_on(DATA)


class StopsAt(SerialWork):
    def __init__(self, data, share):
        super().__init__(data)
        self._share, self._done = share, 0

    def report(self, done, live=None):
        self._done = done

    def map(self, tasks):
        if self._done >= self._share:
            raise Stopped
        return super().map(tasks)


def test_a_stop_keeps_the_roles_once_they_are_known():
    with pytest.raises(Stopped):
        run_verdict(DATA, make_settings(), StopsAt(DATA, 0.1), None, None)
    found = run_verdict(DATA, make_settings(), StopsAt(DATA, 0.8), None, None).findings
    assert (found.drivers, found.subsets) == (["a", "b", "c"], None)

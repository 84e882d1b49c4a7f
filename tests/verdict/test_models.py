"""The closed forms, each against a plain twin or a known answer."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, signal, special, stats

from tests.verdict.tables import draws, table
from varimp_tui.verdict.dependence import whitened, with_dependence
from varimp_tui.verdict.evidence import Examiner
from varimp_tui.verdict.models import term_model
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.shapes import of_category, of_number
from varimp_tui.verdict.significance import Leftover
from varimp_tui.verdict.terms import TermModel

PLAN = Plan(seed=1)
A, B, NOISE = draws(120, 3)


def fitted(data, plan=PLAN, train=None):
    sample = Sample(data)
    return term_model(sample, plan, Scale(sample, plan, train), tuple(range(sample.width)))


@pytest.mark.parametrize(
    "shapes", [*map(of_number, (A, np.exp(3 * A), np.round(A), 1.0 * (A > 0))), of_category(np.round(A))]
)
def test_the_prior_over_an_inputs_shapes_sums_to_one(shapes):
    assert np.exp(-np.array([*shapes.costs, *(cost for _, cost in shapes.blocks)])).sum() == pytest.approx(1)


def test_left_out_predictions_match_refits_without_each_row():
    model = TermModel(Scale(Sample(table(A + B + NOISE, a=A)), PLAN))
    model.add(np.array([A, B]))
    y, design = model.clean, np.column_stack([np.ones(120), A, B])
    refits = [design[row] @ np.linalg.lstsq(np.delete(design, row, 0), np.delete(y, row))[0] for row in range(120)]
    assert model.left_out() == pytest.approx(refits)


def test_a_logit_reaches_the_likeliest_weights():
    y, design = 1.0 * (A + NOISE > 0), np.column_stack([np.ones(120), A])
    model = TermModel(Scale(Sample(table(y, a=A)), replace(PLAN, scale="logit")))
    model.add(A[None])
    model.settle()
    best = optimize.minimize(lambda w: np.sum(np.logaddexp(0, design @ w) - y * (design @ w)), np.zeros(2)).x
    assert special.expit(model.fitted) == pytest.approx(special.expit(design @ best), abs=0.01)


def test_a_step_is_placed_exactly():
    assert fitted(table(1.0 * (A > 0.37), a=A)).is_exact


@pytest.mark.parametrize("scale", ["linear", "log", "logit"])
def test_rows_outside_the_training_set_have_no_say(scale):
    train, y, plan = np.arange(120) % 4 > 0, np.exp(np.abs(A) * B / 3 + 0.2 * NOISE), replace(PLAN, scale=scale)
    honest, spoilt = (fitted(table(one, a=A, b=B), plan, train) for one in (y, np.where(train, y, 50)))
    assert honest.fitted == pytest.approx(spoilt.fitted, abs=1e-6)


def test_the_test_is_never_bolder_than_the_classical_one():
    sample = Sample(table(0.3 * A + NOISE, a=A))
    model = TermModel(Scale(sample, PLAN))
    leftover = Leftover(sample, PLAN, model)
    (log_p,), (share,), (bound,) = leftover.test(leftover.outside(A[None]), np.ones(1))
    classical = stats.linregress(A, model.clean)
    assert share == pytest.approx(classical.rvalue**2)
    assert np.log(classical.pvalue) - 1e-9 <= log_p < np.log(classical.pvalue) / 2
    assert share < bound < 1


def test_p_values_of_idle_inputs_are_not_too_small():
    found = []
    for seed in range(20):
        a, noise, *idle = draws(150, 17, seed)
        proxies = {f"p{index}": np.exp(a + values) for index, values in enumerate(idle)}
        fit = Examiner(Sample(table(np.sin(2 * a) + (1 + a**2) * noise / 4, a=a, **proxies)), PLAN).given((0,))
        found += [np.exp(fit.test(column).log_p) / 16 for column in range(1, 16)]
    assert np.mean(np.array(found) < 0.05) <= 0.075  # Two standard errors above the nominal rate.


def test_the_bound_covers_an_effect_that_is_too_small_to_find():
    tables = (table(0.15 * a + noise, a=a) for a, noise in (draws(100, 2, seed) for seed in range(40)))
    bounds = np.array([Examiner(Sample(data), PLAN).given(()).test(0).bound for data in tables])
    assert np.mean(bounds >= 0.15**2 / (1 + 0.15**2)) >= 0.9


def test_whitening_leaves_neighbours_unrelated():
    errors = signal.lfilter([1], [1, -1.2, 0.3], draws(1000, 1)[0])
    sample = Sample(table(errors, ordered=True, a=errors))
    fresh = whitened(sample, with_dependence(sample, PLAN, errors), errors)
    assert abs(np.corrcoef(fresh[1:], fresh[:-1])[0, 1]) < 0.15


def test_a_forest_on_categories_cannot_read_a_row_back_from_the_mean_that_leaves_it_out():
    kind = np.arange(120) % 2
    data = table(kind + NOISE, kind=kind)
    rough = Examiner(Sample(data), replace(PLAN, rough=True)).given((0,)).model
    assert rough.left_out() == pytest.approx(fitted(data).left_out())

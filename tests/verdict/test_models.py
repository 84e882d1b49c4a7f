"""The closed forms, each against a plain twin or a known answer."""

import numpy as np
import pytest
from scipy import signal, stats

from tests.verdict.tables import draws, table
from varimp_tui.verdict.dependence import whitened, with_dependence
from varimp_tui.verdict.evidence import examine
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import shapes_of_category, shapes_of_number, standardised
from varimp_tui.verdict.significance import Leftover
from varimp_tui.verdict.terms import TermModel, fit_terms

PLAN = Plan(seed=1, folds=4)
A, B, NOISE = draws(120, 3)


@pytest.mark.parametrize(
    "shapes",
    [*map(shapes_of_number, (A, np.exp(3 * A), np.round(A), 1.0 * (A > 0))), shapes_of_category(np.round(A))],
)
def test_the_prior_over_an_inputs_shapes_sums_to_one(shapes):
    assert np.exp(-np.array([*shapes.costs, *(cost for _, cost in shapes.blocks)])).sum() == pytest.approx(1)


def test_left_out_predictions_match_refits_without_each_row():
    y, design = A + B + NOISE, np.column_stack([np.ones(120), A, B])
    model = TermModel(y, may_clip=False)
    model.add(A)
    model.add(B)
    refits = [design[row] @ np.linalg.lstsq(np.delete(design, row, 0), np.delete(y, row))[0] for row in range(120)]
    assert model.left_out() == pytest.approx(refits)


def test_a_step_is_placed_exactly():
    assert fit_terms(TermModel(standardised(1.0 * (A > 0.37)), False), [shapes_of_number(A)], [], 5).is_exact


def test_rows_outside_the_training_set_have_no_say():
    train, y = np.arange(120) % 4 > 0, np.abs(A) * B + 0.2 * NOISE
    shapes = [shapes_of_number(A), shapes_of_number(B)]
    honest, spoilt = (fit_terms(TermModel(one, True, train), shapes, [], 8) for one in (y, np.where(train, y, 50)))
    assert honest.fitted == pytest.approx(spoilt.fitted)


def test_the_test_is_never_bolder_than_the_classical_one():
    data = table(0.3 * A + NOISE, a=A)
    leftover = Leftover(Sample(data, 1), PLAN, np.full((1, 120), 120**-0.5), data.y)
    (log_p,), (share,) = leftover.test(leftover.outside(A[None]), np.ones(1))
    classical = stats.linregress(A, data.y)
    assert share == pytest.approx(classical.rvalue**2)
    assert np.log(classical.pvalue) - 1e-9 <= log_p < np.log(classical.pvalue) / 2


def test_p_values_of_idle_inputs_are_not_too_small():
    found = []
    for seed in range(20):
        a, noise, *idle = draws(150, 17, seed)
        proxies = {f"p{index}": np.exp(a + values) for index, values in enumerate(idle)}
        found += examine(table(np.sin(2 * a) + (1 + a**2) * noise / 4, a=a, **proxies), PLAN, (0,))["log_p"][
            1:
        ].tolist()
    assert np.mean(np.exp(found) < 0.05) <= 0.075  # Two standard errors above the nominal rate.


def test_whitening_leaves_neighbours_unrelated():
    errors = signal.lfilter([1], [1, -1.2, 0.3], draws(1000, 1)[0])
    sample = Sample(table(errors, ordered=True, a=errors), 1)
    fresh = whitened(sample, with_dependence(sample, PLAN, errors), errors)
    assert abs(np.corrcoef(fresh[1:], fresh[:-1])[0, 1]) < 0.15


def test_a_forest_on_categories_cannot_read_a_row_back_from_the_mean_that_leaves_it_out():
    kind = np.arange(120) % 2
    fit = examine(table(kind + NOISE, kind=kind), PLAN, (0,))
    plain = TermModel(fit["clean"], may_clip=False)
    plain.add(1.0 * kind)
    assert fit["left_out"] == pytest.approx(plain.left_out())

"""The verdict's kernels, each against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.core.statistics import ranks_of, ranks_of_lines
from varimp_tui.verdict.catalogue import highest
from varimp_tui.verdict.kernels import Limits, Offer, best_cut, huber_step, take_terms
from varimp_tui.verdict.shapes import standardised

ROWS = 60
seeds = st.integers(0, 2**32)


def problem(seed, terms):
    """Weights with some zeros, a basis that is orthonormal under them, and a residual outside it."""
    random = np.random.default_rng(seed)
    weights = random.uniform(0.5, 2, ROWS) * (np.arange(ROWS) % 6 > 0)
    lines = random.normal(size=(terms, ROWS))
    basis = np.linalg.solve(np.linalg.cholesky((lines * weights) @ lines.T), lines)
    return random, weights, basis, left_by(basis, random.normal(size=ROWS), weights)


def left_by(lines, values, weights):
    roots = np.sqrt(weights)
    return (values - np.linalg.lstsq((lines * roots).T, values * roots)[0] @ lines) * (weights > 0)


@given(seeds, st.integers(1, 6))
def test_terms_are_taken_as_plain_forward_selection_would(seed, terms):
    random, weights, basis, residual = problem(seed, terms)
    values = random.normal(size=(8, ROWS)) + random.uniform(0, 1, (8, 1)) * residual
    values[-1] = basis[0]
    costs, expected, first = random.uniform(1, 3, 8), [], 0.0
    while True:
        known = np.vstack([basis, values[expected]])
        before, *after = (
            left_by(lines, residual, weights) ** 2 @ weights
            for lines in (known, *(np.vstack([known, v]) for v in values))
        )
        profits = (50 - len(known)) / 2 * np.log(before / np.array(after)) - costs
        if profits.max() <= first / 5:
            break
        first = first or profits.max()
        expected.append(int(profits.argmax()))

    room, left = np.vstack([basis, np.empty((8, ROWS))]), residual.copy()
    offer = Offer(values, costs, values @ (basis * weights).T, np.empty((3, 8)), np.empty(8, np.int64))
    count, taken = take_terms(room, terms, weights, left, offer, Limits(50, 35.0, 0.0, 1e-13), False)
    assert offer.taken[:taken].tolist() == expected
    assert (room[:count] * weights) @ room[:count].T == pytest.approx(np.eye(count), abs=1e-12)
    assert left == pytest.approx(left_by(known, residual, weights), abs=1e-10)


@given(seeds, st.integers(1, 9))
def test_a_huber_step_is_a_reweighted_least_squares(seed, terms):
    random, weights, basis, _ = problem(seed, terms)
    target, fitted = random.standard_t(2, ROWS), random.normal(size=terms) @ basis
    roots = np.sqrt(weights * 1.5 / np.maximum(np.abs(target - fitted), 1.5))
    expected = np.linalg.lstsq((basis * roots).T, target * roots)[0] @ basis
    huber_step(basis, weights, target, fitted, 1.5, np.empty((terms + 1, terms)), np.empty(ROWS))
    assert fitted == pytest.approx(expected, abs=1e-9)


@given(seeds, st.integers(1, 9), st.integers(0, 9))
def test_the_best_cut_is_the_one_that_a_refit_would_find(seed, terms, earlier):
    random, weights, basis, residual = problem(seed, terms)
    x, factor = random.integers(20, size=ROWS), random.uniform(2, 3, ROWS)
    order = np.argsort(x, kind="stable")
    rises, held = np.diff(x[order]) > 0, np.zeros(ROWS)

    def gain(cut):
        step = left_by(basis, factor * np.isin(np.arange(ROWS), order[:cut]), weights)
        return (step * weights @ residual) ** 2 / max(step**2 @ weights, 0.5)

    for part in (basis[:earlier], basis[earlier:]):
        found = best_cut(part, order, rises, factor, weights, residual, held)
    assert gain(found) == pytest.approx(max(map(gain, np.flatnonzero(rises) + 1)))


@pytest.mark.parametrize("unit", [1e-300, 1.0, 1e300])
def test_standardising_is_free_of_units_and_leaves_a_constant_at_zero(unit):
    lines = np.vstack([np.random.default_rng(0).random((2, ROWS)), np.full(ROWS, 0.1)])
    expected = (lines[:2] - lines[:2].mean(axis=1, keepdims=True)) / lines[:2].std(axis=1, keepdims=True)
    assert standardised(lines * unit) == pytest.approx(np.vstack([expected, np.zeros(ROWS)]))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30), st.integers(1, 12))
def test_the_quick_ways_to_rank_agree_with_a_plain_sort(values, count):
    values = np.array(values, float)
    assert highest(values, count) == np.argsort(-values, kind="stable")[:count].tolist()
    assert ranks_of_lines(np.array([values, -values])) == pytest.approx(np.array([ranks_of(values), ranks_of(-values)]))

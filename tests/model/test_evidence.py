"""The algebra, against the plain formulas that it is a short cut to."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tests.verdict.tables import draws, table
from varimp_tui.core.autoregression import Autoregression
from varimp_tui.model.basis import basis_of
from varimp_tui.model.evidence import Pool
from varimp_tui.model.families import Bernoulli, Counts, Normal, Sizes
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.links import Link, Reading
from varimp_tui.model.noise import Noise
from varimp_tui.model.prior import VARIANCES, Prior
from varimp_tui.model.terms import product, shape

ROWS = 60
A, B, C, NOISE = draws(ROWS, 4)
Y = A + np.sin(2 * B) + A * C / 2 + NOISE / 2
BASIS = basis_of(table(Y, a=A, b=B, c=C))
TERMS = {(shape(0, "line"),): 8, (shape(1, "curve"),): 7, product(shape(0, "line"), shape(2, "line")): 6}
GROUPS = np.arange(ROWS) % 7
NOISES = {
    "white": Noise(),
    "uneven": Noise(roots=np.exp(C / 3)),
    "groups": Noise(groups=GROUPS, intraclass=0.4),
    "in time": Noise(autoregression=Autoregression(np.array([0.5, 0.2]), np.arange(ROWS) % 25)),
}


def fit_of(terms, y=Y, family=None, weights=None, **more):
    reading = Reading(Link(), family or Normal(), y, np.zeros(ROWS))
    return Fit(Problem(Prior(BASIS), reading, np.ones(ROWS) if weights is None else weights, **more), terms)


def plain_evidence(terms, noise):
    """The density of the target under its covariance, with a flat intercept and the likeliest variance."""
    colouring = np.linalg.inv(noise.whiten(np.eye(ROWS)).T)
    covariance = colouring @ colouring.T
    for term, variance in terms.items():
        covariance = covariance + VARIANCES[variance] * BASIS.columns(term).T @ BASIS.columns(term)
    precision = np.linalg.inv(covariance)
    left = Y @ precision @ Y - (precision.sum(axis=0) @ Y) ** 2 / precision.sum()
    return -(ROWS - 1) / 2 * np.log(left) - np.linalg.slogdet(covariance)[1] / 2 - np.log(precision.sum()) / 2


@pytest.mark.parametrize("noise", NOISES)
def test_the_evidence_is_the_marginal_likelihood(noise):
    fit, empty = fit_of(TERMS, noise=NOISES[noise]), fit_of({})
    expected = plain_evidence(TERMS, NOISES[noise]) - plain_evidence({}, Noise())
    assert fit.score + fit.price - empty.score - empty.price == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("noise", NOISES)
def test_the_transposed_filter_is_the_filters_transpose(noise):
    assert NOISES[noise].transposed(Y) @ A == pytest.approx(Y @ NOISES[noise].whiten(A))


def test_a_pool_scores_every_subset_as_a_fit_of_its_own_would():
    first, *others = TERMS
    start = fit_of({first: TERMS[first]})
    pool = Pool(start, others)
    now, whole = pool.subset(start.variances), pool.subset(TERMS)
    assert whole.score - now.score == pytest.approx(fit_of(TERMS).score - start.score, abs=1e-6)
    without = fit_of({others[0]: TERMS[others[0]]})
    assert whole.without(frozenset([0])).score - now.score == pytest.approx(without.score - start.score, abs=1e-6)
    best = max(fit_of({**start.variances, others[0]: variance}).score for variance in range(len(VARIANCES)))
    assert now.additions(np.array([1]))[0] == pytest.approx(best - start.score, abs=0.1)


def test_tidying_drops_an_idle_term_and_keeps_the_rest():
    fit = fit_of({**TERMS, (shape(2, "curve"),): 7})
    assert Pool(fit).subset(fit.variances).tidied().terms.keys() == TERMS.keys()


@pytest.mark.parametrize("units", [None, GROUPS])
def test_held_out_sums_are_those_of_a_refit_without_the_rows(units):
    folds = np.arange(ROWS) if units is None else units
    refits = (fit_of(TERMS, weights=1.0 * (folds != fold)).sums[row] for row, fold in enumerate(folds))
    assert fit_of(TERMS, units=units).held_out(folds) == pytest.approx(list(refits), abs=1e-6)


SIDES = 1.0 * (Y > 1.5) - (Y < -1)
FAMILIES = {
    "tails": (Normal(has_tails=True), Y + 9 * (np.arange(ROWS) % 20 == 0), 0.4),
    "floor and cap": (Normal(sides=SIDES), np.clip(Y, -1, 1.5), 0.4),
    "yes or no": (Bernoulli(), 1.0 * (Y > 0), 1.0),
    "counts": (Counts(), np.round(np.exp(Y / 2 + 1)), 0.3),
    "sizes": (Sizes(), np.exp(Y / 2), 1.0),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_familys_slopes_are_those_of_its_likelihood(name):
    family, y, spread = FAMILIES[name]
    above, below = (family.log_likelihoods(y, A + step, spread) for step in (1e-6, -1e-6))
    slopes = family.slopes(y, A, spread)[0] / family.variance(spread)
    assert slopes == pytest.approx((above - below) / 2e-6, abs=1e-5)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_fit_ends_at_the_mode(name):
    family, y, _ = FAMILIES[name]
    fit = fit_of(TERMS, y, family)

    def misfit(coefficients):
        penalty = coefficients**2 @ fit.penalties / (2 * fit.variance)
        return penalty - family.log_likelihoods(y, coefficients @ fit.design, fit.spread).sum()

    assert misfit(fit.coefficients) == pytest.approx(optimize.minimize(misfit, fit.coefficients).fun, abs=0.1)


def test_the_likelihoods_are_whole_so_that_families_compare():
    def density(y):
        return np.exp(Normal(has_tails=True).log_likelihoods(np.array([y]), np.zeros(1), 0.3)[0])

    assert integrate.quad(density, -np.inf, np.inf)[0] == pytest.approx(1, abs=1e-6)
    counts, expected = np.arange(9.0), stats.nbinom.logpmf(np.arange(9), 2, 2 / (2 + np.e))
    assert Counts().log_likelihoods(counts, np.ones(9), 0.5) == pytest.approx(expected)

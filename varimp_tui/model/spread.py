"""How large errors are, by the prediction and the inputs: a small model of terms in its own right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.model.basis import Basis
from varimp_tui.model.families import Normal, Sizes
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.links import POINT_MASS, Link, Reading
from varimp_tui.model.noise import Noise
from varimp_tui.model.prior import Prior
from varimp_tui.model.search import improved, likeliest, moved
from varimp_tui.model.terms import shape

# With fewer errors than this, all are taken to be of one size.
FEWEST_FOR_SPREAD = 30
# No row is taken to be more than so many times as noisy, or as quiet, as the median one. Where the terms are wrong,
# they would otherwise hold only for the quiet rows.
_MOST_UNEVEN = 3.0
# Heavy tails cost so many nats, and a larger error than so many times the 90th percentile says no more of the spread.
TAILS_COST, _WILD = 3.0, 3.0
# Noise that settings share costs so many nats, as there were several ways to form them.
_SETTINGS_COST = 8.0
_FOLDS = 10


def with_prediction(x: Array, gaps: Array | None, predicted: Array) -> tuple[Array, Array | None]:
    """The cells that a model of spread takes: the prediction is one more input, the last."""
    return np.column_stack([x, predicted]), None if gaps is None else np.pad(gaps, [(0, 0), (0, 1)])


def spread_of(errors: Array, x: Array, gaps: Array | None, inputs: Sequence[Input], weights: Array) -> Fit:
    """Its sum of terms is the logarithm of the errors' mean size. `x` and `gaps` are `with_prediction`."""
    sizes = np.abs(errors)
    # An error of exactly 0 would ask for no spread at all.
    least, most = np.quantile(sizes[(sizes > 0) & (weights > 0)], [0.02, 0.9])
    sizes = np.clip(sizes, least, _WILD * most) / most
    basis = Basis(Dataset(np.asfortranarray(x), sizes, (*inputs, Input("")), gaps=gaps))
    offered = [(basis.plain(column),) for column in range(basis.width)] + basis.extras
    offered += [(shape(column, "gentle"),) for column in np.flatnonzero(~basis.is_category).tolist()]
    reading = Reading(Link("log", unit=float(most)), Sizes(), sizes, np.zeros(len(sizes)))
    problem = Problem(Prior(basis), reading, weights)
    return improved(improved(Fit(problem, {}), offered), offered)


def with_noise(fit: Fit, data: Dataset, may_be_uneven: bool = False) -> Fit:
    """Refitted to the noise that its errors show: shared by groups or neighbours, heavy-tailed, or uneven."""
    problem, reading = fit.problem, fit.problem.reading
    if not isinstance(family := reading.family, Normal):
        return fit
    sums = fit.plain_sums
    errors, is_plain = reading.y - sums, family.sides is None
    if problem.units is not None and is_plain:
        groups = data.groups
        # A fit follows what its groups share, so their own errors would understate that.
        unseen = sums if groups is None else np.clip(fit.held_out(groups % _FOLDS), reading.y.min(), reading.y.max())
        fit = moved(fit, noise=problem.noise.shared_as(reading.y - unseen, problem.weights, data))
    elif is_plain and fit.inputs and (settings := problem.basis.settings):
        # What the terms miss about a setting is the same in all its rows. Taken as fresh, it would bend the curves.
        settings = settings if problem.noise.groups is None else [problem.noise.groups]
        noises = [problem.noise.in_groups(errors, problem.weights, each) for each in settings]
        noise = min(noises, key=lambda one: np.log(np.std(one.whiten(errors))) - one.log_slopes(len(errors)).mean())
        if noise.intraclass:
            other = moved(fit, noise=noise)
            fit = other if other.score > fit.score + _SETTINGS_COST * (not problem.noise.intraclass) else fit
    inside = reading.y[(problem.weights > 0) & (is_plain or family.sides == 0)]
    if family.has_tails or np.unique(inside, return_counts=True)[1].max() < POINT_MASS * len(inside):
        cost = reading.cost + (-TAILS_COST if family.has_tails else TAILS_COST)
        toggled = reading._replace(family=replace(family, has_tails=not family.has_tails), cost=cost)
        fit = likeliest([fit, moved(fit, reading=toggled)])
    if may_be_uneven and is_plain and fit.inputs and np.count_nonzero(errors * problem.weights) >= FEWEST_FOR_SPREAD:
        fit = likeliest([fit, *(moved(fit, noise=noise) for noise in _uneven(fit, sums, errors))])
    return fit


def _uneven(fit: Fit, sums: Array, errors: Array) -> list[Noise]:
    problem, basis, columns = fit.problem, fit.problem.basis, sorted(fit.inputs)
    cells = with_prediction(basis.x[:, columns], None if basis.gaps is None else basis.gaps[:, columns], sums)
    sizes = errors / np.sqrt(1 - np.minimum(fit.leverages, 0.9))
    spread = spread_of(sizes, *cells, [basis.inputs[column] for column in columns], problem.weights)
    if not spread.variances:
        return []
    logs = np.clip(spread.sums - np.median(spread.sums), -np.log(_MOST_UNEVEN), np.log(_MOST_UNEVEN))
    return [replace(problem.noise, roots=np.exp(-logs), cost=spread.complexity)]

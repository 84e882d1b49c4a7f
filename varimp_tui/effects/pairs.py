"""Which pairs hold on held-out rows, what they look like, and whether a ratio or product accounts for one."""

from __future__ import annotations

from collections.abc import Collection
from statistics import NormalDist

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.effects import Interaction, Slice
from varimp_tui.effects.curves import mean_factor
from varimp_tui.effects.families import Logistic
from varimp_tui.effects.model import Model
from varimp_tui.effects.selection import Grown
from varimp_tui.effects.terms import Term, Terms, common_levels
from varimp_tui.effects.variables import Variable
from varimp_tui.syntax.printing import name_text
from varimp_tui.verdict.dependence import sums_by

# A pair must be so many times as likely as none, having paid for its choice, and pass a held-out test at this level.
_ODDS, _ALPHA = 10, 0.02
# Below this R², a pair may be no more than what the curves lack in detail.
_LEAST_STRENGTH = 0.002
# A ratio or product must keep this share of what the pair adds to the evidence.
_ACCOUNTS = 0.9
# The degrees of freedom of the loss.
_TAILS = 8
_SLICES, _POINTS, _ROWS = 4, 13, 200


def listed_pairs(grown: Grown, terms: Terms, taken: Collection[str]) -> list[Interaction]:
    """A pair that fails is dropped before the next is tested, or two that cover for each other would both fail.

    `taken` has the names that a new column may not have.
    """
    model, found = grown.model, []
    held_out = model.held_out()
    for pair, own in reversed(grown.pairs.items()):
        without = Model(model.rows, model.family, [term for term in model.terms if term not in own], model)
        reduced = without.held_out()
        strength = _strength(model, held_out, reduced)
        is_likelier = model.evidence - without.evidence > np.log(grown.candidates * _ODDS)
        if strength < _LEAST_STRENGTH or not is_likelier or not _is_better(model, held_out, reduced, grown.candidates):
            model, held_out = without, reduced
            continue
        first, second = sorted(pair, key=lambda at: _coarseness(terms.variables[at]))
        listed = Interaction(
            inputs=[terms.variables[at].name for at in (first, second)],
            strength=min(strength, 1.0),
            axis=terms.variables[first].axis,
            slices=_slices(model, terms, first, second),
        )
        if combined := _combination(model, without, terms, pair):
            left, operator, right = combined
            name = f"{left}_{'per' if operator == '/' else 'times'}_{right}"
            while name in taken:
                name += "_"
            listed.formula = f"{name_text(left)}{operator}{name_text(right)}"
            listed.column = f"{name_text(name)}={listed.formula}"
        found.append(listed)
    return found


def held_out_r2(model: Model, held_out: Array, limit: float = np.inf) -> float:
    """With errors clipped at `limit`; for a class, of its probability."""
    actual, weights = model.family.y if model.family.is_scaled else model.working, model.rows.weights
    variance = (actual - np.average(actual, weights=weights)) ** 2 @ weights
    return float(1 - np.minimum(_misses(model, held_out), limit) ** 2 @ weights / (variance or 1.0))


def _misses(model: Model, held_out: Array) -> Array:
    family = model.family
    return np.abs(family.y - family.mean(held_out) if family.is_scaled else model.working - held_out)


def _strength(model: Model, held_out: Array, reduced: Array) -> float:
    """Errors are clipped, or a row that lies alone would decide it."""
    limit = np.inf if model.family.is_scaled else 2 * np.quantile(_misses(model, reduced), 0.95)
    return held_out_r2(model, held_out, limit) - held_out_r2(model, reduced, limit)


def _is_better(model: Model, held_out: Array, reduced: Array, candidates: int) -> bool:
    """A paired test of held-out losses over whole units, with Bonferroni's bound.

    A term with a z-score of z gains z² with a standard error of 2z, so half the usual quantile is the bar. For numbers
    the loss is Student's, so that one far row neither makes nor breaks a pair.
    """
    both = np.array([reduced, held_out])
    if isinstance(model.family, Logistic):
        losses = -model.family.log_likelihoods(both) * model.rows.weights
    else:
        losses = np.log1p(model.weighed(model.working - both) ** 2 / (_TAILS * model.noise))
    gains = sums_by(model.rows.units, losses[0] - losses[1])
    bar = -NormalDist().inv_cdf(_ALPHA / 2 / candidates) / 2
    return bool(gains.mean() > bar * gains.std(ddof=1) / np.sqrt(len(gains)))


def _combination(model: Model, without: Model, terms: Terms, pair: tuple[int, int]) -> tuple[str, str, str] | None:
    if any(terms.variables[at].axis != "number" or _coarseness(terms.variables[at]) > 1 for at in pair):
        return None
    best, least = None, without.evidence + _ACCOUNTS * (model.evidence - without.evidence)
    for first, second, operator in (*pair, "*"), (*pair, "/"), (*pair[::-1], "/"):
        added: list[Term] = terms.combination(first, second, operator)
        if added and (evidence := Model(model.rows, model.family, [*without.terms, *added], model).evidence) > least:
            best, least = (terms.variables[first].name, operator, terms.variables[second].name), evidence
    return best


def _coarseness(variable: Variable) -> int:
    """The finer input of a pair goes along the axis. A category of many levels cannot be the slices, though."""
    distinct = len(np.unique(variable.values[variable.seen]))
    return 3 if distinct == 2 else 2 if variable.is_category else 1 if distinct <= _SLICES else 0


def _slices(model: Model, terms: Terms, first: int, second: int) -> list[Slice]:
    """Each spans only the values that the first input has in the rows near it."""
    across, other = terms.variables[first], terms.variables[second]
    both = np.flatnonzero(across.seen & other.seen)
    x, z = across.values[both], other.values[both]
    if _coarseness(other):
        givens = np.intersect1d(common_levels(other, _SLICES), z)
        near = [z == given for given in givens]
    else:
        givens = np.unique(np.quantile(z, [0.1, 0.5, 0.9], method="nearest"))
        givens = givens if len(givens) > 1 else np.array([z.min(), z.max()])
        near = [*(np.abs(z[:, None] / 2 - givens / 2).argmin(axis=1) == np.arange(len(givens))[:, None])]
    some, slices = both[:: -(-len(both) // _ROWS)], []
    for given, rows in zip(givens, near, strict=True):
        if across.is_category:
            grid = np.intersect1d(common_levels(across, _POINTS), x[rows])
        else:
            grid = np.unique(np.quantile(x[rows], np.linspace(0.03, 0.97, _POINTS), method="nearest"))
        values = np.tile(terms.values[:, some], len(grid))
        values[first], values[second] = np.repeat(grid, len(some)), given
        predicted = mean_factor(model) * model.family.mean(model.at(values)).reshape(len(grid), len(some))
        means = np.average(predicted, axis=1, weights=model.rows.weights[some])
        slices.append(Slice(given=other.place(given), at=[*map(across.place, grid)], values=means.tolist()))
    return slices

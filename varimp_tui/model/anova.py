"""The analysis of variance of a response-surface design: each factor's F test within the full quadratic.

The search for terms expects few to matter. A response surface may spread its effect over many, none of which pays for
being singled out. The design was laid out for the full quadratic, so that model needs no choosing.
"""

from collections.abc import Collection
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from varimp_tui.model.basis import Basis
from varimp_tui.model.evidence import Pool
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit
from varimp_tui.model.odds import SMALLEST_P, Support, enough_for
from varimp_tui.model.prior import FEW_LEVELS, USUAL_VARIANCE, Prior
from varimp_tui.model.terms import Term, inputs_of, product, shape

# With more runs, a term that matters pays for itself.
_MOST_RUNS = 200
_FEWEST_SPARE_RUNS = 5
# No factor of a design explains more of another, even after a few runs are lost.
_ORTHOGONAL = 0.1
# A quadratic with so many times the chosen terms' noise has missed a shape, which an idle factor might mend.
_MISFIT = 2.0


def significant_factors(fit: Fit, enough: float) -> dict[int, Support]:
    """By Holm's method. Each p-value is doubled, since the search for terms has had its own chance of a false alarm."""
    problem, basis = fit.problem, fit.problem.basis
    if not _is_a_design(fit):
        return {}
    terms = quadratic(basis, range(basis.width))

    def left_by(some: list[Term]) -> tuple[float, int]:
        design = np.concatenate([problem.columns(term) for term in ((), *some)]).T
        weights, _, rank, _ = np.linalg.lstsq(design, problem.y, rcond=1e-6)
        return float(np.sum((problem.y - design @ weights) ** 2)), basis.rows - int(rank)

    left, spare = left_by(terms)
    is_estimable = spare == basis.rows - 1 - sum(_freedom(basis, term) for term in terms)
    if spare < _FEWEST_SPARE_RUNS or not is_estimable or not 0 < left < _MISFIT * fit.variance * spare:
        return {}
    chances = {}
    for column in range(basis.width):
        without, more = left_by([term for term in terms if column not in inputs_of(term)])
        chances[column] = float(fdtrc(more - spare, spare, max(without - left, 0) / (more - spare) / (left / spare)))
    found, p = {}, SMALLEST_P
    for place, column in enumerate(sorted(chances, key=chances.__getitem__)):
        p = max(p, 2 * (len(chances) - place) * chances[column])
        found[column] = Support(enough_for(p))
    return {column: support for column, support in found.items() if support.log_odds >= enough}


def quadratic(basis: Basis, columns: Collection[int]) -> list[Term]:
    """A category, such as a block, only shifts the surface."""
    numbers = [column for column in columns if not basis.is_category[column]]
    return [
        *((basis.plain(column),) for column in columns),
        *(product(basis.plain(one), basis.plain(other)) for one, other in combinations(numbers, 2)),
        *((shape(column, "square"),) for column in numbers if basis.axis(column).distinct > 2),
    ]


def surface_in(fit: Fit, columns: Collection[int]) -> Fit:
    """With those terms of the quadratic in these inputs that help, and the line of each."""
    basis, terms = fit.problem.basis, quadratic(fit.problem.basis, sorted(columns))
    settled = fit.problem.under(Prior(basis, frozenset(terms[: len(columns)])))
    full = Fit(settled, dict.fromkeys(terms, USUAL_VARIANCE) | fit.variances)
    return Fit(fit.problem, Pool(full).subset(full.variances).tidied().terms)


def _freedom(basis: Basis, term: Term) -> int:
    return basis.axis(term[0].inputs[0]).distinct - 1 if term[0].kind == "levels" else 1


def _is_a_design(fit: Fit) -> bool:
    problem, basis, family = fit.problem, fit.problem.basis, fit.problem.reading.family
    is_plain = isinstance(family, Normal) and family.sides is None and problem.noise.is_white
    if not (is_plain and basis.gaps is None and (problem.weights == 1).all()):
        return False
    if not 2 <= basis.width <= (2 * basis.rows) ** 0.5 or basis.rows > _MOST_RUNS:
        return False
    levels = np.array([basis.axis(column).distinct for column in range(basis.width)])
    if levels.min() < 2 or levels.max() > FEW_LEVELS or np.count_nonzero(levels[~basis.is_category] > 2) < 2:
        return False
    lines = basis.outlines[0]
    return bool(np.triu((lines @ lines.T / basis.rows) ** 2, 1).max() < _ORTHOGONAL)

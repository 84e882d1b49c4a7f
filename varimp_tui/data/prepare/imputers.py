"""A missing number as its regression on the few other inputs that predict it. The target is never read."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import mean_of, root_mean_square
from varimp_tui.core.statistics import effective_rows
from varimp_tui.data.prepare.recipe import Imputer, InputRecipe, Predictor

_MOST_PREDICTORS, _SHORTLIST = 5, 16
_ROWS_FOR_EACH = 8
# Of a category, only the commonest levels are tried.
_MOST_LEVELS = 8
_MOST_ROWS, _MOST_CELLS = 5_000, 5_000_000
# In a very wide table, a block of inputs looks for predictors in itself and in the blocks on either side.
_BLOCK = 500
# Keeps near-copies among the predictors from amplifying each other's rounding.
_RIDGE = 1e-9


def sampled_rows(inputs: int) -> int:
    return max(200, min(_MOST_ROWS, _MOST_CELLS // inputs))


def fit_imputers(steps: Sequence[InputRecipe], x: Array, gaps: Array, weights: Array | None) -> None:
    """Give an imputer to each number that has gaps and predictors. In `x`, the `gaps` hold typical values."""
    terms = [(at, level) for at, step in enumerate(steps) for level in _levels_to_try(step, x[:, at])]
    owners, weights = np.array([at for at, _ in terms]), np.ones(len(x)) if weights is None else weights
    values = np.array([x[:, at] if level is None else x[:, at] == level for at, level in terms], dtype=np.float64)
    lines, known = _unit_lines(values, weights), ~gaps.T[owners]
    wanted = [place for place, (at, _) in enumerate(terms) if steps[at].kind == "number" and not known[place].all()]
    for block in np.unique(np.array(wanted, dtype=np.int64) // _BLOCK):
        places = [place for place in wanted if place // _BLOCK == block]
        near = np.arange(max(0, block - 1) * _BLOCK, min(len(terms), (block + 2) * _BLOCK))
        for place, likeness in zip(
            places, np.abs(lines[places] @ lines[near].T) * (near != np.c_[places]), strict=True
        ):
            rows, listed = known[place], near[np.argsort(-likeness, kind="stable")[: min(_SHORTLIST, len(near) - 1)]]
            if rows.sum() < _ROWS_FOR_EACH:
                continue
            tried = _unit_lines(values[[place, *listed]][:, rows], weights[rows])
            chosen = [place, *listed[_forward(tried, weights[rows], len(near))]]
            while (whole := known[chosen].all(axis=0)).sum() < _ROWS_FOR_EACH * (len(chosen) - 1):
                chosen.pop()
            predictors = [Predictor(name=steps[terms[each][0]].name, level=terms[each][1]) for each in chosen[1:]]
            if predictors and np.ptp(values[chosen][:, whole], axis=1).all():
                steps[owners[place]].imputer = _imputer(
                    predictors, values[chosen][:, whole], weights[whole], values[place]
                )


def imputed(imputer: Imputer, predictors: Array) -> Array:
    """`predictors` has a line for each, with NaN for a gap. So has the result, where none of them is known."""
    means, deviations, correlations = map(np.array, (imputer.means, imputer.deviations, imputer.correlations))
    scores, found = (predictors - means[1:, None]) / deviations[1:, None], np.full(predictors.shape[1], np.nan)
    patterns = np.isfinite(scores).T @ (1 << np.arange(len(scores)))
    for pattern in np.unique(patterns[patterns > 0]):
        rows = patterns == pattern
        known = np.flatnonzero(np.isfinite(scores[:, rows.argmax()]))
        slopes = np.linalg.solve(correlations[1:, 1:][np.ix_(known, known)], correlations[0, 1:][known])
        found[rows] = means[0] + deviations[0] * np.einsum("i,ij->j", slopes, scores[known][:, rows])
    return np.clip(found, imputer.low, imputer.high)


def _levels_to_try(step: InputRecipe, values: Array) -> Sequence[int | None]:
    if step.kind != "category":
        return [None]
    counts = np.bincount(values.astype(np.intp))
    return np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _MOST_LEVELS].tolist()


def _unit_lines(values: Array, weights: Array) -> Array:
    """Lines whose products are weighted correlations."""
    sizes = np.abs(values).max(axis=1, keepdims=True)
    lines = values / np.where(sizes > 0, sizes, 1.0)
    lines = (lines - np.average(lines, axis=1, weights=weights, keepdims=True)) * np.sqrt(weights)
    lengths = np.linalg.norm(lines, axis=1, keepdims=True)
    return lines / np.where(lengths > 1e-12, lengths, np.inf)


def _forward(lines: Array, weights: Array, rivals: int) -> list[int]:
    """The later lines that predict the first, while one gains more than the best of so many would by chance (EBIC)."""
    rows = effective_rows(weights)
    products, bar = lines @ lines.T, -math.expm1(-(math.log(rows) + 2 * math.log(rivals)) / rows)
    chosen: list[int] = []
    while len(lines) > 1 and len(chosen) < _MOST_PREDICTORS and products[0, 0] > 1e-9:
        spare = np.diag(products)[1:]
        gains = products[0, 1:] ** 2 / np.where(spare > 1e-6, spare, np.inf)
        if gains[best := int(gains.argmax())] <= bar * products[0, 0]:
            break
        chosen.append(best)
        products = products - np.outer(products[1 + best], products[1 + best]) / spare[best]
    return chosen


def _imputer(predictors: list[Predictor], values: Array, weights: Array, column: Array) -> Imputer:
    lines, means = _unit_lines(values, weights), [mean_of(line, weights) for line in values]
    return Imputer(
        predictors=tuple(predictors),
        means=tuple(means),
        deviations=tuple(root_mean_square(line - mean, weights) for line, mean in zip(values, means, strict=True)),
        correlations=(lines @ lines.T + _RIDGE * np.eye(len(lines))).tolist(),
        low=column.min(),
        high=column.max(),
    )

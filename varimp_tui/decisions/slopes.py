"""What one input does to the target with the drivers held, whether or not it is one of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.effects import LEVEL
from varimp_tui.core.results.verdict import Slope
from varimp_tui.data.dataset import Dataset
from varimp_tui.decisions.outlook import Outlook
from varimp_tui.decisions.surfaces import outline
from varimp_tui.model.noise import Noise

_MOST_ROWS, _MOST_LEVELS = 300, 8
# A slope is taken over this share of the input's standard deviation on either side, so that steps count too.
_STRIDE = 0.5
# With less of it left by the drivers, an input is a function of them.
_LEAST_LEFT = 1e-6


def common_levels(data: Dataset, column: int) -> list[int]:
    """The commonest first."""
    counts = np.bincount(data.x[:, column].astype(int))
    return [level for level in np.argsort(-counts, kind="stable")[:_MOST_LEVELS].tolist() if counts[level]]


def of_a_driver(outlook: Outlook, column: int, label: int) -> list[Slope]:
    """The model's mean slope over the rows. Of a category: the change from its commonest level to each other one."""
    data = outlook.predictor.data
    rows = np.arange(data.rows) if data.gaps is None else np.flatnonzero(~data.gaps[:, column])
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
    values, weights = data.x[rows, column], None if data.weights is None else data.weights[rows]

    def mean_at(setting: Array | float) -> Array:
        x = np.array(data.x[rows])
        x[:, column] = setting
        draws = outlook.draws(x, gaps=None if data.gaps is None else data.gaps[rows])
        return np.asarray(np.average(outlook.chance_or_value(draws, label), axis=1, weights=weights))

    if data.inputs[column].kind == "category":
        first, *others = map(mean_at, common_levels(data, column))
        changes = [each - first for each in others]
    else:
        # From one value that was tried to another, as between them a model of few levels only guesses.
        tried, stride = np.unique(data.x[:, column]), _STRIDE * values.std()
        low = tried[np.maximum(np.searchsorted(tried, values - stride, "right") - 1, 0)]
        high = tried[np.minimum(np.searchsorted(tried, values + stride), len(tried) - 1)]
        changes = [(mean_at(high) - mean_at(low)) / (np.average(high - low, weights=weights) or 1.0)]
    ends = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    return [
        Slope(value=each.mean(), **dict(zip(("low", "high"), np.quantile(each, ends), strict=True))) for each in changes
    ]


def of_another(data: Dataset, column: int, drivers: Sequence[int], predicted: Array | None, label: int) -> list[Slope]:
    """As `of_a_driver`, by least squares beside the drivers and what their model has `predicted` for each row.

    The errors allow for noise that is uneven, or shared by a unit or by neighbours. Empty if the rows cannot tell.
    """
    y = 1.0 * (data.y == label) if data.classes else data.y
    values, is_category = data.x[:, column], data.inputs[column].kind == "category"
    own = 1.0 * (values == np.c_[common_levels(data, column)[1:]]) if is_category else values[None]
    blocks = [outline(data, driver, data.x) for driver in drivers]
    bends = 2 if 20 * len(blocks) < data.rows else 1
    beside = [np.ones((1, data.rows)), *(block for each in blocks for block in each[:bends])]
    beside += [] if predicted is None else [predicted[None] - predicted.mean()]
    beside += [1.0 * ~np.isin(values, common_levels(data, column))[None]] if is_category else []
    lines = np.vstack([y, own - own.mean(axis=1, keepdims=True), *beside])
    scales = np.maximum(np.abs(lines).max(axis=1), 1e-300)
    weights = np.ones(data.rows) if data.weights is None else np.array(data.weights)
    weights *= True if data.gaps is None else ~data.gaps[:, column]
    lines = lines / scales[:, None]
    if data.alike() is not None:
        roots = lines * np.sqrt(weights)
        errors = lines[0] - np.linalg.lstsq(roots[1:].T, roots[0])[0] @ lines[1:]
        lines = Noise().shared_as(errors, weights, data).whiten(lines) if errors.any() else lines
    lines, count = lines * np.sqrt(weights), len(own)
    mixes, _, rank, _ = np.linalg.lstsq(lines[1 + count :].T, lines[: 1 + count].T)
    left = lines[: 1 + count] - mixes.T @ lines[1 + count :]
    freedom, gram = np.count_nonzero(weights) - rank - count, left[1:] @ left[1:].T
    if not count or freedom < 1 or np.linalg.eigvalsh(gram)[0] <= _LEAST_LEFT * np.sum(lines[1 : 1 + count] ** 2):
        return []
    pulls = np.linalg.solve(gram, left[1:])
    errors = left[0] - (slopes := pulls @ left[0]) @ left[1:]
    plain, uneven = np.sum(pulls**2, axis=1) * (errors @ errors), pulls**2 @ errors**2 * np.count_nonzero(weights)
    halves = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(np.maximum(plain, uneven) / freedom)
    found = np.array([slopes, slopes - halves, slopes + halves]) * scales[0] / scales[1 : 1 + count]
    return [Slope(value=value, low=low, high=high) for value, low, high in found.T]

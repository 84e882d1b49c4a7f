"""The error functions under which a formula is measured (§7.2)."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.losses import mean_of, root_mean_square
from varimp_tui.core.text import listing


class ErrorFunction(NamedTuple):
    title: str
    # From the observed values, the predicted ones and the rows' weights.
    of: Callable[[Array, Array, Array | None], float]


def _sse(observed: Array, predicted: Array, weights: Array | None) -> float:
    return float(np.sum((observed - predicted) ** 2 * (1 if weights is None else weights)))


def _rmse(observed: Array, predicted: Array, weights: Array | None) -> float:
    return root_mean_square(observed - predicted, weights)


def _unexplained(observed: Array, predicted: Array, weights: Array | None) -> float:
    spread = root_mean_square(observed - mean_of(observed, weights), weights)
    return float(np.square(_rmse(observed, predicted, weights) / spread)) if spread else np.nan


def _uncorrelated(observed: Array, predicted: Array, weights: Array | None) -> float:
    """1 − the squared correlation: the 1 − R² that is left once the formula is best scaled and shifted (§4.2.2)."""
    y, values = (each - mean_of(each, weights) for each in (observed, predicted))
    if not np.ptp(predicted):
        return _unexplained(y, np.zeros(len(y)), weights)
    values = values / root_mean_square(values, weights)
    return _unexplained(y, values * mean_of(y * values, weights), weights)


ERROR_FUNCTIONS = {
    "sse": ErrorFunction("SSE", _sse),
    "rmse": ErrorFunction("RMSE", _rmse),
    "r2": ErrorFunction("1 − R²", _unexplained),
    "correlation": ErrorFunction("1 − r², free of scale", _uncorrelated),
}


def error_function(name: str) -> ErrorFunction:
    if name not in ERROR_FUNCTIONS:
        raise UsageError(f'There is no error function "{name}". There are {listing(list(ERROR_FUNCTIONS))}.')
    return ERROR_FUNCTIONS[name]

"""The error functions under which a formula is measured (§7.2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.text import listing


class Loss(NamedTuple):
    title: str
    # From the observed and the predicted values.
    of: Callable[[Array, Array], float]


def _sse(observed: Array, predicted: Array) -> float:
    return float(np.sum((observed - predicted) ** 2))


def _rmse(observed: Array, predicted: Array) -> float:
    return float(np.sqrt(_sse(observed, predicted) / len(observed)))


def _unexplained(observed: Array, predicted: Array) -> float:
    spread = _sse(observed, observed.mean())
    return _sse(observed, predicted) / spread if spread else np.nan


LOSSES = {"sse": Loss("SSE", _sse), "rmse": Loss("RMSE", _rmse), "r2": Loss("1 − R²", _unexplained)}


def loss(name: str) -> Loss:
    if name not in LOSSES:
        raise UsageError(f'There is no error function "{name}". There are {listing(list(LOSSES))}.')
    return LOSSES[name]

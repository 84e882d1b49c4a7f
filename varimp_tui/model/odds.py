"""Odds for an input, and the p-values that they stand for."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import sums_by
from varimp_tui.data.dataset import Dataset

# On pure noise, some input reaches odds of n in at most about this share of tables, over n. Small designs come closest.
FALSE_AT_EVEN_ODDS = 0.09
SMALLEST_P = 1e-300
# An input that adds no more R² than this may be dismissed.
NEGLIGIBLE = 0.02
# About the nats that an input's first term costs, however strong its evidence.
LINE_PRICE = 4.0


class Support(NamedTuple):
    """Of an input, together with the twins that the rows cannot tell from it."""

    log_odds: float
    twins: tuple[int, ...] = ()


def enough_for(p: float) -> float:
    """The log odds that idle inputs reach with this chance."""
    return math.log(FALSE_AT_EVEN_ODDS / p)


def p_of(log_odds: float) -> float:
    return float(np.clip(FALSE_AT_EVEN_ODDS * math.exp(-max(log_odds, -10)), SMALLEST_P, 1))


def p_of_gain(data: Dataset, gains: Array, units: Array | None) -> float:
    """That one prediction beats another only by chance: a paired t test of each row's gain, with a unit's as one."""
    gains = sums_by(units, gains if data.weights is None else gains * data.weights)
    if gains.mean() <= 0 or len(gains) < 2:
        return 1.0
    ratio = len(gains) * gains.mean() ** 2 / max(gains.var(ddof=1), 1e-200)
    return float(max(fdtrc(1, len(gains) - 1, ratio) / 2, SMALLEST_P))

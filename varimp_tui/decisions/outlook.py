"""What a run expects at settings that have not been tried, and how sure it is of that."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.effects import LEVEL
from varimp_tui.model.fitted import Model
from varimp_tui.prediction.intervals import Intervals
from varimp_tui.prediction.models import Predictor

_DRAWS, _PROBES = 200, 100


@dataclass(frozen=True)
class Outlook:
    """Without a `model` of the drivers, the predictor is the forest, which knows nothing of its own doubt."""

    predictor: Predictor
    model: Model | None
    # The inputs that are worth setting, the most telling first.
    settings: list[int]
    # Its error on unseen rows.
    rmse: float
    make_intervals: Callable[[], Intervals]

    def predict(self, x: Array) -> Array:
        return self.predictor.predict(x, None)

    def chance_or_value(self, predicted: Array, label: int) -> Array:
        return predicted[..., label] if self.predictor.data.classes else predicted

    def draws(self, x: Array, count: int = _DRAWS, gaps: Array | None = None) -> Array:
        """Predictions under so many draws of the model's coefficients, which are the same at every call."""
        predicted = self.predictor.predict(x, gaps)
        if not (model := self.model):
            return np.repeat(predicted[None], count, axis=0)
        random, cells = np.random.default_rng(0), model.cells(x, gaps)
        sums = []
        for each in model.sums:
            half = random.standard_normal((count // 2, len(each.root))) @ each.root
            sums.append((each.coefficients + np.vstack([0 * each.coefficients, half, -half])) @ each.design(cells))
        by_terms = model.expected([each.ravel() for each in sums]).reshape(-1, *predicted.shape)
        found = predicted + by_terms[1:] - by_terms[0]
        return np.clip(found, *((0, 1) if model.layout.is_of_classes else model.bounds))

    def interval(self, point: Array, label: int) -> tuple[float, float]:
        """For one new row there or, of classes, for the probability.

        Held-out errors hold the model's usual doubt. A point that was chosen for looking good often has more.
        """
        draws, x = self.chance_or_value(self.draws(point[None]), label)[:, 0], point[None]
        if self.predictor.data.classes:
            low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]) if self.model else (np.nan, np.nan)
            return float(low), float(high)
        predicted, doubt = self.predict(x), max(draws.var() - self._usual_doubt, 0) ** 0.5
        with suppress(UsageError):
            sway = np.full((2, 1), doubt * ndtri((1 + LEVEL) / 2))
            lower, upper = self._intervals.around(predicted, x, None, LEVEL, sway)
            return float(lower[0]), float(upper[0])
        # There are too few errors for their quantiles.
        half = np.hypot(self.rmse, doubt) * stdtrit(self.predictor.data.rows - 1, (1 + LEVEL) / 2)
        return float(predicted[0] - half), float(predicted[0] + half)

    @cached_property
    def _intervals(self) -> Intervals:
        return self.make_intervals()

    @cached_property
    def _usual_doubt(self) -> float:
        x = self.predictor.data.x
        return float(self.draws(np.array(x[:: -(-len(x) // _PROBES)])).var(axis=0).mean())

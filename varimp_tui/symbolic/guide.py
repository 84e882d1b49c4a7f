"""What the model of the drivers tells the search of a noisy table. Imports no kernels.

It comes late and breeds nothing in the evolutions, so their measures see all inputs alike, and their folds stay honest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.work import StageOutput

# Formulas whose errors are larger than the model's by so many nats a row, and so many in all, are no law.
_SHORT_BY_ROW, _SHORT_IN_ALL = 0.025, 10.0
# Among many noisy rows, a known shape is worth a survey only if it could leave less than this share of the variance.
WORTH_A_SURVEY = 0.9


class Guide(NamedTuple):
    drivers: list[str]
    # The mean size of the model's errors on unseen rows.
    typical_error: float

    @classmethod
    def of(cls, drivers: StageOutput | None) -> Guide | None:
        if drivers is None or "typical_error" not in drivers.arrays:
            return None
        return cls(drivers.arrays["names"].tolist(), float(drivers.arrays["typical_error"]))

    def gap(self, states: Sequence[Arrays]) -> float:
        """The nats a row by which these evolutions fall short of the model."""
        return math.log(np.mean([state["typical_error"] for state in states]) / self.typical_error)

    def rules_out_a_law(self, states: Sequence[Arrays], rows: int) -> bool:
        return self.gap(states) > max(_SHORT_BY_ROW, _SHORT_IN_ALL / rows)

    def bar_for_shapes(self, states: Sequence[Arrays]) -> float:
        """The share of the formulas' squared error that a shape must promise to get under."""
        return min(WORTH_A_SURVEY, math.exp(2 * (_SHORT_BY_ROW - self.gap(states))))

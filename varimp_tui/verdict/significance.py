"""Whether a direction explains what a model leaves over, by more than chance would."""

from __future__ import annotations

import numpy as np
from scipy.special import fdtrc

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import sums_by, weighed
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import orthonormal

SMALLEST_P = 1e-300
FEW_CARRIERS = 2.5


class Leftover:
    """What a basis leaves of a target, with the dependence between rows taken out."""

    def __init__(self, sample: Sample, plan: Plan, basis: Array, target: Array) -> None:
        self._sample, self._plan = sample, plan
        self._is_plain = not plan.whitens and sample.weights is None
        self._basis = basis if self._is_plain else orthonormal(weighed(sample, plan, basis))
        self._freedom = sample.rows - len(self._basis) - len(plan.memory)
        self._leverage = (self._basis**2).sum(axis=0)
        self.residual = self.outside(target)
        self._size = max(float(np.linalg.norm(self.residual)), 1e-100)

    def outside(self, values: Array) -> Array:
        """The part of these values that the basis does not explain."""
        values = weighed(self._sample, self._plan, values)
        return values - (values @ self._basis.T) @ self._basis

    def best_mix(self, shapes: Array) -> tuple[Array, int]:
        """Of shapes outside the basis: the mix that explains the residual best, and how many weights it has."""
        span = orthonormal(shapes)
        return (span @ self.residual / self._size) @ span, max(len(span), 1)

    def level_mix(self, codes: Array) -> tuple[Array, int]:
        """As `best_mix`, of a shape for every level."""
        masses = np.ones(len(codes)) if self._sample.weights is None else self._sample.weights
        means = np.bincount(codes, self.residual * np.sqrt(masses))[codes] / np.bincount(codes, masses)[codes]
        return self.outside(means / self._size), int(np.count_nonzero(np.bincount(codes))) - 1

    def gains(self, directions: Array) -> Array:
        """The log likelihood that each direction outside the basis would gain."""
        sizes = np.maximum((directions**2).sum(axis=1), 1e-10)
        shares = np.minimum((directions @ self.residual / self._size) ** 2 / sizes, 1 - 1e-15)
        return -self._freedom / 2 * np.log1p(-shares)

    def screen(self, values: Array) -> tuple[Array, Array]:
        """Log p and the share explained, for thousands of standardised rows of `values` at once."""
        if not self._is_plain:
            return self.test(self.outside(values), np.ones(len(values)))
        basis, freedom = self._basis.astype(values.dtype), max(self._freedom - 1, 1)
        sizes = np.maximum(self._sample.rows - ((values @ basis.T) ** 2).sum(axis=1), 1e-4 * self._sample.rows)
        shares = np.minimum((values @ (self.residual / self._size).astype(values.dtype)) ** 2 / sizes, 1 - 1e-6)
        p = fdtrc(1, freedom, freedom * shares.astype(float) / (1 - shares))
        return np.log(np.maximum(p, SMALLEST_P)), shares

    def test(self, directions: Array, weights: Array) -> tuple[Array, Array]:
        """For each direction outside the basis, fitted with that many weights: log p, and the share it explains.

        The classical F test is wrong when the noise is uneven or shared by a group, and the sandwich test is
        wrong when a few rows carry the direction. A direction has to pass both.
        """
        sizes = np.linalg.norm(directions, axis=1, keepdims=True)
        directions = directions / np.where(sizes > 1e-5, sizes, np.inf)
        slopes = directions @ self.residual
        errors = self.residual - slopes[:, None] * directions
        freedom = np.maximum(self._freedom - weights, 1)
        classical = (errors**2).sum(axis=1) / freedom

        units = self._sample.units
        scores = directions * errors / np.sqrt(np.maximum(1 - self._leverage - directions**2, 0.05))
        sandwich = (sums_by(units, scores) ** 2).sum(axis=1)
        loads = sums_by(units, directions**2)
        # About how many rows, or units, a direction rests on.
        carriers = 1 / np.maximum((loads**2).sum(axis=1), 1e-9)
        sandwich_freedom = np.clip(3 * carriers - 2, 1, np.minimum(freedom, loads.shape[1] - 1))

        explained = slopes**2 / weights
        p = np.maximum(
            fdtrc(weights, freedom, explained / np.maximum(classical, 1e-200)),
            fdtrc(weights, sandwich_freedom, explained / np.maximum(sandwich, 1e-200)),
        )
        # However exact the fit, a direction that singles out a row or two meets the odd rows by luck this often.
        few = np.minimum(carriers, FEW_CARRIERS)
        luck = np.where(carriers < FEW_CARRIERS, (few / (np.e * loads.shape[1])) ** few, SMALLEST_P)
        return np.log(np.maximum(p, luck)), (slopes / self._size) ** 2


def log_p_of_gain(sample: Sample, target: Array, worse: Array, better: Array) -> float:
    """Log p that one held-out prediction beats another only by chance: a paired test of their squared errors."""
    gains = (target - worse) ** 2 - (target - better) ** 2
    gains = sums_by(sample.units, gains if sample.weights is None else gains * sample.weights)
    if gains.mean() <= 0:
        return 0.0
    ratio = len(gains) * gains.mean() ** 2 / max(gains.var(ddof=1), 1e-200)
    return float(np.log(max(fdtrc(1, len(gains) - 1, ratio) / 2, SMALLEST_P)))

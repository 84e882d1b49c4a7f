"""Whether a direction explains what a model leaves over, by more than chance would."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import sums_by, whitened
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import orthonormal
from varimp_tui.verdict.terms import TermModel

SMALLEST_P = 1e-300
FEW_CARRIERS, LEAST_FREEDOM = 2.5, 3
# Standard errors to a one-sided 95% confidence limit.
CONFIDENCE = 1.645


class Tests(NamedTuple):
    """Each has a value for every direction."""

    log_p: Array
    # Of the residual's sum of squares: the part that the direction explains, and its upper confidence limit.
    share: Array
    bound: Array


class Leftover:
    """What a model leaves of the target in the rows `seen`, with the dependence between rows taken out."""

    def __init__(self, sample: Sample, plan: Plan, model: TermModel, seen: Array | None = None) -> None:
        self._sample, self._plan, self._is_binary = sample, plan, model.scale.is_binary
        self._roots, self._seen = np.sqrt(model.weights), np.ones(sample.rows, bool) if seen is None else seen
        is_plain = seen is None and not plan.autoregression and not plan.intraclass
        self._is_even = is_plain and bool((model.weights == 1).all())
        self._basis = self._weighed(model.basis) if is_plain else orthonormal(self._weighed(model.basis))
        self._freedom = int(self._seen.sum()) - len(self._basis) - len(plan.autoregression)
        self._leverage = (self._basis**2).sum(axis=0)
        self.residual = self.outside(model.working)
        self._size = max(float(np.linalg.norm(self.residual)), 1e-100)

    def _weighed(self, values: Array) -> Array:
        if self._is_even:
            return values
        return whitened(self._sample, self._plan, values * self._roots.astype(values.dtype)) * self._seen

    def outside(self, values: Array) -> Array:
        """The part of these values that the model's terms do not explain."""
        values = self._weighed(values)
        return values - (values @ self._basis.T) @ self._basis

    def best_mix(self, shapes: Array) -> tuple[Array, int]:
        """Of shapes outside the basis: the mix that explains the residual best, and how many weights it has."""
        span = orthonormal(shapes)
        return (span @ self.residual / self._size) @ span, max(len(span), 1)

    def level_mix(self, codes: Array) -> tuple[Array, int]:
        """As `best_mix`, of a shape for every level."""
        roots = self._roots * self._seen
        means = (np.bincount(codes, self.residual * roots) / np.maximum(np.bincount(codes, roots**2), 1e-100))[codes]
        return self.outside(means / self._size), int(np.count_nonzero(np.bincount(codes, roots))) - 1

    def gains(self, directions: Array) -> Array:
        """The log likelihood that each direction outside the basis would gain."""
        sizes = np.maximum((directions**2).sum(axis=1), 1e-10)
        shares = np.minimum((directions @ self.residual / self._size) ** 2 / sizes, 1 - 1e-15)
        return -self._freedom / 2 * np.log1p(-shares)

    def screen(self, values: Array) -> Tests:
        """The F test alone, for thousands of standardised rows of `values` at once."""
        values, freedom = self._weighed(values), max(self._freedom - 1, 1)
        squares = np.einsum("ij,ij->i", values, values)
        sizes = np.maximum(squares - ((values @ self._basis.T.astype(values.dtype)) ** 2).sum(axis=1), 1e-4 * squares)
        shares = (values @ (self.residual / self._size).astype(values.dtype)) ** 2 / np.maximum(sizes, 1e-9)
        shares = np.minimum(shares.astype(float), 1 - 1e-6)
        p = fdtrc(1, freedom, freedom * shares / (1 - shares))
        return Tests(np.log(np.maximum(p, SMALLEST_P)), shares, (shares**0.5 + CONFIDENCE / freedom**0.5) ** 2)

    def test(self, directions: Array, weights: Array) -> Tests:
        """Of directions outside the basis, each fitted with that many weights.

        The classical F test is wrong when the noise is uneven or shared by a group, and the sandwich test is
        wrong when a few rows carry the direction. A direction has to pass both.
        """
        sizes = np.linalg.norm(directions, axis=1, keepdims=True)
        directions = directions / np.where(sizes > 1e-5, sizes, np.inf)
        slopes = directions @ self.residual
        errors = self.residual - slopes[:, None] * directions
        freedom = np.maximum(self._freedom - weights, 1)
        classical = np.maximum((errors**2).sum(axis=1) / freedom, self._is_binary)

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
        # Weights that use up the rows fit anything.
        is_saturated = self._freedom < weights + LEAST_FREEDOM
        p, variance = np.where(is_saturated, 1.0, p), np.maximum(classical, sandwich) + is_saturated * self._size**2
        limit = np.sqrt(np.maximum(slopes**2 - (weights - 1) * variance, 0)) + CONFIDENCE * np.sqrt(variance)
        return Tests(np.log(np.maximum(p, luck)), (slopes / self._size) ** 2, np.minimum(limit / self._size, 1) ** 2)


def log_p_of_gain(sample: Sample, gains: Array) -> float:
    """Log p that one prediction beats another only by chance: a paired t test of each row's gain in squared error."""
    gains = sums_by(sample.units, gains if sample.weights is None else gains * sample.weights)
    if gains.mean() <= 0 or len(gains) < 2:
        return 0.0
    ratio = len(gains) * gains.mean() ** 2 / max(gains.var(ddof=1), 1e-200)
    return float(np.log(max(fdtrc(1, len(gains) - 1, ratio) / 2, SMALLEST_P)))

"""Judging formulas that stand in an envelope: by least squares on what comes out of it, in Gauss–Newton steps."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import NoiseModels
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.features import weighted
from varimp_tui.symbolic.judge import Judged, length_of
from varimp_tui.symbolic.kernels.layout import Sample
from varimp_tui.symbolic.working import LONGEST_STEP, WorkingJudge

# The slope that a flat stretch is given, so that a formula which runs wild there does not go unnoticed.
_FLATTEST = 1e-4


class EnvelopeJudge(WorkingJudge):
    def __init__(self, breeder: Breeder, sample: Sample, weights: Array | None, measured: Array) -> None:
        """`measured` is the target in its own units, as the envelope is."""
        self._envelope, self._measured, self._scale = breeder.envelope, measured, breeder.features.target_units.scale
        self.has_plain_target = not self._envelope.whole
        super().__init__(breeder, sample, weights)

    def _noise_models(self) -> NoiseModels:
        noisiness = self._envelope.noisiness(self._measured)
        return NoiseModels(self._measured / self._scale, self.breeder.settings.loss, self.weights, noisiness)

    def outcome(self, inner: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.where(np.isfinite(inner), self._envelope.value(inner * self._scale) / self._scale, np.nan)

    def has_shifted(self, old: Sample, new: Sample, leader: Judged) -> bool:
        return True

    def best_of(self, genomes: Array, is_thorough: bool) -> Judged:
        best = super().best_of(genomes, is_thorough)
        return min(best, self.converged(best), key=length_of)

    def _emphasised(self, emphasis: Array, inner: Array | None = None) -> Sample:
        fit = None if inner is None else np.nan_to_num(inner * self._scale, posinf=0.0, neginf=0.0)
        working, slopes = self._on_curve(whole, fit) if (whole := self._envelope.whole) else self._within(fit)
        sample = self._sample._replace(y=working / self._scale - self._origin)
        return weighted(sample, emphasis * self._roots * np.maximum(slopes, _FLATTEST * slopes.max()))

    def _within(self, fit: Array | None) -> tuple[Array, Array]:
        """A row on a bound has nothing more to ask of a fit that is beyond it."""
        y = self._measured
        if fit is None:
            return y, self._envelope.noisiness(y)
        is_met = (self._envelope.value(fit) == y) & (fit != y)
        return np.where(is_met, fit, y), 1.0 - is_met

    def _on_curve(self, whole: float, fit: Array | None) -> tuple[Array, Array]:
        shares = self._measured / whole
        if fit is None:
            # Halfway between the ends and the nearest shares that are not on them.
            margins = np.minimum(shares, 1 - shares)
            margin = margins[margins > 0].min(initial=0.5) / 2
            shares = np.clip(shares, margin, 1 - margin)
            return np.log(1 / shares - 1), shares * (1 - shares)
        fitted = self._envelope.value(fit) / whole
        slopes = np.maximum(fitted * (1 - fitted), np.maximum(np.abs(shares - fitted) / LONGEST_STEP, 1e-300))
        return fit - (shares - fitted) / slopes, slopes

"""Judging formulas for log-odds. The kernels fit the working response of Fisher scoring around the best fit so far."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import BernoulliNoise, logistic
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.features import weighted
from varimp_tui.symbolic.genomes import genomes_of, joined
from varimp_tui.symbolic.judge import Judged, length_of
from varimp_tui.symbolic.kernels.layout import Sample
from varimp_tui.symbolic.seeds import guesses
from varimp_tui.symbolic.working import LONGEST_STEP, WorkingJudge


class OddsJudge(WorkingJudge):
    has_plain_target = False

    def __init__(self, breeder: Breeder, sample: Sample, weights: Array | None = None) -> None:
        super().__init__(breeder, sample, weights)
        self._soft = self.models.losses[0].scaled(sample.y)
        share = np.average(self._soft, weights=weights)
        self._first = self._around(np.full(len(sample.y), np.log(share / (1 - share))))

    def _noise_models(self) -> BernoulliNoise:
        return BernoulliNoise(self._sample.y, self.weights)

    def first_views(self) -> list[Sample]:
        return [self._first]

    def view(self, judged: Judged) -> Sample:
        return self._around(judged.predicted)

    def has_shifted(self, old: Sample, new: Sample, leader: Judged) -> bool:
        return not np.allclose(old.y, new.y, atol=0.05)

    def best_of(self, genomes: Array, is_thorough: bool) -> Judged:
        return min(map(self.converged, self._ranked(genomes)[: 1 + 2 * is_thorough]), key=length_of)

    def finalists(self, genomes: Array) -> list[Judged]:
        """Around a good fit only rows near its boundary count, which misleads short formulas: add plain guesses."""
        breeder, view = self.breeder, self._first
        plain = breeder.refitted(genomes_of(guesses(view, breeder.settings.max_size, breeder.operators)), view)
        return super().finalists(joined(genomes, plain))

    def _around(self, log_odds: Array) -> Sample:
        """The slack makes the fit's error 1 a row, so that half the rows times its logarithm falls as the nats do."""
        chances = logistic(np.nan_to_num(log_odds))
        residuals = self._soft - chances
        curvatures = np.maximum(chances * (1 - chances), np.maximum(np.abs(residuals) / LONGEST_STEP, 1e-9))
        emphasis, steps = self._roots * np.sqrt(curvatures), residuals / curvatures
        slack = max(len(steps) - float(np.sum((emphasis * steps) ** 2)), 0.0)
        return weighted(self._sample._replace(y=np.nan_to_num(log_odds) + steps), emphasis, slack)

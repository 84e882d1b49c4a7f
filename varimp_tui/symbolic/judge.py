"""The one rule by which formulas are compared: the length of a description of the formula and of the target given it.

Each formula is judged under the noise that suits its own residual best, so a row that one of them sets aside still
counts for another that fits it. The kernels know only least squares, and get the winner's noise as row weights.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import BernoulliNoise, Loss, Noise, NoiseModels, cauchy_weights
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.features import rows_of, weighted
from varimp_tui.symbolic.genomes import constant_count, joined, values_of
from varimp_tui.symbolic.kernels.layout import Genome, Sample

# A far row keeps the pull of one that is this many deviations out, so that a formula gains by coming to fit it.
_FAR_PULL = 3.0
_REWEIGHTINGS = 3
# New weights are worth fitting the archive again if they move this much of the squared error between rows.
_SHIFTED_ERROR = 0.1
# Rows times formulas that are judged at a time, and what a formula costs, in rows, beside its own.
_MOST_WORK, _OVERHEAD = 16_000, 1_000


class Judged(NamedTuple):
    genome: Genome
    # Its own values, and what they predict.
    inner: Array
    predicted: Array
    noise: Noise

    @property
    def nats(self) -> float:
        return self.noise.nats + float(self.genome["cost"])


class Judge:
    """`weights` are the rows' own. A *view* is the sample as the kernels should see it, given a fit."""

    # Whether the kernels' target is the measured one, whose logarithm or square may be easier to fit.
    has_plain_target = True

    def __init__(self, breeder: Breeder, sample: Sample, weights: Array | None = None) -> None:
        self.breeder, self._sample, self.weights = breeder, sample, weights
        self._affordable = max(2, _MOST_WORK // (len(sample.y) + _OVERHEAD))
        self._roots = np.ones(len(sample.y)) if weights is None else np.sqrt(weights)
        # Noise is in proportion to the target as it was measured, not as the search has shifted it.
        units = breeder.features.target_units
        self._origin = units.shift / units.scale
        self.models = self._noise_models()

    def _noise_models(self) -> NoiseModels | BernoulliNoise:
        return NoiseModels(self._sample.y + self._origin, self.breeder.settings.loss, self.weights)

    def saved(self, view: Sample) -> Arrays:
        return {"weight": view.weight}

    def restored(self, state: Arrays) -> Sample:
        return weighted(self._sample, state.get("weight", self._roots))

    def view(self, judged: Judged) -> Sample:
        return self._emphasised(self._emphasis(judged.noise, judged.predicted), judged.inner)

    def emphasis(self, noise: Noise, predicted: Array) -> Array:
        """What multiplies each row's residual, for a fit outside the kernels."""
        return np.asarray(self._emphasis(noise, predicted) * self._roots)

    def plain_emphasis(self) -> Array:
        """The same, before there is a fit to go by."""
        return np.asarray(self.models.losses[0].slope(self.models.y) * self._roots)

    def has_shifted(self, old: Sample, new: Sample, leader: Judged) -> bool:
        """Whether the new view is worth fitting the archive again."""
        before, after = (((self.models.y - leader.predicted) * each.weight) ** 2 for each in (old, new))
        return bool(after.any() and np.abs(before / before.sum() - after / after.sum()).sum() > _SHIFTED_ERROR)

    def subset(self, view: Sample, count: int, random: np.random.Generator) -> Sample:
        return rows_of(view, random.permutation(len(view.y))[:count])

    def first_rows(self, view: Sample, count: int) -> Sample:
        return rows_of(view, np.arange(count))

    def finalists(self, genomes: Array) -> list[Judged]:
        """The candidates for the choice, from genomes that are fitted to the last view."""
        return [*map(self.judged, genomes)]

    def judged(self, genome: Genome) -> Judged:
        inner = self._inner(genome)
        predicted = self.outcome(inner)
        return Judged(genome, inner, predicted, self.models.estimate(predicted, constant_count(genome)))

    def converged(self, start: Judged) -> Judged:
        """Fitted under its own noise."""
        return self._settled(start, self.view(start))

    def outcome(self, inner: Array) -> Array:
        """What a genome's values predict."""
        return inner

    def first_views(self) -> list[Sample]:
        """Before there is a fit to go by: the rows under each kind of noise, and without the most extreme."""
        y, (first, *others) = self.models.y, self.models.losses
        emphases = [loss.slope(y) for loss in (first, *others[:1])]
        if self.models.most_far:
            typical = np.full(len(y), np.median(y))
            emphases.append(emphases[0] * np.minimum(3 * cauchy_weights(first.residuals(y, typical)), 1.0))
        distinct = [each for at, each in enumerate(emphases) if not at or np.ptp(np.log(each / emphases[0])) > 1]
        return [*map(self._emphasised, distinct)]

    def best_of(self, genomes: Array, is_thorough: bool) -> Judged:
        """The shortest description that any of the genomes gives once it has been fitted under its own noise."""
        ranked, affordable = self._ranked(genomes), self._affordable
        if len(self.models.losses) == 1 and not self.models.most_far:
            return ranked[0]
        found = [self._settled(each, self.view(each)) for each in ranked[: 1 + is_thorough]]
        # A fit under one kind of noise makes the other look worse than it is, and a fit hides a row that drags it.
        leader = min(found, key=length_of)
        for loss in self.models.losses[:2] if is_thorough and affordable > 4 else ():
            found.append(self._settled(leader, self._emphasised(self._slopes(loss, leader.predicted), leader.inner)))
            if self.models.most_far:
                found.append(self._settled(leader, self._emphasised(self._bulk_weights(leader, loss), leader.inner)))
        return min([*found, ranked[0]], key=length_of)

    def _ranked(self, genomes: Array) -> list[Judged]:
        return sorted(map(self.judged, genomes[np.argsort(genomes["loss"])[: self._affordable]]), key=length_of)

    def _inner(self, genome: Genome) -> Array:
        return values_of(genome, self._sample, self.breeder.bench) + self._origin

    def _emphasised(self, emphasis: Array, inner: Array | None = None) -> Sample:
        """`inner` is the values of the fit so far, if there is one."""
        return weighted(self._sample, emphasis * self._roots)

    def _emphasis(self, noise: Noise, predicted: Array) -> Array:
        """Under which least squares comes near to the likelihood of this noise."""
        loss, far, deviation, _ = noise
        weights = self._slopes(loss, predicted)
        misses = np.abs(self.models.y - predicted)[far] / loss.unit
        weights[far] = np.minimum(loss.slope(predicted[far]), _FAR_PULL * deviation / misses)
        # A row on which the fit is undefined has no say.
        return np.nan_to_num(weights)

    def _slopes(self, loss: Loss, predicted: Array) -> Array:
        """At the fit, since weights from noisy values would bias it; but near the value where the fit is poor."""
        sizes = np.abs(self.models.y)
        return loss.slope(np.fmin(np.fmax(np.abs(predicted), sizes / 1.5), sizes * 1.5))

    def _bulk_weights(self, start: Judged, loss: Loss) -> Array:
        genome, inner = joined(start.genome[None])[0], start.inner
        for _ in range(_REWEIGHTINGS):
            predicted = self.outcome(inner)
            residuals = loss.residuals(self.models.y, predicted)
            weights = loss.slope(np.maximum(np.abs(predicted), np.abs(self.models.y))) * cauchy_weights(residuals)
            self.breeder.fit(genome, self._emphasised(weights, inner))
            if not genome["error"] < np.inf:
                break
            inner = self._inner(genome)
        return weights

    def _settled(self, start: Judged, view: Sample, rounds: int = _REWEIGHTINGS) -> Judged:
        """Iteratively reweighted least squares, from this view on."""
        best = None
        for _ in range(rounds):
            genome = joined((best or start).genome[None])[0]
            self.breeder.fit(genome, view)
            if not genome["error"] < np.inf:
                break
            last, latest = best, self.judged(genome)
            best = min(last or latest, latest, key=length_of)
            if last and not latest.nats < last.nats - 0.5:
                break
            view = self.view(latest)
        return best or start


def length_of(judged: Judged) -> float:
    return judged.nats

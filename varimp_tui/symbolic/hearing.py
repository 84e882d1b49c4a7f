"""The rows that an evolution is given, and the judge that its reading calls for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import NoiseModels
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import Envelope, target_bounds
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.choice import Entry
from varimp_tui.symbolic.enveloped import EnvelopeJudge
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.judge import Judge
from varimp_tui.symbolic.kernels.layout import BLOCK, Sample
from varimp_tui.symbolic.odds import OddsJudge
from varimp_tui.symbolic.readings import Reading

# An evolution judges formulas on at most this many rows, and fewer if the table is very wide.
MOST_ROWS = 48 * BLOCK
_MOST_CELLS = 2_000_000


def folds_of(data: Dataset, settings: SymbolicSettings) -> Array:
    return data.derived(("folds", settings.folds, settings.seed), lambda: data.folds(settings.folds, settings.seed))


def shuffled_rows(data: Dataset, rows: Array, seed: int) -> Array:
    """As many of these rows as an evolution can afford, in random order."""
    most = int(np.clip(_MOST_CELLS // len(Features.of(data).leaves), 4 * BLOCK, MOST_ROWS))
    return np.random.default_rng(seed).choice(rows, min(most, len(rows)), replace=False)


def training_rows(data: Dataset, settings: SymbolicSettings, fold: int) -> Array:
    rows = np.flatnonzero(folds_of(data, settings) != fold)
    return shuffled_rows(data, rows if len(rows) else np.arange(data.rows), settings.seed)


def training_sample(data: Dataset, settings: SymbolicSettings, fold: int) -> tuple[Sample, Array | None]:
    key = ("symbolic sample", settings.folds, settings.seed, fold)
    return data.derived(key, lambda: sample_and_weights(data, training_rows(data, settings, fold)))


def sample_and_weights(data: Dataset, rows: Array) -> tuple[Sample, Array | None]:
    weights = data.response.take(rows).weights
    return Features.of(data).sample(rows), None if weights is None else weights / weights.mean()


class Hearing(NamedTuple):
    """Some rows of the table, to be judged under one reading."""

    data: Dataset
    breeder: Breeder
    reading: Reading
    rows: Array
    sample: Sample
    weights: Array | None

    @classmethod
    def of(cls, data: Dataset, settings: SymbolicSettings, reading: Reading, fold: int | None = None) -> Hearing:
        """Without this fold."""
        breeder = Breeder(data, settings, reading.envelope)
        if fold is None:
            rows = shuffled_rows(data, np.arange(data.rows), settings.seed)
            return cls(data, breeder, reading, rows, *sample_and_weights(data, rows))
        return cls(data, breeder, reading, training_rows(data, settings, fold), *training_sample(data, settings, fold))

    @property
    def units(self) -> Array | None:
        return None if (units := self.data.units()) is None else units[self.rows]

    def judge(self) -> Judge:
        """The one that the form is sought under."""
        return self._judge(None if self.reading.counts_rows_alike else self.weights)

    def weighted_judge(self) -> Judge:
        return self._judge(self.weights)

    def nats(self, entry: Entry, judge: Judge) -> float:
        """Of the target given the fit, in a code that all readings share. Rows on a bound count by their misses."""
        floor, cap, _ = target_bounds(self.data)
        if self.data.classes or not (self.breeder.envelope or Envelope(floor, cap)):
            return entry.noise.nats
        noisiness = Envelope(floor, cap).noisiness(self.data.y[self.rows])
        models = NoiseModels(judge.models.y, self.breeder.settings.loss, judge.weights, noisiness)
        return models.estimate(entry.predicted, entry.constants).nats

    def _judge(self, weights: Array | None) -> Judge:
        if self.breeder.envelope:
            return EnvelopeJudge(self.breeder, self.sample, weights, self.data.y[self.rows])
        return (OddsJudge if self.data.classes else Judge)(self.breeder, self.sample, weights)

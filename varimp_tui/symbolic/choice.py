"""Of formulas that have been judged on the same rows, the simplest that the rows cannot reject."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import Noise
from varimp_tui.expression.residuals import design_effect
from varimp_tui.symbolic.genomes import constant_count
from varimp_tui.symbolic.judge import Judge, Judged

# Occam's window (Madigan and Raftery): a formula is rejected at odds of 20 to 1.
OCCAM = math.log(20)
# About what the search pays for a node.
NODE_NATS = 2.0


class Entry(NamedTuple):
    predicted: Array
    noise: Noise
    # The nats that describe the formula.
    cost: float
    constants: int
    size: int = 0

    @classmethod
    def of(cls, judged: Judged) -> Entry:
        genome = judged.genome
        return cls(judged.predicted, judged.noise, float(genome["cost"]), constant_count(genome), int(genome["size"]))

    @property
    def nats(self) -> float:
        return self.noise.nats + self.cost


def simplest(entries: Sequence[Entry], judge: Judge, units: Array | None, window: float = OCCAM) -> int:
    """Its place. Rows count for less if they repeat each other or weigh unequally."""
    effect = 1.0
    while True:
        lengths = [each.noise.nats / effect + each.cost for each in entries]
        kept = [place for place, nats in enumerate(lengths) if nats <= min(lengths) + window]
        winner = min(kept, key=lambda place: (entries[place].constants, entries[place].size, lengths[place]))
        if not (found := effect_of(entries[winner], judge, units)) > 1.05 * effect:
            return winner
        effect = found


def effect_of(fit: Entry | Judged, judge: Judge, units: Array | None) -> float:
    residuals = fit.noise.loss.residuals(judge.models.y, fit.predicted) * ~fit.noise.far
    return design_effect(residuals, units, judge.weights)

"""Judging formulas that reach the target through a curve. The kernels fit a working response around the best so far."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.symbolic.features import rows_of
from varimp_tui.symbolic.judge import Judge, Judged, length_of
from varimp_tui.symbolic.kernels.layout import Sample

# In log-odds. The working response lies at most this far from the fit, so that a surprising row does not throw it off.
LONGEST_STEP = 4.0
# Steps of that length, enough to get from even odds to a clean cut.
_STEPS = 10


class WorkingJudge(Judge):
    def saved(self, view: Sample) -> Arrays:
        return {"weight": view.weight, "working": view.y, "slack": np.array(view.slack)}

    def restored(self, state: Arrays) -> Sample:
        if "working" not in state:
            return self.first_views()[0]
        return self._sample._replace(
            y=np.array(state["working"]), weight=np.array(state["weight"]), slack=float(state["slack"])
        )

    def subset(self, view: Sample, count: int, random: np.random.Generator) -> Sample:
        """Rows are drawn by their weight, so those where the curve is not flat are nearly all there."""
        if count >= len(view.y):
            return rows_of(view, random.permutation(len(view.y)))
        rates = np.maximum(view.weight**2, 1e-300)
        waits = random.exponential(size=len(rates)) / rates
        order = np.argsort(waits)
        rows = random.permutation(order[:count])
        return rows_of(view, rows, -np.expm1(-rates[rows] * waits[order[count]]))

    def first_rows(self, view: Sample, count: int) -> Sample:
        return self.subset(view, count, np.random.default_rng(0))

    def finalists(self, genomes: Array) -> list[Judged]:
        return [self.converged(self.judged(genome)) for genome in genomes]

    def converged(self, start: Judged) -> Judged:
        found = self._settled(start, self.view(start), _STEPS) if start.nats < np.inf else start
        return min(found, start, key=length_of)

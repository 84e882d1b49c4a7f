"""How long a search goes on: counted work, time, stagnation or an exact fit."""

import math
from collections.abc import Callable

import numpy as np

from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.evolution import CASCADE_WORK

_LONGEST_ROUND = 8
# A fall in the logarithm of the evolutions' mean error that counts as progress.
_PROGRESS = 0.01
# The share of an evolution's work that the merged population gets at the end, and the most cascades' worth.
_CLOSING_SHARE = 0.3
_LONGEST_CLOSING = 15


def default_cascades(data: Dataset, effort: float) -> int:
    """More rows can support longer formulas, and more inputs take longer to search."""
    rows = np.clip(data.rows / 500, 1, 10) ** 0.45
    inputs = np.clip(len(data.inputs) / 10, 1, 10) ** 0.3
    return math.ceil(6 * effort * rows * inputs)


def closing_work(cascades: int) -> float:
    return CASCADE_WORK * min(_CLOSING_SHARE * cascades, _LONGEST_CLOSING)


class Budget:
    """Hands out rounds, in each of which every evolution does the same cascades."""

    def __init__(self, data: Dataset, settings: SymbolicSettings, elapsed: Callable[[], float]) -> None:
        self._seconds, self._elapsed = settings.time, elapsed
        self._is_default = settings.time is None and settings.cascades is None
        self._limit = default_cascades(data, settings.effort) if self._is_default else settings.cascades or math.inf
        self._evolutions = evolution_count(settings)
        self._best, self._improved_at = math.inf, 0
        self._round_started, self._pace = 0.0, 0.0
        self.cascades = 0
        self.ended_by = ""

    def next_round(self) -> tuple[int, int] | None:
        """Rounds grow, so that a long search has few checkpoints. Only the last is ever cut short."""
        if self.ended_by:
            return None
        count = min(1 + self.cascades // 8, _LONGEST_ROUND)
        for reason, room in (("work", self._limit - self.cascades), ("time", self._affordable())):
            if room < count:
                count, self.ended_by = max(int(room), 0), reason
        self._round_started = self._elapsed() if self._seconds else 0.0
        return (self.cascades, self.cascades + count) if count else None

    def record(self, cascades: tuple[int, int], errors: list[float]) -> None:
        """Note a finished round, and each evolution's least error after it."""
        self.cascades = cascades[1]
        if self._seconds:
            pace = (self._elapsed() - self._round_started) / (cascades[1] - cascades[0])
            # The first round also pays for starting workers.
            self._pace = pace if self.cascades <= 2 else 0.5 * (self._pace + pace)
        level = float(np.mean(np.log(np.maximum(errors, 1e-30))))
        if level < self._best - _PROGRESS:
            self._best, self._improved_at = level, self.cascades
        if self._is_default and self.cascades - self._improved_at >= max(3, self._limit / 3):
            self.ended_by = self.ended_by or "stagnation"

    def share_done(self, part_of_round: float = 0.0) -> float:
        by_time = self._elapsed() / self._seconds if self._seconds else 0.0
        return min(max((self.cascades + part_of_round) / (self._limit + 1), by_time), 0.99)

    def _affordable(self) -> float:
        """Cascades that leave time to conclude. Until the pace is known, one."""
        if self._seconds is None or not self.cascades:
            return math.inf
        # The closing is one task; at worst two evolutions ran side by side for each that it replaces.
        per_task = self._pace / max(self._evolutions / 2, 1)
        reserve = per_task * (closing_work(self.cascades + 1) / CASCADE_WORK) * 0.7 + 0.8 * self._pace
        return (self._seconds - self._elapsed() - reserve) / max(self._pace, 1e-9)


def evolution_count(settings: SymbolicSettings) -> int:
    return settings.folds * math.ceil(settings.evolutions / settings.folds)

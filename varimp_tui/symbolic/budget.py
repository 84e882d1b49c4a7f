"""How long a search goes on: counted work, time, stagnation, or a residual that is noise."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.evolution import CASCADE_WORK
from varimp_tui.symbolic.guide import Guide
from varimp_tui.symbolic.hearing import MOST_ROWS
from varimp_tui.symbolic.readings import Reading, States, readings_of

_LONGEST_ROUND = 8
# The nats a row that count as progress: 1% of the squared error.
_PROGRESS = 0.005
# So many cascades without progress end a search of the default effort.
_PATIENCE = 3
# After this share of it, a noisy table's search ends once it will not come nearer to the drivers' model.
_FIRST_LOOK = 0.2
# The budget is multiplied by this when it ends close to a law that has not been found.
_OVERTIME = 3
# The share of an evolution's work that the merged population gets at the end, and the most cascades' worth.
_CLOSING_SHARE = 0.3
_LONGEST_CLOSING = 15
# A round of the thesis's search scores at most so many rows times trees.
_THESIS_ROUND = 1e8


def default_cascades(data: Dataset, settings: SymbolicSettings) -> int:
    """More rows can support longer formulas, and more inputs take longer to search."""
    rows = np.clip(data.rows / 500, 1, 10) ** 0.45
    inputs = np.clip(len(data.inputs) / 10, 1, 10) ** 0.3
    effort = settings.effort * (1 if settings.algorithm == "fast" else _thesis_effort(data))
    return math.ceil(5 * effort * rows * inputs)


def cascade_seconds(data: Dataset, settings: SymbolicSettings) -> float:
    """Roughly, for one evolution on one core."""
    if settings.algorithm == "fast":
        return 1.5e-9 * CASCADE_WORK
    return 1e-8 * min(data.rows, MOST_ROWS) * settings.population * settings.generations


def _thesis_effort(data: Dataset) -> float:
    """It fits no constants, so it needs more cascades, and most for the long formulas that many rows support."""
    return 5 * float(np.clip(data.rows / 1000, 1, 5)) ** 0.5


class Budget:
    """Hands out rounds, in each of which every evolution does the same cascades."""

    def __init__(self, data: Dataset, settings: SymbolicSettings, elapsed: Callable[[], float]) -> None:
        self._is_fast = settings.algorithm == "fast"
        endings = len(readings_of(data, settings))
        self._stopwatch = (
            _Stopwatch(settings.time, data.rows, endings, self.closing, elapsed) if settings.time else None
        )
        scored = min(data.rows, MOST_ROWS) * settings.population * settings.generations
        self._longest = _LONGEST_ROUND if self._is_fast else int(np.clip(_THESIS_ROUND // scored, 1, _LONGEST_ROUND))
        default = default_cascades(data, settings)
        self._is_default = settings.time is None and settings.cascades is None
        self._limit = default if self._is_default else settings.cascades or math.inf
        self._first_limit = self._limit
        self._best: dict[Reading, float] = {}
        self._improved_at, self._patience = 0, _PATIENCE * max(settings.effort, 1)
        self.cascades = 0
        self.ended_by = ""

    def closing(self, cascades: int) -> float:
        """The work that the merged evolutions get after so many cascades."""
        return CASCADE_WORK * min(_CLOSING_SHARE * cascades, _LONGEST_CLOSING) * self._is_fast

    def next_round(self) -> tuple[int, int] | None:
        """Rounds grow, so that a long search has few checkpoints. Only the last is ever cut short."""
        if self.ended_by:
            return None
        count = min(1 + self.cascades // 8, self._longest)
        affordable = self._stopwatch.start_round(self.cascades) if self._stopwatch else math.inf
        for reason, room in (("work", self._limit - self.cascades), ("time", affordable)):
            if room < count:
                count, self.ended_by = max(int(room), 0), reason
        return (self.cascades, self.cascades + count) if count else None

    def finish_task(self, cascades: tuple[int, int], share_of_round: float) -> float:
        """Returns the share of the whole search that is done."""
        by_work = (cascades[0] + share_of_round * (cascades[1] - cascades[0])) / (self._limit + 1)
        return min(max(by_work, self._stopwatch.finish_task() if self._stopwatch else 0.0), 0.99)

    def finish_round(
        self, cascades: tuple[int, int], readings: States, leading: list[Reading], guide: Callable[[], Guide | None]
    ) -> None:
        """Progress under any reading counts, but only those that are `leading` can have come down to the noise."""
        self.cascades, pace = cascades[1], 0.0
        if not self._is_fast:
            return
        for reading, states in readings.items():
            level = float(np.mean([state["nats"] for state in states]))
            pace = max(pace, self._best.get(reading, math.inf) - level)
            if level < self._best.get(reading, math.inf) - _PROGRESS:
                self._best[reading], self._improved_at = level, self.cascades
        if not self._is_default:
            return
        states = [state for reading in leading for state in readings[reading]]
        forms = [str(state["form"]) for state in states if state["form"]]
        # Close to a law, a plateau often ends in a leap. In noise it does not.
        is_near = any(state["is_near"] for own in readings.values() for state in own)
        if self.cascades >= 2 and max(map(forms.count, forms), default=0) > max(1, len(states) / 2):
            self.ended_by = "noise"
        elif self.cascades - self._improved_at >= max(self._patience, is_near * self._limit / 3):
            self.ended_by = self.ended_by or "stagnation"
        elif self.cascades >= max(2, round(self._limit * _FIRST_LOOK)) and (model := guide()):
            # Each cascade gains about half of what the last did, so all that follow gain about as much as it.
            if pace < max(model.gap(states), _PROGRESS):
                self.ended_by = self.ended_by or "stagnation"
        elif self.cascades == self._first_limit and not forms and is_near:
            self._limit, self.ended_by = _OVERTIME * self._first_limit, ""


class _Stopwatch:
    """Learns how long a cascade takes, for one task and for a whole round, however many workers there are."""

    def __init__(
        self, seconds: float, rows: int, endings: int, closing: Callable[[int], float], elapsed: Callable[[], float]
    ) -> None:
        self._seconds, self._endings, self._closing, self._elapsed = seconds, endings, closing, elapsed
        # In cascades: the last fit, which takes a limited number of rows, and scoring, which takes all.
        self._concluding = 2 + min(rows, 50_000) / 6_000 + rows / 80_000
        self._started, self._first_done, self._cascades = 0.0, math.inf, 0
        self._paces: deque[tuple[float, float]] = deque(maxlen=3)

    def finish_task(self) -> float:
        """Returns the share of the time that is gone."""
        now = self._elapsed()
        self._first_done = min(self._first_done, now)
        return now / self._seconds

    def start_round(self, cascades: int) -> float:
        """How many more cascades would leave time to conclude."""
        now = self._elapsed()
        if cascades:
            # The first cascade also pays for the guesses, and for starting workers.
            share = (0.7 if cascades == 1 else 1.0) / (cascades - self._cascades)
            self._paces.append((share * (self._first_done - self._started), share * (now - self._started)))
        self._started, self._first_done, self._cascades = now, math.inf, cascades
        if not self._paces:
            return math.inf
        task, whole = np.median(self._paces, axis=0)
        reserve = (
            self._endings * task * (1.2 * self._closing(cascades + 2) / CASCADE_WORK + self._concluding) + 0.4 * whole
        )
        return (0.98 * self._seconds - now - reserve) / max(1.05 * whole, 1e-9)


def evolution_count(settings: SymbolicSettings) -> int:
    return settings.folds * math.ceil(settings.evolutions / settings.folds)

"""What `optimize`, `check`, `why` and `compare` answer, and what the profiler shows."""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic import Field

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.base import Number, Record, Said, sometimes
from varimp_tui.core.results.effects import Place
from varimp_tui.core.results.verdict import Slope


class Optimum(Record):
    # `maximize yield`, and the value of that formula.
    goal: str
    value: Number
    conditions: list[str]
    # Those that no settings could meet. `at` then comes nearest.
    unmet: list[str]
    # Every input. Those that are not in `leeway` have no part in the goal, and hold the values of a similar row.
    at: dict[str, Place]
    # Of the target or, for classes, the probability of `label`. With a 90% interval for one new row.
    prediction: Number
    lower: Number
    upper: Number
    label: str | None = sometimes()
    # For each setting: the least and the greatest value, or the levels, that cost the goal no more than `tolerance`.
    leeway: dict[str, list[Place]]
    tolerance: Number
    # The settings that lie at the end of what was tried, and those that were not free to move.
    at_edge: list[str]
    held: list[str]
    # The settings whose `leeway` lists levels.
    categories: list[str]
    # Those that move in steps of one, because the table has only whole numbers of them.
    whole: list[str] = Field(default_factory=list, exclude=True)
    warnings: list[Said] = Field(default_factory=list)


class Promise(Record):
    """What a run expects of new rows."""

    rmse: Number
    r2: Number
    coverage: Number
    accuracy: Number | None = sometimes()


class Shift(Record):
    """An input's median or commonest level, in the run's rows and in the new ones."""

    before: Place
    now: Place


class Check(Record):
    """For classes, `rmse`, `r2` and `bias` are of probabilities, and there is no `coverage`."""

    summary: str
    holds: bool
    rows: int
    rmse: Number
    r2: Number
    # The mean of the target less its prediction.
    bias: Number
    coverage: Number
    accuracy: Number | None = sometimes()
    promised: Promise
    shifted: list[str]
    shifts: dict[str, Shift]
    # How many rows are unlike the run's.
    outside: int
    warnings: list[Said] = Field(default_factory=list)


class Course(NamedTuple):
    """The errors on the new rows of a log, in order of time."""

    name: str
    times: Array
    counts_days: bool
    errors: Array
    # The ends of each row's interval, less its prediction.
    band: Array | None


class Why(Record):
    input: str
    # As the verdict's, or `unused` for a column that is no input.
    role: str
    reason: Said
    # With the drivers held: the mean change for one unit more or, of a category, the largest of `levels`.
    slope: Slope | None = None
    # Of a category: the change from the level `against` to each other one.
    against: str | None = sometimes()
    levels: dict[str, Slope] | None = sometimes()
    # The derived drivers that are made of it.
    through: list[str] | None = sometimes()
    # Of classes: the one whose probability changes.
    label: str | None = sometimes()
    is_designed: bool = Field(False, exclude=True)
    is_date: bool = Field(False, exclude=True)
    warnings: list[Said] = Field(default_factory=list)


class Standing(Record):
    """An input in one of two runs."""

    role: str | None
    direction: str | None
    size: Number | None


class Comparison(Record):
    """Each pair has the first run's value and then the second's. Only `scores` has pairs that are equal."""

    runs: list[str]
    settings: dict[str, list[Any]]
    # The inputs that are a driver in only one run, or act in another direction.
    drivers: dict[str, list[Standing]]
    scores: dict[str, list[Number | None]]


class Trace(NamedTuple):
    """The prediction along one setting, with the others as they are."""

    name: str
    value: Place
    ends: tuple[Place, Place]
    # At even steps between the ends, or at each level.
    predictions: list[float]
    is_outside: list[bool]
    # From 0 to 1.
    place: float
    is_held: bool


class Profile(NamedTuple):
    """For classes, the figures are the probability of `label`."""

    label: str | None
    prediction: float
    interval: tuple[float, float]
    is_outside: bool
    traces: list[Trace]
    # What all curves are drawn between.
    scale: tuple[float, float]

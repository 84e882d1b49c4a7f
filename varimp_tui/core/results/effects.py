"""How the drivers act, alone and in pairs, and how far off a prediction may be."""

from __future__ import annotations

from typing import NamedTuple

from pydantic import Field

from varimp_tui.core.results.base import Number, Record, sometimes

# The coverage of a curve's band, and of the prediction intervals that a report describes.
LEVEL = 0.9
# A number, a level's label, or a date in ISO form.
Place = float | str


class CurvePoint(Record):
    at: Place
    # The prediction less its mean, with its band.
    value: Number
    low: Number
    high: Number


class Leg(Record):
    """A stretch over which the curve clearly rises or falls; of a category, from its lowest level to its highest."""

    start: Place
    end: Place
    # With its band.
    change: Number
    low: Number
    high: Number


class OddsRatio(Record):
    """Over the stretch that gives an effect's size: from the input's lower value to its higher one, or from the level
    with the least chance to that with the greatest. With its band.
    """

    value: Number
    low: Number
    high: Number


class Effect(Record):
    """A driver's accumulated local effect, in the target's units or in the probability of `label`."""

    # rises, falls, peak, valley, mixed or levels.
    direction: str
    # The highest less the lowest of the curve between the input's 5th and 95th percentiles, with its band.
    size: Number
    size_low: Number
    size_high: Number
    # Between those percentiles or, if the curve is flat there, beyond them. Empty if it is flat for all that rows tell.
    legs: list[Leg]
    curve: list[CurvePoint]
    # What `at` holds: number, date, or level.
    axis: str = "number"
    # Evenly spaced quantiles of the input, in the units of `at`; a date is in days since 1970.
    rug: list[float] = Field(default_factory=list)
    # The mean of the target, or the share of `label`, that the curve is centred on.
    mean: Number
    label: str | None = sometimes()
    # In a log: the steps before it first acts and, if it then acts slowly, the time constant of that.
    delay: int | None = None
    settling: Number | None = sometimes()
    # Of two classes, with the other drivers held.
    odds_ratio: OddsRatio | None = sometimes()
    # Whether the chance that any leg goes the other way is under one in a thousand.
    direction_holds: bool | None = sometimes()
    # A driver that it seldom changes without. The rows then say little of either curve alone.
    tied_to: str | None = sometimes()
    # What else of the input acts: whether it is `missing`, and a date's `season`, `weekday` and `hour`.
    aspects: dict[str, Effect] | None = sometimes()
    # Of more than two classes: each one's effect. The keys above are then of the class that moves most.
    by_class: dict[str, Effect] | None = sometimes()

    @property
    def span(self) -> float:
        """Its size, or the longest leg if that lies beyond the percentiles."""
        return max([self.size, *(abs(leg.change) for leg in self.legs)])

    @property
    def reach(self) -> float:
        """Its span, or that of an aspect that moves the target more."""
        return max([self.span, *(aspect.span for aspect in (self.aspects or {}).values())])


class Slice(Record):
    """The mean prediction along a pair's first input, with the second held at `given`."""

    given: Place
    at: list[Place]
    values: list[Number]


class Interaction(Record):
    inputs: list[str]
    # The R² that is lost if the two may only add up.
    strength: Number
    # A ratio or product that accounts for the pair, and the value of --column that adds it to the table.
    formula: str | None = None
    column: str | None = None
    label: str | None = sometimes()
    # As `Effect.axis`, of the first input.
    axis: str = "number"
    slices: list[Slice] = Field(default_factory=list)


class IntervalWidths(Record):
    """Of a model's prediction intervals at `level`, over the training rows."""

    level: float = LEVEL
    # The median, and the 10th and 90th percentiles.
    width: Number
    narrow: Number
    wide: Number


class ExplainedCell(NamedTuple):
    name: str
    # Empty for a gap.
    text: str
    # Of a number.
    value: float | None
    contribution: float


class ExplainedRow(NamedTuple):
    """A training row. For classes, the figures are the probability of `label`."""

    # `line 12`.
    place: str
    observed: float | str
    label: str | None
    baseline: float
    prediction: float
    interval: tuple[float, float] | None
    cells: list[ExplainedCell]

"""What the verdict reports."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number, Record, sometimes

ROLES = ("driver", "adjusted", "stand-in", "undecided", "noise")
OUTCOMES = ("drivers", "diffuse", "nothing", "too-few-rows")
# The drivers suffice unless all inputs together add this much R².
SHORTFALL = 0.03


class Slope(Record):
    """The change in the target, or in the probability of its positive class, for one unit more. With a 90% band."""

    value: Number
    low: Number
    high: Number


class Judgement(Record):
    """The verdict on one input."""

    role: str
    # Corrected for the number of inputs, and never 0.
    p: Number
    # Of a driver: the held-out R² that it adds to the others. Otherwise 0.
    effect: Number
    # Of a driver, or an input that is adjusted for: its part of `Conclusion.drivers_r2`.
    share: Number | None = sometimes()
    reason: str
    # Of a stand-in: the driver that it is most closely tied to.
    follows: str | None = None
    # Inputs that the table cannot tell apart from this one.
    interchangeable: list[str] = Field(default_factory=list)
    # The share of the folds whose training rows make it a driver, or an input that is interchangeable with it.
    stability: Number | None = sometimes()
    # Of an input that is no driver: the upper 95% confidence limit of the R² that it would add to them.
    bound: Number | None = sometimes()
    # Under --adjust-for, of a number that is no driver: its effect with the model's inputs held.
    slope: Slope | None = sometimes()
    # Of a driver with gaps: only or also, if whether it is missing matters.
    absence: str | None = sometimes()
    # Of a driver of more than two classes: those that it tells from the rest, with its effect on each.
    separates: dict[str, Number] | None = sometimes()

    @property
    def may_drive(self) -> bool:
        """Whether a formula of the drivers may use it."""
        return self.role in ("driver", "adjusted") or bool(self.interchangeable)


def in_formula(verdict: dict[str, Judgement], used: Collection[str]) -> dict[str, Judgement]:
    """The verdict beside a formula that uses these inputs, none of which is then called noise."""
    return {
        name: one.model_copy(
            update={"role": "undecided", "reason": f"{one.reason} The formula uses it, so it is not ruled out."}
        )
        if one.role == "noise" and name in used
        else one
        for name, one in verdict.items()
    }


class DriverFigures(NamedTuple):
    """The column of figures in the answer's table of drivers."""

    title: str
    by_name: dict[str, float]
    meaning: str


class Subset(Record):
    """The best set of inputs found of its size."""

    inputs: list[str]
    # Held-out error of a refit on so many inputs, which each fold chooses for itself.
    rmse: Number
    # What weighs most in that refit: "forest", "terms" (a sum of curves, steps and products) or "ridge".
    model: str = "forest"


class Conclusion(Record):
    """The verdict on the table as a whole."""

    # One or two plain sentences.
    summary: str
    # How many of the drivers are enough; None unless the outcome is `drivers`.
    recommended: int | None = None
    # Held-out error of the drivers' model, stacked with a forest and ridge on all inputs.
    rmse: Number
    r2: Number
    # Held-out R² of the model of the drivers, which `predict` uses.
    drivers_r2: Number | None = None
    # All of that model's scores, such as those for classes.
    by_drivers: Accuracy | None = sometimes()
    # How many rows the verdict rests on: a sample, when the table is large.
    rows: int = 0
    # Whether tests and effects are of the target's logarithm, which the inputs explain more simply.
    logarithmic: bool = False
    # Whether what is left of the target wanders from row to row, so that any wandering input can seem to follow it.
    wanders: bool | None = sometimes()
    # All inputs that say something about the target, needed or not.
    relevant: list[str] | None = sometimes()

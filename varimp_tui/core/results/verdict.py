"""What the verdict reports."""

from pydantic import Field

from varimp_tui.core.results.base import Number, Record, sometimes

ROLES = ("driver", "stand-in", "undecided", "noise")
OUTCOMES = ("drivers", "diffuse", "nothing", "too-few-rows")


class Judgement(Record):
    """The verdict on one input."""

    role: str
    # Corrected for the number of inputs, and never 0.
    p: Number
    # Held-out R² that the input adds to the (other) drivers.
    effect: Number
    reason: str
    # Of a stand-in: the driver that it is most closely tied to.
    follows: str | None = None
    # Inputs that the table cannot tell apart from this one.
    interchangeable: list[str] = Field(default_factory=list)
    # Of a driver with gaps: only or also, if whether it is missing matters.
    absence: str | None = sometimes()
    # Of a driver of more than two classes: those that it tells from the rest, with its effect on each.
    separates: dict[str, Number] | None = sometimes()


class Subset(Record):
    """The best set of inputs found of its size."""

    inputs: list[str]
    # Held-out error of `model`, refitted on these inputs alone.
    rmse: Number
    # Whichever predicts best of "forest", "terms" (a sum of curves, steps and products), "linear" and "ridge".
    model: str = "forest"


class Conclusion(Record):
    """The verdict on the table as a whole."""

    # One or two plain sentences.
    summary: str
    # The size of subset that is enough.
    recommended: int | None = None
    # Held-out error of the best model found.
    rmse: Number
    r2: Number
    # Held-out R² of a refit on the drivers alone.
    drivers_r2: Number | None = None
    # How many rows the verdict rests on: a sample, when the table is large.
    rows: int = 0
    # Whether tests and effects are of the target's logarithm, which the inputs explain more simply.
    logarithmic: bool = False

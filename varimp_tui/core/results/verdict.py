"""What the verdict reports."""

from pydantic import Field

from varimp_tui.core.results.base import Number, Record

ROLES = ("driver", "stand-in", "undecided", "noise")
OUTCOMES = ("drivers", "diffuse", "nothing", "too-few-rows")


class Judgement(Record):
    """The verdict on one input."""

    role: str
    # Corrected for the number of inputs, and never 0.
    p: Number
    # Held-out R² lost without the input, given the drivers.
    effect: Number
    reason: str
    follows: str | None = None
    interchangeable: list[str] = Field(default_factory=list)


class Subset(Record):
    """The best set of inputs found of its size."""

    inputs: list[str]
    rmse: Number


class Conclusion(Record):
    """The verdict on the table as a whole."""

    # One or two plain sentences.
    summary: str
    # The size of subset that is enough.
    recommended: int | None = None
    # Held-out error of the best model on all inputs.
    rmse: Number
    r2: Number

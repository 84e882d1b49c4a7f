"""What all parts of a report share."""

import json
import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

# JSON has no NaN: a number that is not finite is written as null, and null is read back as NaN.
Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]


class Record(BaseModel):
    """Unknown keys are kept, so that a folder from a later release still opens."""

    model_config = ConfigDict(extra="allow", ser_json_inf_nan="null", defer_build=True)

    def to_json(self) -> dict[str, Any]:
        """Plain values, with no NaN."""
        return json.loads(self.model_dump_json())


def sometimes() -> Any:
    """The default of a field that only some runs have. The others' JSON leaves it out."""
    return Field(None, exclude_if=lambda value: value is None)


class CalibrationBin(Record):
    """Rows that were given about the same probability, and how often they were of that class."""

    predicted: Number
    observed: Number
    rows: int


class Accuracy(Record):
    """A model's error on rows that it did not train on. For classes, `rmse` and `r2` are of the probabilities."""

    rmse: Number
    r2: Number
    # The mean over classes, each against the rest.
    auc: Number | None = sometimes()
    # The share of rows that the likeliest class gets right, and that the commonest class would.
    accuracy: Number | None = sometimes()
    majority: Number | None = sometimes()
    log_loss: Number | None = sometimes()
    # Rows by their class, and then by the class predicted for them, in the order of `data.classes`.
    confusion: list[list[Number]] | None = sometimes()
    calibration: list[CalibrationBin] | None = sometimes()

    def figures(self) -> dict[str, Any]:
        """Its fields, without those that a report adds to them."""
        return {name: getattr(self, name) for name in Accuracy.model_fields}

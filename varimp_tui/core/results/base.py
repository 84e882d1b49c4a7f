"""What all parts of a report share."""

import json
import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

# JSON has no NaN: a number that is not finite is written as null, and null is read back as NaN.
Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]


class Record(BaseModel):
    """Unknown keys are kept, so that a folder from a later release still opens."""

    model_config = ConfigDict(extra="allow", ser_json_inf_nan="null", defer_build=True)

    def to_json(self) -> dict[str, Any]:
        """Plain values, with no NaN."""
        return json.loads(self.model_dump_json())


class Accuracy(Record):
    """A model's error on rows that it did not train on."""

    rmse: Number
    r2: Number

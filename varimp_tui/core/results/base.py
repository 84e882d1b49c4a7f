"""What all parts of a report share."""

import json
import math
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WrapValidator, computed_field, model_validator

from varimp_tui.core.messages import Message, from_stored, to_stored

# JSON has no NaN: a number that is not finite is written as null, and null is read back as NaN.
Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
# Text that may be a `Message`, and then stays one.
Said = Annotated[str, WrapValidator(lambda value, check: value if isinstance(value, Message) else check(value))]
_SAYING = ("notes", "warnings", "warning", "error")


class Record(BaseModel):
    """Unknown keys are kept, so that a folder from a later release still opens."""

    model_config = ConfigDict(extra="allow", ser_json_inf_nan="null", defer_build=True)

    def to_json(self) -> dict[str, Any]:
        """Plain values, with no NaN."""
        return json.loads(self.model_dump_json(exclude_computed_fields=True))


class Telling(Record):
    """Its notes, warnings or error are stored as text, with their parts beside them under `messages`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def messages(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for said in filter(None, map(self.__dict__.get, _SAYING)):
            texts = said.values() if isinstance(said, dict) else said if isinstance(said, list) else [said]
            found |= {text: to_stored(text) for text in texts if isinstance(text, Message)}
        return found

    @model_validator(mode="after")
    def _with_parts(self) -> Self:
        def restored(said: Any) -> Any:
            if isinstance(said, dict):
                return {key: restored(text) for key, text in said.items()}
            if isinstance(said, list):
                return [*map(restored, said)]
            return from_stored(stored[said]) if said in stored else said

        if stored := (self.__pydantic_extra__ or {}).pop("messages", {}):
            self.__dict__.update({name: restored(self.__dict__[name]) for name in _SAYING if name in self.__dict__})
        return self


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

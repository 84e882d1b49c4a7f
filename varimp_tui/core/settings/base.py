"""What all groups of settings share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class SettingGroup(BaseModel):
    """Each field is a setting: `leaf_size` is `--leaf-size`, `VARIMP_LEAF_SIZE` and a key in TOML.

    Its `description` is the one line of help. A default of None means "chosen from the data" or "off", and the
    help says which. Values may arrive as text, since flags and forms give nothing else.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _as_items(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


def split_commas(value: Any) -> Any:
    items = _as_items(value)
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return tuple(dict.fromkeys(word.strip() for item in items for word in item.split(",") if word.strip()))


# A repeatable flag whose items are taken whole, since a column's name may hold a comma.
Items = Annotated[tuple[str, ...], BeforeValidator(_as_items)]
# A repeatable flag whose items are also split at commas.
Words = Annotated[tuple[str, ...], BeforeValidator(split_commas)]


class SamplingSettings(SettingGroup):
    """Sampling"""

    seed: int = Field(1, ge=0, lt=2**63, description="The same seed gives the same result.")
    folds: int = Field(4, ge=2, le=20, description="Parts the rows are cut into; each is left out in turn.")

"""Settings of the symbolic search."""

from pydantic import Field

from varimp_tui.core.settings.base import Items, Words
from varimp_tui.core.settings.common import SamplingSettings


class SymbolicSettings(SamplingSettings):
    """Symbolic regression"""

    evolutions: int = Field(4, ge=1, le=1000, description="Independent searches, rounded up to cover the folds.")
    operators: Words = Field((), description="The operators that formulas may use.")
    max_size: int = Field(50, ge=3, le=200, description="The most nodes in a formula as printed.")
    time: float | None = Field(None, gt=0, description="Seconds for the whole search, in place of counted work.")
    cascades: int | None = Field(None, ge=1, description="Counted work: cascades in each evolution.")
    require: Items = Field((), description="Inputs that every formula must use.")


PRESETS: dict[str, dict[str, object]] = {}

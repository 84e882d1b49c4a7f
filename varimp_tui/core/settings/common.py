"""Settings that every method reads."""

from pydantic import Field

from varimp_tui.core.settings.base import SettingGroup


class SamplingSettings(SettingGroup):
    """Sampling"""

    seed: int = Field(1, ge=0, lt=2**63, description="The same seed gives the same result.")
    folds: int = Field(4, ge=2, le=20, description="Parts the rows are cut into; each is left out in turn.")

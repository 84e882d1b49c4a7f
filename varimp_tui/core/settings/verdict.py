"""Settings of the verdict."""

from pydantic import Field

from varimp_tui.core.settings.base import SamplingSettings


class VerdictSettings(SamplingSettings):
    """Verdict"""

    alpha: float = Field(0.01, gt=0, le=0.5, description="Accepted chance of naming any false driver.")
    effects: bool = Field(True, description="Also find how each driver acts, alone and in pairs.")

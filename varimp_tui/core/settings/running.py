"""Settings for what to run, and where."""

from typing import Literal

from pydantic import Field, field_validator

from varimp_tui.core.errors import did_you_mean
from varimp_tui.core.settings.base import SettingGroup, Words

BASELINES = ("linear", "lasso", "elastic-net", "pca", "pls", "network", "forward", "backward")
METHODS = ("forest", "symbolic", "verdict", *BASELINES)


class MethodSettings(SettingGroup):
    """Methods"""

    methods: Words = Field(METHODS[:3], description=f"A comma list of {', '.join(METHODS)}; or all.")
    preset: Literal["quick", "standard", "thorough", "thesis"] = Field(
        "standard", description="How much work to do; any setting given beside it wins."
    )

    @field_validator("methods")
    @classmethod
    def _known(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        for method in methods:
            if method not in (*METHODS, "all"):
                hint = did_you_mean(method, METHODS) or f" Choose from {', '.join(METHODS)} or all."
                raise ValueError(f'there is no method "{method}".{hint}')
        if not methods:
            raise ValueError("name at least one method")
        return tuple(method for method in METHODS if method in methods or "all" in methods)


class RunningSettings(SettingGroup):
    """Running"""

    workers: int | None = Field(
        None, ge=1, le=1024, description="Workers; by default one for each CPU granted, as memory allows."
    )
    cluster: str | None = Field(None, description="Run the tasks on the Dask scheduler at this address.")
    name: str | None = Field(None, max_length=60, description="A name for the run, to list it and open it by.")

    @field_validator("name")
    @classmethod
    def _can_name_a_run(cls, name: str | None) -> str | None:
        if name and (name.strip() == "last" or not name.isprintable()):
            raise ValueError('give a name on one line, other than "last"')
        return (name or "").strip() or None


# The settings that say only where the work is done.
PLACEMENT = ("workers", "cluster")

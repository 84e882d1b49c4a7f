"""Settings for reading a table and preparing it."""

from typing import Literal

from pydantic import Field

from varimp_tui.core.settings.base import Items, SettingGroup


class ReadingSettings(SettingGroup):
    """Reading"""

    na: Items = Field((), description="Text that stands for a missing value.")
    kind: Items = Field((), description="COLUMN=number, category or ordinal, overriding the guess.")


class PreparingSettings(SettingGroup):
    """Data"""

    target: str | None = Field(None, description="The column to explain.")
    inputs: Items = Field((), description="Use only these columns: a name, a comma list or a glob.")
    exclude: Items = Field((), description="Leave out these columns: a name, a comma list or a glob.")
    max_column_missing: str | None = Field(None, description="Drop columns with more missing: 50, or 25%.")
    max_row_missing: str | None = Field(None, description="Then drop rows with more missing: 30, or 25%.")
    impute: Literal["mean", "median", "group-mean", "proximity", "drop"] = Field(
        "mean", description="How to fill missing cells."
    )
    impute_by: str | None = Field(None, description="The column whose groups give the means for group-mean.")
    holdout: float = Field(0.0, ge=0, le=0.9, description="Share of rows kept out of everything, to score on.")
    group_by: str | None = Field(None, description="Keep rows with the same value here together in splits.")
    ordered: bool = Field(False, description="Rows follow in time: keep neighbours together in splits.")

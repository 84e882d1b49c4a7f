"""What fitting a formula's named constants gives."""

from typing import Literal

from pydantic import Field

from varimp_tui.core.results.base import Number, Record, Said, sometimes


class FittedConstant(Record):
    """With its standard error and its interval, which are NaN if the rows do not fix it."""

    value: Number
    error: Number
    low: Number
    high: Number


class GroupFit(Record):
    fitted: str
    rows: int
    rss: Number
    converged: bool


class FitReport(Record):
    """With groups, the scores are those of each group's own constants. `constants` and `fitted` are for all rows."""

    formula: str
    # The formula with numbers for its constants.
    fitted: str
    target: str
    # Of a target of classes: the one that the formula speaks of, and how.
    positive: str | None = sometimes()
    gives: Literal["value", "log-odds", "probability"] = "value"
    loss: str
    rows: int
    # The rows that lack a value, or where the formula has none; and the lines of those that had no say in the fit.
    left_out: int = 0
    far_lines: list[int] = Field(default_factory=list)
    converged: bool
    rss: Number
    rmse: Number
    r2: Number
    # The share that the intervals cover.
    interval: float
    constants: dict[str, FittedConstant]
    by: str | None = sometimes()
    groups: dict[str, dict[str, FittedConstant]] | None = sometimes()
    group_fits: dict[str, GroupFit] | None = sometimes()
    pooled_rss: Number | None = sometimes()
    # For each constant, the p-value of all groups having one value of it; and those for which that is under 0.05.
    p: dict[str, Number] | None = sometimes()
    differ: list[str] | None = sometimes()
    notes: list[Said] = Field(default_factory=list)
    warnings: list[Said] = Field(default_factory=list)

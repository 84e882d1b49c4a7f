"""What the forest reports."""

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number


class ForestReport(Accuracy):
    """`rmse` and `r2` are out of bag."""

    trees: int = 0
    candidates: int = 0
    # Out-of-bag RMSE against the number of trees.
    curve: list[tuple[int, Number]] = Field(default_factory=list)
    # Whether more trees would be unlikely to change the ranking.
    settled: bool | None = None

"""What the forest reports."""

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number, Record


class GroupScore(Record):
    """The rise in out-of-bag error when these inputs are shuffled together, in the units of `forest.shuffle`."""

    inputs: list[str]
    score: Number


class ForestReport(Accuracy):
    """`rmse` and `r2` are out of bag, and the mean over repeats; NaN if every bag holds every row.

    So are the figures for classes, except `confusion` and `calibration`, which are of the first repeat.
    """

    # In each repeat.
    trees: int = 0
    repeats: int = 1
    candidates: int = 0
    # How many inputs, from the top of `forest.shuffle`, `forest.conditional` measured. The rest score 0.
    conditional_inputs: int = 0
    # Out-of-bag RMSE against the number of trees.
    curve: list[tuple[int, Number]] = Field(default_factory=list)
    # Whether more trees would be unlikely to change the ranking.
    settled: bool | None = None
    groups: dict[str, GroupScore] = Field(default_factory=dict)

"""What the symbolic search reports."""

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number, Record


class Model(Record):
    formula: str
    # The sum of the sizes of all subtrees.
    complexity: int
    # Nodes as printed.
    size: int
    # 1 − R² on the rows it was fitted to.
    error: Number
    variables: list[str]


class SymbolicReport(Accuracy):
    """`rmse` and `r2` pool each fold's own choice on the rows that it left out."""

    chosen: Model
    # Simplest first.
    front: list[Model]
    # Good, diverse models, whose disagreement gives a prediction its band.
    ensemble: list[Model] = Field(default_factory=list)
    # The complexity at which each variable first appears on the front.
    entries: dict[str, int] = Field(default_factory=dict)
    evolutions: int = 0
    # Giving this as --cascades repeats a search that was limited by time.
    cascades: int = 0
    # What ended the search: work, time, stagnation, exact or stopped.
    ended_by: str = ""
    # Nodes times rows evaluated.
    evaluations: int = 0

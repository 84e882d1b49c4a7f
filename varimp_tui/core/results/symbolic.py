"""What the symbolic search reports."""

from __future__ import annotations

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number, Record, Said, Telling, sometimes
from varimp_tui.core.results.effects import IntervalWidths
from varimp_tui.core.results.importance import Importance

# The significant digits that a formula's numbers are shown with, at least.
USUAL_DIGITS = 4


class Estimate(Record):
    value: Number
    # Its standard error, given the form of the formula.
    error: Number


class NamedConstant(Record):
    name: str
    # One, or one for each level.
    values: list[Estimate]


class KnownShape(Record):
    """What a formula is, where it comes from the vocabulary of shapes."""

    # Such as "a logistic curve"; empty for a plain form whose constants differ by level.
    title: str
    # The input that the curve runs along; of a logistic curve of shares, the inputs.
    along: str
    # The formula, with a name in place of each constant that differs by level.
    form: str
    # Empty if they have no names.
    constants: list[NamedConstant]
    # The category whose levels have constants of their own.
    by: str | None = sometimes()
    levels: list[str] | None = sometimes()


class NoiseReport(Telling):
    # Of the rows that are not far: in the target's units or, under a relative loss, as a share of the value.
    deviation: Number
    # The size of value below which proportional noise levels off; None if no row is below it.
    floor: Number | None = None
    # In the target's units, between rows that have the same value of every input; None if they are too few.
    between_replicates: Number | None = sometimes()
    # How many rows lie far from the formula and decided nothing, and the lines of the first hundred.
    far_rows: int = 0
    far_lines: list[int] = Field(default_factory=list)
    # What the report's warnings say of them.
    warning: Said | None = None


class Model(Record):
    formula: str
    # The sum of the sizes of all subtrees.
    complexity: int
    # Nodes as printed.
    size: int
    # 1 − R² on the rows it was fitted to, on the scale of the loss and without the far rows.
    error: Number
    variables: list[str]
    # The significant digits that its numbers must be shown with, if four would change what it predicts.
    digits: int | None = sometimes()
    # The same, and the error in the target's units, of what each fold's own search found at this size.
    held_out_error: Number | None = None
    held_out: Accuracy | None = None
    # Of the chosen model only. Its kind is exact, within-noise or approximation.
    kind: str | None = None
    constants: list[Estimate] | None = None
    noise: NoiseReport | None = None
    shape: KnownShape | None = sometimes()
    # For each date in it, the days since 1970 that it is counted from or compared with.
    dates: dict[str, list[Number]] | None = sometimes()


class SymbolicReport(Accuracy):
    """`rmse` and `r2` pool each fold's own choice on the rows that it left out."""

    # What formulas were fitted and chosen under: squared, relative, robust or, for classes, log.
    loss: str = "squared"
    # The class whose log-odds the formulas give.
    label: str | None = sometimes()
    chosen: Model
    # search; drivers, if it was made of them to replace the search's own; or user, after `varimp choose`.
    chosen_by: str = "search"
    # Simplest first.
    front: list[Model]
    # Good, diverse models, whose disagreement gives a prediction its band.
    ensemble: list[Model] = Field(default_factory=list)
    # The complexity at which each variable first appears on the front.
    entries: dict[str, int] = Field(default_factory=dict)
    # The complexity and error of some of the last models that the front beats.
    dominated: list[tuple[int, Number]] = Field(default_factory=list)
    evolutions: int = 0
    # Giving this as --cascades repeats a search that was limited by time.
    cascades: int = 0
    # What ended the search: work, time, noise, stagnation, exact, stop-at or stopped.
    ended_by: str = ""
    # Nodes times rows evaluated.
    evaluations: int = 0
    # Of more than two classes, each one's search against the rest. The errors above are then of all together.
    by_class: dict[str, SymbolicReport] | None = sometimes()

    @classmethod
    def of_classes(cls, by_class: dict[str, SymbolicReport], label: str, together: Accuracy) -> SymbolicReport:
        return by_class[label].model_copy(update={**together.figures(), "by_class": by_class})

    @property
    def searches(self) -> list[SymbolicReport]:
        """One for each formula that a prediction needs."""
        return list(self.by_class.values()) if self.by_class else [self]

    @property
    def variables(self) -> list[str]:
        """Of the chosen formulas."""
        return list(dict.fromkeys(name for search in self.searches for name in search.chosen.variables))


class Choice(Record):
    """A formula that the user has made the run's, and what takes the place of the last one's figures."""

    model: Model
    importance: dict[str, Importance]
    holdout: Accuracy | None = None
    intervals: IntervalWidths | None = None
    # Of classes: whose formula it is, and the held-out error of all their formulas together.
    label: str | None = None
    held_out: Accuracy | None = None


class Choices(Record):
    # The last one of each class stands, and undoing it brings back the one before.
    history: list[Choice] = Field(default_factory=list)

"""The report of a study: what `varimp study --json` prints."""

from pydantic import Field

from varimp_tui.core.results.base import Number, Record, Said, Telling, sometimes
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.results.report import FORMAT
from varimp_tui.core.results.symbolic import SymbolicReport


class CellReport(Telling):
    """One run of a study."""

    dataset: str
    target: str | None = None
    # The name of its variant and its values in the grid.
    variant: str = ""
    seed: int
    # Waiting, or the status of its run.
    status: str = "waiting"
    error: Said | None = None
    # The run's folder, for `varimp show`.
    run: str | None = None
    outcome: str | None = None
    drivers: list[str] | None = None
    # Held-out error of each model: forest, symbolic, and any baselines.
    rmse: dict[str, Number] = Field(default_factory=dict)
    r2: dict[str, Number] = Field(default_factory=dict)
    seconds: Number = 0.0


class Standing(Record):
    """Of one input, for one target."""

    # As in the verdict, if it ran.
    role: str | None
    effect: Number | None
    # Of the run's leading measure.
    share: Number


class Measured(Record):
    ours: str
    held: bool


class Finding(Measured):
    """A claim of the thesis, beside what this study measured: on symbolic regression, with the thesis's own search."""

    thesis: str
    # Whether it follows from the definitions, so that it tests only our code.
    by_construction: bool = False
    # What the default search gives in its place.
    default: Measured | None = sometimes()


class Section(Record):
    """One experiment of a built-in study. It shows whichever of its parts are filled."""

    title: str
    # Rankings to show side by side, by their label, and each input's role in the verdict.
    rankings: dict[str, Importance] = Field(default_factory=dict)
    roles: dict[str, str] = Field(default_factory=dict)
    # A row of titles, then rows of cells.
    table: list[list[str]] = Field(default_factory=list)
    # Rows of brightness from 0 to 1, by their label.
    pictures: dict[str, list[list[float]]] = Field(default_factory=dict)
    # One whose Pareto front is drawn.
    search: SymbolicReport | None = sometimes()
    findings: list[Finding] = Field(default_factory=list)
    note: str = ""


class StudyReport(Telling):
    format: int = FORMAT
    id: str = ""
    title: str
    # As for a run. A study with failed cells is still finished.
    status: str = "running"
    error: dict[str, Said] | None = None
    cells: list[CellReport]
    sections: list[Section] = Field(default_factory=list)
    # Of a study whose runs differ only in their target: by input, and then by target.
    inputs: dict[str, dict[str, Standing]] | None = sometimes()

    @property
    def total(self) -> int:
        return len(self.cells)

    @property
    def done(self) -> int:
        return sum(cell.status in ("finished", "failed") for cell in self.cells)

    @property
    def failed(self) -> list[CellReport]:
        return [cell for cell in self.cells if cell.status == "failed"]

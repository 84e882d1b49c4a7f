"""A study's folder: its plans, its report, and a run folder for each cell."""

from dataclasses import dataclass

from varimp_tui.core.results.base import Record
from varimp_tui.core.results.study import CellReport, StudyReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.runs.files import read_record
from varimp_tui.runs.folder import REPORT, Folder, RunFolder
from varimp_tui.runs.lock import living_runner
from varimp_tui.studies.plan import Cell, StudyPlan

AGENDA = "varimp-study.json"
CELLS = "cells"
NOT_STARTED = "not started"


class Agenda(Record):
    """What the runner is to do. It is made again from the plans whenever the study starts."""

    title: str
    # By the name of the built-in study that judges each; a user's own plan has the empty name.
    plans: dict[str, StudyPlan]

    @property
    def cells(self) -> list[Cell]:
        """Those that two plans share, or one plan reaches twice, stand once."""
        return list({cell.name: cell for plan in self.plans.values() for cell in plan.cells}.values())


@dataclass(frozen=True)
class StudyFolder(Folder):
    agenda: Agenda

    def run_of(self, cell: Cell) -> RunFolder:
        return RunFolder(self.path / CELLS / cell.name)

    def is_running(self) -> bool:
        return living_runner(self.path) is not None

    def report(self) -> StudyReport:
        running = self.is_running()
        if not (self.path / REPORT).exists():
            return self.blank_report("running" if running else NOT_STARTED)
        report = read_record(self.path / REPORT, StudyReport, "Start the study again to rebuild it.")
        if running or report.status == "running":
            report.status = "running" if running else "interrupted"
        return report

    def blank_report(self, status: str) -> StudyReport:
        cells = [waiting(cell) for cell in self.agenda.cells]
        return StudyReport(id=self.id, title=self.agenda.title, status=status, cells=cells)


def waiting(cell: Cell) -> CellReport:
    seed = cell.settings.get("seed", Settings.model_fields["seed"].default)
    return CellReport(dataset=cell.dataset, target=cell.settings.get("target"), variant=cell.variant, seed=seed)


def ended(cell: Cell, run: RunFolder) -> CellReport:
    report = run.report()
    models = {"forest": report.forest, "symbolic": report.symbolic, **(report.baselines or {})}
    scored = {name: accuracy for name, accuracy in models.items() if accuracy}
    return waiting(cell).model_copy(
        update={
            "target": report.data.target,
            "status": report.status,
            "error": report.error["message"] if report.error else None,
            "run": str(run.path),
            "outcome": report.outcome,
            "drivers": None if report.verdict is None else report.drivers,
            "rmse": {name: accuracy.rmse for name, accuracy in scored.items()},
            "r2": {name: accuracy.r2 for name, accuracy in scored.items()},
            "seconds": sum(report.seconds.values()),
        }
    )


def failed(cell: Cell, message: str) -> CellReport:
    return waiting(cell).model_copy(update={"status": "failed", "error": message})

"""Seeing a study through: its cells share one pool, and a cell that fails does not hold up the others."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from importlib import import_module

from varimp_tui.core.errors import VarimpError
from varimp_tui.core.results.study import CellReport, Section, Standing, StudyReport
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.executor import Executor, cause_of
from varimp_tui.runs.catalog import is_run
from varimp_tui.runs.files import write_record
from varimp_tui.runs.folder import REPORT, STOP
from varimp_tui.runs.launch import create_run
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.runner import carry_out
from varimp_tui.studies.catalog import STUDIES
from varimp_tui.studies.folder import StudyFolder, ended, failed, waiting
from varimp_tui.studies.plan import Cell
from varimp_tui.studies.targets import standings
from varimp_tui.studies.thesis.evidence import Evidence

_TICK_SECONDS = 0.1
# Each cell under way holds its table in memory; a few are enough to keep the pool busy.
_MOST_AT_ONCE = 4


class StudyRunner:
    def __init__(self, folder: StudyFolder, claim: Claim, stop: threading.Event) -> None:
        self._folder = folder
        self._claim = claim
        self._stop = stop
        self._cells = {cell.name: waiting(cell) for cell in folder.agenda.cells}
        self._published: StudyReport | None = None

    def run(self) -> None:
        try:
            self._run_cells()
            if all(cell.status in ("finished", "failed") for cell in self._cells.values()):
                self._publish(status="finished", sections=self._sections(), inputs=self._standings())
            else:
                self._publish(status="stopped")
        except Exception as error:
            self._stop.set()
            self._publish(status="failed", error={"kind": getattr(error, "kind", "failed"), "message": _said(error)})
            raise

    def _run_cells(self) -> None:
        agenda = self._folder.agenda
        placement = make_settings(next(iter(agenda.plans.values())).placement)
        with open_executor(placement) as executor, ThreadPoolExecutor(_cells_at_once(executor)) as threads:
            pending = {threads.submit(self._attend, cell, executor) for cell in agenda.cells}
            try:
                while pending := wait(pending, _TICK_SECONDS).not_done:
                    if (self._folder.path / STOP).exists():
                        self._stop.set()
                    self._publish()
            except BaseException:
                self._stop.set()
                raise

    def _attend(self, cell: Cell, executor: Executor) -> None:
        try:
            self._cells[cell.name] = self._run_cell(cell, executor)
        except Exception as error:
            self._cells[cell.name] = failed(cell, _said(error))

    def _run_cell(self, cell: Cell, executor: Executor) -> CellReport:
        run = self._folder.run_of(cell)
        if not (is_run(run.path) and run.status() == "finished"):
            if self._stop.is_set():
                return waiting(cell)
            self._cells[cell.name] = waiting(cell).model_copy(update={"status": "running"})
            if not is_run(run.path):
                settings = make_settings(cell.settings)
                create_run(load(cell.source, settings), settings, run.path.parent, cell.name)
            carry_out(run, executor, self._stop)
        return ended(cell, run)

    def _sections(self) -> list[Section]:
        sections = []
        for name, plan in self._folder.agenda.plans.items():
            if name and any(self._cells[cell.name].status == "failed" for cell in plan.cells):
                sections.append(Section(title=STUDIES[name].title, note="Not judged, since some of its runs failed."))
            elif name:
                judge = import_module(f"varimp_tui.studies.thesis.{name.replace('-', '_')}")
                sections += judge.sections(Evidence(self._folder, plan))
        return sections

    def _standings(self) -> dict[str, dict[str, Standing]] | None:
        cells, done = self._cells.values(), [cell for cell in self._folder.agenda.cells if self._cells[cell.name].run]
        if len(cells) < 2 or len({(cell.dataset, cell.variant, cell.seed) for cell in cells}) > 1:
            return None
        return standings(self._folder.run_of(cell).report() for cell in done)

    def _publish(self, **more: object) -> None:
        folder = self._folder
        report = StudyReport(id=folder.id, title=folder.agenda.title, cells=list(self._cells.values()))
        report = report.model_copy(update=more)
        if report != self._published:
            self._claim.check()
            write_record(folder.path / REPORT, report)
            self._published = report


def _cells_at_once(executor: Executor) -> int:
    executor.connect()
    return min(_MOST_AT_ONCE, executor.capacity())


def _said(error: Exception) -> str:
    return error.message if isinstance(error, VarimpError) else cause_of(error)

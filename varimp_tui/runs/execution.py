"""Going through the stages of a run folder: those that are stored are kept, and the others are run."""

import shutil
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from varimp_tui import __version__
from varimp_tui.core.errors import StoreError
from varimp_tui.core.results.base import Record
from varimp_tui.core.results.progress import StageProgress
from varimp_tui.core.results.report import Findings, Report
from varimp_tui.core.work import StageOutput, Stopped
from varimp_tui.runs import plan
from varimp_tui.runs.archives import read_archived_arrays, read_archived_record, write_archive
from varimp_tui.runs.checkpoints import Checkpoints
from varimp_tui.runs.claims import Claim
from varimp_tui.runs.cpus import one_thread
from varimp_tui.runs.dispatching import Dispatcher
from varimp_tui.runs.executors import Executor, Job
from varimp_tui.runs.files import make_folder, writing
from varimp_tui.runs.folder import CHECKPOINTS, RunFolder
from varimp_tui.runs.storage import StoredRun
from varimp_tui.runs.warming import ready_kernels


class StageRecord(Record):
    findings: Findings
    seconds: float
    # False for what a stopped stage had so far, which was the share `done` of its work.
    whole: bool
    done: float
    budget: dict[str, Any]


@dataclass
class _Kept:
    record: StageRecord
    output: StageOutput
    path: Path


class Execution:
    """`run` works on one thread while another reads the public attributes, which are only ever replaced whole."""

    def __init__(self, folder: RunFolder, claim: Claim, executor: Executor, stop: threading.Event) -> None:
        self._folder = folder
        self._claim = claim
        self._executor = executor
        self._stop = stop
        self._stored = StoredRun(folder)
        self._kept: dict[str, _Kept] = {}
        self._stages: list[str] = []
        self._running: tuple[str, Dispatcher] | None = None
        # Set while a whole search is redone with more budget: the old result stands until the new one is whole.
        self._improving = False
        self.report: Report | None = None
        self.checkpoints: Checkpoints | None = None
        self.compiling = False
        self.working = False

    def run(self) -> bool:
        """Return whether every stage ran to its end."""
        self._take_stock()
        left = [stage for stage in self._stages if not self._is_done(stage)]
        job = Job(self._stored.prepared_data, self._settings, left, self._stored.inputs_file)
        if left:
            self._get_ready(job)
        self.working = True
        with one_thread():
            for stage in self._stages:
                if stage in left and (self._stop.is_set() or not self._run_stage(stage, job)):
                    break
                if stage == plan.IMPUTATION:
                    data = plan.imputed(job.data, self._stored.missing, self._kept[stage].output.arrays)
                    job = Job(data, self._settings, left)
            finished = all(self._is_done(stage) for stage in self._stages)
            if finished:
                self._settle()
            if not self._improving:
                self._compose(plan.score_holdout(self._stored.holdout, self._outputs()))
        return finished

    def progress(self) -> list[StageProgress]:
        return [self._progress_of(stage) for stage in self._stages]

    def _take_stock(self) -> None:
        self._manifest = self._folder.manifest()
        self._settings = self._folder.settings()
        data, notes = self._stored.prepared_data, self._stored.layout.notes
        self._blank = plan.blank_report(self._manifest.source, data, notes, self._settings)
        if (began := self._manifest.versions.get("varimp")) != __version__:
            self._blank.warnings.append(f"This run was begun by varimp {began} and resumed by {__version__}.")
        stages = plan.stages_of(self._settings, self._stored.missing)
        self._kept = {stage: kept for stage in stages if (kept := _read_stage(self._stored.stage_file(stage)))}
        self._improving = any(kept.record.whole and not self._is_done(stage) for stage, kept in self._kept.items())
        self._stages = stages
        if not self._improving or not _reports_a_search(self._folder):
            self._compose()
        for stage in stages:
            held = None if self._is_done(stage) else _read_stage(self._held_back(stage))
            if held and held.record.budget == plan.budget_of(stage, self._settings):
                self._kept[stage] = held

    def _get_ready(self, job: Job) -> None:
        self._executor.connect()
        self._executor.expect(job)
        ready_kernels(job.stages, job.settings, announce=partial(setattr, self, "compiling", True))
        self._executor.prepare(job)
        self.compiling = False

    def _run_stage(self, stage: str, job: Job) -> bool:
        """Return whether it ran to its end."""
        ignored = plan.PLACEMENT + (plan.BUDGET if stage == plan.SEARCH else ())
        place = self._folder.path / CHECKPOINTS / stage
        checkpoints = Checkpoints(place, __version__ + self._manifest.fingerprint, ignored, self._claim.check)
        work = Dispatcher(self._executor, job, self._stop, checkpoints, None if self._improving else self._show)
        self.checkpoints, self._running = checkpoints, (stage, work)
        try:
            output = plan.run_stage(stage, job.data, self._stored.missing, job.settings, work, self._outputs())
        except Stopped:
            self._running = None
            return False
        seconds, whole = work.elapsed(), not work.cut_short
        # A finished search may yet be given more budget, and then goes on from its checkpoints.
        needed = not whole or stage == plan.SEARCH
        if needed:
            checkpoints.save()
        checkpoints.close()
        if whole or (not self._improving and work.done >= self._share_kept(stage)):
            budget = plan.budget_of(stage, job.settings)
            record = StageRecord(findings=output.findings, seconds=seconds, whole=whole, done=work.done, budget=budget)
            self._keep(stage, record, output)
        if not needed:
            shutil.rmtree(place, ignore_errors=True)
        self._running = None
        return whole

    def _keep(self, stage: str, record: StageRecord, output: StageOutput) -> None:
        path = self._held_back(stage) if self._improving else self._stored.stage_file(stage)
        self._claim.check()
        make_folder(path.parent)
        write_archive(path, record, output.arrays)
        self._kept[stage] = _Kept(record, output, path)
        if not self._improving:
            self._compose()

    def _settle(self) -> None:
        """Put the results that were held back in place, and drop the checkpoints that cannot be needed again."""
        self._claim.check()
        for stage in self._stages:
            held, final = self._held_back(stage), self._stored.stage_file(stage)
            with writing(final):
                if self._kept[stage].path == held:
                    held.replace(make_folder(final.parent) / final.name)
                held.unlink(missing_ok=True)
            if stage != plan.SEARCH:
                shutil.rmtree(held.with_suffix(""), ignore_errors=True)
        self._improving = False

    def _held_back(self, stage: str) -> Path:
        return self._folder.path / CHECKPOINTS / f"{stage}.npz"

    def _is_done(self, stage: str) -> bool:
        kept = self._kept.get(stage)
        return kept is not None and kept.record.whole and kept.record.budget == plan.budget_of(stage, self._settings)

    def _share_kept(self, stage: str) -> float:
        kept = self._kept.get(stage)
        return kept.record.done if kept and kept.record.budget == plan.budget_of(stage, self._settings) else 0.0

    def _outputs(self) -> dict[str, StageOutput]:
        return {stage: kept.output for stage, kept in self._kept.items()}

    def _show(self, live: Findings) -> None:
        if self._running and self._running[1].done >= self._share_kept(self._running[0]):
            self._compose(live)

    def _compose(self, latest: Findings | None = None) -> None:
        records = {stage: self._kept[stage].record for stage in self._stages if stage in self._kept}
        report = self._blank.model_copy(update={"seconds": {stage: each.seconds for stage, each in records.items()}})
        for findings in (*(each.findings for each in records.values()), latest or Findings()):
            report = report.merged(findings)
        self.report = report

    def _progress_of(self, stage: str) -> StageProgress:
        if self._is_done(stage):
            return StageProgress(name=stage, state="done", done=1.0, seconds=self._kept[stage].record.seconds)
        if (running := self._running) and running[0] == stage:
            done, seconds = running[1].done, running[1].elapsed()
            left = seconds * (1 - done) / done if done >= 0.02 else None
            return StageProgress(name=stage, state="running", done=done, seconds=seconds, seconds_left=left)
        return StageProgress(name=stage, done=self._share_kept(stage))


def _read_stage(path: Path) -> _Kept | None:
    """None if the file is missing or damaged: either way, the stage runs again."""
    try:
        record = read_archived_record(path, StageRecord)
        return _Kept(record, StageOutput(record.findings, read_archived_arrays(path)), path)
    except StoreError:
        return None


def _reports_a_search(folder: RunFolder) -> bool:
    try:
        return folder.report().symbolic is not None
    except StoreError:
        return False

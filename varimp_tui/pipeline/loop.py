"""The one loop over the stages: those that the store has are kept, and the others are run.

Each runs on a thread of its own, as soon as those that it needs are done. So one stage's tasks fill the gaps between
another's, and on a first run the forest grows while the search is still being compiled.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

import numpy as np

from varimp_tui.core.results.progress import StageProgress
from varimp_tui.core.results.report import Findings, Report
from varimp_tui.core.text import count
from varimp_tui.core.work import StageOutput, Stopped
from varimp_tui.parallel.blas import one_thread
from varimp_tui.parallel.dispatcher import Dispatcher
from varimp_tui.parallel.executor import Executor, Job
from varimp_tui.parallel.kernels import compile_ahead, ready_kernels, unsaved_notice
from varimp_tui.pipeline.stages import Stage, modules_of
from varimp_tui.pipeline.store import StageRecord, StageResult, Store

_POLL_SECONDS = 0.05


def in_background(work: Callable[[], bool], name: str) -> Future[bool]:
    """On a daemon thread, since one that waits for the compiler when the run stops is left behind."""
    finished: Future[bool] = Future()

    def run() -> None:
        try:
            with np.errstate(all="ignore"):
                finished.set_result(work())
        except Exception as error:
            finished.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return finished


class Pipeline:
    """`run` works on some threads while another reads the public attributes, which are only ever replaced whole."""

    def __init__(self, store: Store, executor: Executor, stop: threading.Event | None = None) -> None:
        self._store = store
        self._executor = executor
        self._stop = stop or threading.Event()
        self._running: dict[Stage, Dispatcher] = {}
        self._live: dict[Stage, Findings] = {}
        self._ends: dict[str, Future[bool]] = {}
        self._awaiting_kernels: set[Stage] = set()
        self._awaiting_others: set[Stage] = set()
        self._previewed: list[str] = []
        # For each stage that is left, the seconds that it may take.
        self._expected: dict[Stage, float] = {}
        self._publishing = threading.Lock()
        self._announce: Callable[[], None] | None = None
        # None for as long as the stored report stands.
        self.report: Report | None = None if store.report_stands else store.report()
        self._is_concluding = False
        # What the user should know of this machine, as against the result.
        self.notice = ""

    @property
    def compiling(self) -> bool:
        return bool(self._awaiting_kernels)

    @property
    def drivers(self) -> list[str]:
        """As far as they are known."""
        names = self._store.arrays("drivers").get("names")
        found = self._previewed if names is None else names.tolist()
        is_revised = self.report and self.report.verdict and set(self.report.drivers) != set(found)
        return self.report.drivers if self.report and is_revised else found

    @property
    def working(self) -> bool:
        """Whether a stop would have anything to hand over."""
        return bool(self._running) or (self._is_concluding and not self.compiling)

    def run(self, on_compile: Callable[[], None] | None = None) -> bool:
        """Return whether every stage ran to its end."""
        store, self._announce = self._store, on_compile
        left = [stage for stage in store.stages if not store.is_done(stage)]
        job = Job(store.data, store.settings, modules_of(left), store.inputs_file)
        if left:
            self._executor.connect()
            compile_ahead(job.modules, job.settings)
            self._executor.expect(job)
        for stage in left:
            if seconds := stage.part("seconds"):
                self._expected[stage] = seconds(job.data, job.settings, self._executor.capacity())
        self._is_concluding = True
        with one_thread():
            try:
                self._run_stages(left, job)
            except BaseException:
                self._stop.set()
                raise
            if finished := all(map(store.is_done, store.stages)):
                store.settle()
            self._publish(self._holdout_scores())
        return finished

    def progress(self) -> list[StageProgress]:
        return [self._progress_of(stage) for stage in self._store.stages]

    def _run_stages(self, left: list[Stage], job: Job) -> None:
        store, started = self._store, dict[Stage, Future[bool]]()
        for stage in store.stages:
            # A stage on the user's clock has the workers to itself.
            is_alone = stage.is_timed(job.settings) or any(each.is_timed(job.settings) for each in started)
            if not all(end.result() for each, end in started.items() if is_alone or each.name in stage.needs):
                break
            if stage in left:
                if self._stop.is_set():
                    break
                started[stage] = in_background(partial(self._run_stage, stage, job), stage.name)
                self._ends[stage.name] = started[stage]
            if stage.revises:
                if stage in started and not started[stage].result():
                    break
                store.data = stage.part("revise")(store.data, store.arrays(stage.name))
                job = Job(store.data, store.settings, job.modules)
        for end in started.values():
            end.result()

    def _get_ready(self, stage: Stage, job: Job) -> None:
        def announce() -> None:
            self._awaiting_kernels.add(stage)
            with self._publishing:
                tell, self._announce = self._announce, None
            if tell:
                tell()
            if self._store.is_watched and (preview := stage.part("preview")):
                with suppress(Stopped):
                    self._previewed = preview(job.data, job.settings, Dispatcher(self._executor, job, self._stop))

        ready_kernels(modules_of([stage]), job.settings, announce=announce)
        self.notice = unsaved_notice()
        self._executor.prepare(job, modules_of([stage]))
        self._awaiting_kernels.discard(stage)

    def _run_stage(self, stage: Stage, job: Job) -> bool:
        """Return whether it ran to its end."""
        self._get_ready(stage, job)
        store = self._store
        show = partial(self._show, stage) if store.is_watched and not store.is_improving else None
        work = Dispatcher(self._executor, job, self._stop, store.begin(stage), show)
        needs = [*map(self._output_of, stage.needs), *(partial(self._consult, stage, name) for name in stage.consults)]
        self._running[stage] = work
        try:
            output = stage.part("run")(job.data, job.settings, work, *needs)
            whole, budget = not work.cut_short, stage.budget_in(job.settings)
            record = StageRecord(
                findings=output.findings, seconds=work.elapsed(), whole=whole, done=work.done, budget=budget
            )
            store.keep(stage, StageResult(record, output.arrays))
        except Stopped:
            whole = False
        self._live.pop(stage, None)
        self._publish()
        del self._running[stage]
        return whole

    def _output_of(self, name: str) -> StageOutput | None:
        return result.output if (result := self._store.results.get(name)) else None

    def _consult(self, stage: Stage, name: str) -> StageOutput | None:
        if end := self._ends.get(name):
            self._awaiting_others.add(stage)
            with self._running[stage].paused():
                # A stage that is still being compiled does not heed a stop.
                while not wait([end], _POLL_SECONDS).done and not self._stop.is_set():
                    pass
            self._awaiting_others.discard(stage)
            if not (end.done() and end.result()):
                self._running[stage].cut_short = True
                raise Stopped
        return self._output_of(name)

    def _holdout_scores(self) -> Findings:
        """Each model's error on the rows that influenced nothing."""
        holdout, results, findings = self._store.prepared.holdout, self._store.results, Findings()
        for stage in self._store.stages:
            if not holdout or stage.name not in results:
                continue
            predict = stage.part("predict")
            # With all findings, since the verdict may have given the run another formula.
            output = StageOutput(self._store.report(), results[stage.name].arrays)
            predicted = predict(output, holdout) if predict else None
            if predicted is not None:
                findings.holdout = {**(findings.holdout or {}), stage.name: holdout.response.accuracy(predicted)}
                if undefined := int(np.count_nonzero(~np.isfinite(predicted.reshape(holdout.rows, -1)[:, 0]))):
                    rows = count(undefined, "holdout row")
                    findings.warnings.append(f"The formula is undefined on {rows}, left out of its error.")
        return findings

    def _show(self, stage: Stage, live: Findings) -> None:
        if self._running[stage].done >= self._store.share_kept(stage):
            self._live[stage] = live
            self._publish()

    def _publish(self, *latest: Findings) -> None:
        with self._publishing:
            if not self._store.is_improving:
                live = [findings for stage in self._store.stages if (findings := self._live.get(stage))]
                self.report = self._store.report(*live, *latest)

    def _progress_of(self, stage: Stage) -> StageProgress:
        store, name, expected = self._store, stage.name, self._expected.get(stage)
        if store.is_done(stage):
            return StageProgress(name=name, state="done", done=1.0, seconds=store.results[name].record.seconds)
        if work := self._running.get(stage):
            done, seconds = work.done, work.elapsed()
            if stage in self._awaiting_others:
                return StageProgress(name=name, done=done, seconds=seconds, seconds_left=expected)
            left = seconds * (1 - done) / done if done >= 0.02 else expected and max(expected - seconds, seconds)
            return StageProgress(name=name, state="running", done=done, seconds=seconds, seconds_left=left)
        return StageProgress(name=name, done=store.share_kept(stage), seconds_left=expected)

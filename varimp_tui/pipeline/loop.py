"""The one loop over the stages: those that the store has are kept, and the others are run."""

import threading
from collections.abc import Callable

import numpy as np

from varimp_tui.core.results.progress import StageProgress
from varimp_tui.core.results.report import Findings, Report
from varimp_tui.core.text import count
from varimp_tui.core.work import Stopped
from varimp_tui.parallel.blas import one_thread
from varimp_tui.parallel.dispatcher import Dispatcher
from varimp_tui.parallel.executor import Executor, Job
from varimp_tui.parallel.kernels import ready_kernels
from varimp_tui.pipeline.stages import Stage, modules_of
from varimp_tui.pipeline.store import StageRecord, StageResult, Store


class Pipeline:
    """`run` works on one thread while another reads the public attributes, which are only ever replaced whole."""

    def __init__(self, store: Store, executor: Executor, stop: threading.Event | None = None) -> None:
        self._store = store
        self._executor = executor
        self._stop = stop or threading.Event()
        self._running: tuple[Stage, Dispatcher] | None = None
        # None for as long as the stored report stands.
        self.report: Report | None = None if store.report_stands else store.report()
        self.compiling = False
        self.working = False

    def run(self, on_compile: Callable[[], None] = lambda: None) -> bool:
        """Return whether every stage ran to its end."""
        store = self._store
        left = [stage for stage in store.stages if not store.is_done(stage)]
        job = Job(store.data, store.settings, modules_of(left), store.inputs_file)
        if left:
            self._get_ready(job, on_compile)
        self.working = True
        with one_thread():
            for stage in store.stages:
                if stage in left and (self._stop.is_set() or not self._run_stage(stage, job)):
                    break
                if stage.revises:
                    store.data = stage.part("revise")(store.data, store.arrays(stage.name))
                    job = Job(store.data, store.settings, job.modules)
            if finished := all(map(store.is_done, store.stages)):
                store.settle()
            self._publish(self._holdout_scores())
        return finished

    def progress(self) -> list[StageProgress]:
        return [self._progress_of(stage) for stage in self._store.stages]

    def _get_ready(self, job: Job, on_compile: Callable[[], None]) -> None:
        def announce() -> None:
            self.compiling = True
            on_compile()

        self._executor.connect()
        self._executor.expect(job)
        ready_kernels(job.modules, job.settings, announce=announce)
        self._executor.prepare(job)
        self.compiling = False

    def _run_stage(self, stage: Stage, job: Job) -> bool:
        """Return whether it ran to its end."""
        store = self._store
        show = self._show if store.is_watched and not store.is_improving else None
        work = Dispatcher(self._executor, job, self._stop, store.begin(stage), show)
        needs = [store.results[name].output if name in store.results else None for name in stage.needs]
        self._running = (stage, work)
        try:
            output = stage.part("run")(job.data, job.settings, work, *needs)
            whole, budget = not work.cut_short, stage.budget_in(job.settings)
            record = StageRecord(
                findings=output.findings, seconds=work.elapsed(), whole=whole, done=work.done, budget=budget
            )
            store.keep(stage, StageResult(record, output.arrays))
        except Stopped:
            whole = False
        self._publish()
        self._running = None
        return whole

    def _holdout_scores(self) -> Findings:
        """Each model's error on the rows that influenced nothing."""
        holdout, results, findings = self._store.prepared.holdout, self._store.results, Findings()
        for stage in self._store.stages:
            if not holdout or stage.name not in results:
                continue
            output, predicted = results[stage.name].output, None
            if predict := stage.part("predict"):
                predicted = predict(output, holdout)
            elif refit := stage.part("refit"):
                predicted = refit(output, self._store.data, holdout)
            if predicted is not None:
                findings.holdout = {**(findings.holdout or {}), stage.name: holdout.response.accuracy(predicted)}
                if undefined := int(np.count_nonzero(~np.isfinite(predicted.reshape(holdout.rows, -1)[:, 0]))):
                    rows = count(undefined, "holdout row")
                    findings.warnings.append(f"The formula is undefined on {rows}, left out of its error.")
        return findings

    def _show(self, live: Findings) -> None:
        if self._running and self._running[1].done >= self._store.share_kept(self._running[0]):
            self._publish(live)

    def _publish(self, latest: Findings | None = None) -> None:
        if not self._store.is_improving:
            self.report = self._store.report(latest)

    def _progress_of(self, stage: Stage) -> StageProgress:
        store, name = self._store, stage.name
        if store.is_done(stage):
            return StageProgress(name=name, state="done", done=1.0, seconds=store.results[name].record.seconds)
        if (running := self._running) and running[0] == stage:
            done, seconds = running[1].done, running[1].elapsed()
            left = seconds * (1 - done) / done if done >= 0.02 else None
            return StageProgress(name=name, state="running", done=done, seconds=seconds, seconds_left=left)
        return StageProgress(name=name, done=store.share_kept(stage))

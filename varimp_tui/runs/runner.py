"""The runner: it sees one run folder through, and keeps the folder's account of it true.

The stages run on a thread of their own. Meanwhile the calling thread looks out for a stop, saves checkpoints and
publishes progress, and so none of those waits for the compiler or for a slow step of a stage.
"""

import threading
import time
import traceback
from concurrent.futures import wait
from contextlib import suppress

from varimp_tui.core.errors import StoreError, VarimpError
from varimp_tui.core.results.progress import Progress
from varimp_tui.core.results.report import Report
from varimp_tui.parallel.executor import Executor, cause_of
from varimp_tui.pipeline.loop import Pipeline, in_background
from varimp_tui.runs.files import private, write_record
from varimp_tui.runs.folder import LOG, PROGRESS, REPORT, STATE, STOP, RunFolder, State
from varimp_tui.runs.launch import claim_run
from varimp_tui.runs.lock import Claim, ClaimLost
from varimp_tui.runs.store import FolderStore

_TICK_SECONDS = 0.05
_PUBLISH_SECONDS = 0.25
# How long a stopped stage may take to hand over what it has. After that, its last live findings stand.
_GRACE_SECONDS = 8.0


def carry_out(folder: RunFolder, executor: Executor, stop: threading.Event) -> None:
    """Run or resume `folder` until it has finished, failed or been stopped; its status then says which."""
    claim = claim_run(folder)
    with claim.held():
        supervise(folder, claim, executor, stop)


def supervise(folder: RunFolder, claim: Claim, executor: Executor, stop: threading.Event) -> None:
    halt, publisher = threading.Event(), None
    try:
        store = FolderStore(folder, claim)
        pipeline = Pipeline(store, executor, halt)
        publisher = _Publisher(folder, claim, store, pipeline, executor)
        finished = in_background(pipeline.run, "stages")
        while not (stop.is_set() or (folder.path / STOP).exists() or wait([finished], _TICK_SECONDS).done):
            publisher.publish_if_due()
        halt.set()
        wait([finished], _GRACE_SECONDS if pipeline.working else 0)
        publisher.publish_last("finished" if finished.done() and finished.result() else "stopped")
    except Exception as error:
        halt.set()
        if publisher:
            with suppress(StoreError):
                publisher.publish_last("failed")
        record_failure(folder, claim, error)


def record_failure(folder: RunFolder, claim: Claim, error: Exception) -> None:
    with suppress(ClaimLost):
        claim.check()
        with suppress(OSError), open(folder.path / LOG, "a", errors="replace", opener=private) as log:
            traceback.print_exception(error, file=log)
        if not isinstance(error, VarimpError):
            error = VarimpError("The run failed: " + cause_of(error) + f" (details are in {folder.path / LOG})")
        state = State(status="failed", error={"kind": error.kind, "message": error.message})
        try:
            write_record(folder.path / STATE, state)
        except StoreError:
            # A full disk has no room for a new file, but the old one already has its block.
            with suppress(OSError), (folder.path / STATE).open("r+b") as file:
                file.write(state.model_dump_json().encode())
                file.truncate()


class _Publisher:
    def __init__(
        self, folder: RunFolder, claim: Claim, store: FolderStore, pipeline: Pipeline, executor: Executor
    ) -> None:
        self._folder = folder
        self._claim = claim
        self._store = store
        self._pipeline = pipeline
        self._executor = executor
        self._progress = folder.progress()
        self._report: Report | None = None
        self._due = 0.0

    def publish_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._publish("running")
            for checkpoints in list(self._store.checkpoints.values()):
                checkpoints.save_if_due()
            self._due = time.monotonic() + _PUBLISH_SECONDS

    def publish_last(self, status: str) -> None:
        self._publish(status)
        for checkpoints in list(self._store.checkpoints.values()):
            checkpoints.save()
        if status != "failed":
            outcome = (self._report or self._folder.report()).outcome
            write_record(self._folder.path / STATE, State(status=status, outcome=outcome))

    def _publish(self, status: str) -> None:
        self._claim.check()
        report, revision, running = self._pipeline.report, self._progress.revision, status == "running"
        if report is not None and (report is not self._report or not running):
            written = report.abridged() if running else report
            write_record(
                self._folder.path / REPORT, written.model_copy(update={"id": self._folder.id, "status": status})
            )
            self._report, revision = report, revision + 1
        progress = Progress(
            status=status,
            compiling=running and self._pipeline.compiling,
            notice=self._pipeline.notice,
            drivers=self._pipeline.drivers,
            stages=self._pipeline.progress(),
            workers=self._executor.workers() if running else [],
            revision=revision,
        )
        if progress != self._progress:
            write_record(self._folder.path / PROGRESS, progress, durable=False)
            self._progress = progress

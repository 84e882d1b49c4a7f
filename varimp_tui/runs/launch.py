"""Creating a run folder, and setting a runner to work on it."""

from __future__ import annotations

import os
import platform
import secrets
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varimp_tui import __version__
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.paths import runs_folder
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.core.results.report import FORMAT
from varimp_tui.core.settings.all import SettingError, Settings, flag, make_settings
from varimp_tui.core.settings.sources import command_line
from varimp_tui.core.text import listing
from varimp_tui.runs import plan
from varimp_tui.runs.claims import Claim
from varimp_tui.runs.executors import check_executor
from varimp_tui.runs.files import UNFINISHED, private, regular_file, write_record, writing
from varimp_tui.runs.folder import LOG, MANIFEST, PROGRESS, REPORT, STATE, STOP, Manifest, RunFolder, State
from varimp_tui.runs.spawning import spawn
from varimp_tui.runs.storage import StoredRun, store_data

if TYPE_CHECKING:
    from varimp_tui.data.prepared import Prepared

RUNNER_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
_RESUMABLE = (*plan.BUDGET, *plan.PLACEMENT)
_ABANDONED_SECONDS = 24 * 3600


def create_run(
    prepared: Prepared, settings: Settings, parent: Path | None = None, name: str | None = None
) -> RunFolder:
    """A folder with all that the run needs, among the user's runs or in `parent`. It appears whole or not at all."""
    check_executor(settings)
    plan.check(prepared.data, settings)
    parent = (parent or runs_folder()).absolute()
    folder = RunFolder(parent / (name or secrets.token_hex(4)))
    draft = parent / f".{secrets.token_hex(4)}{UNFINISHED}"
    with writing(parent):
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _sweep_drafts(parent)
        draft.mkdir(mode=0o700)
    try:
        _fill(draft, folder.id, prepared, settings)
        with writing(folder.path):
            draft.rename(folder.path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def start(folder: RunFolder, detached: bool = True) -> subprocess.Popen[bytes]:
    """Start the runner and return at once; the run is `running` from here on.

    Either way the runner outlives the terminal. One that is not `detached` stays in the caller's process group,
    so that whatever stops or ends the caller's job, Ctrl-C or a batch scheduler, reaches it too.
    """
    return spawn_runner("varimp_tui.runs", claim_run(folder), detached)


def resume(folder: RunFolder, more: Mapping[str, Any] | None = None, detached: bool = True) -> subprocess.Popen[bytes]:
    """Go on with a run. `more` may raise the search's total `cascades` or `time`, and set `workers` or `cluster`."""
    manifest = folder.manifest()
    settings = _resumed_settings(folder, more or {})
    check_executor(settings)
    claim = claim_run(folder)
    with claim.released_on_error():
        manifest.settings |= settings.model_dump(mode="json")
        manifest.command = command_line(manifest.source, settings)
        write_record(folder.path / MANIFEST, manifest)
        _mend_report(folder, settings)
    return spawn_runner("varimp_tui.runs", claim, detached)


def claim_run(folder: RunFolder) -> Claim:
    """Become the folder's one writer, and clear away what the last one left."""
    claim = Claim.take(folder.path)
    with claim.released_on_error(), writing(folder.path):
        for litter in (folder.path / STOP, *folder.path.rglob(f".*{UNFINISHED}")):
            litter.unlink(missing_ok=True)
        write_record(folder.path / STATE, State())
    return claim


def _fill(draft: Path, run_id: str, prepared: Prepared, settings: Settings) -> None:
    report = plan.blank_report(prepared.source, prepared.data, list(prepared.notes), settings)
    libraries = {name: version(name) for name in ("numpy", "numba", "polars")}
    manifest = Manifest(
        format=FORMAT,
        created=datetime.now(UTC),
        source=prepared.source,
        file=regular_file(prepared.source),
        target=prepared.data.target,
        command=report.command,
        settings=report.settings,
        versions={"varimp": __version__, "python": platform.python_version(), **libraries},
        fingerprint=store_data(draft, prepared),
    )
    stages = [StageProgress(name=stage) for stage in plan.stages_of(settings, prepared.missing)]
    write_record(draft / PROGRESS, Progress(stages=stages), durable=False)
    write_record(draft / REPORT, report.model_copy(update={"id": run_id}))
    write_record(draft / MANIFEST, manifest)


def spawn_runner(module: str, claim: Claim, detached: bool) -> subprocess.Popen[bytes]:
    """Hand the claim to a new process, which runs `module`."""
    path = claim.path.parents[1]
    # The runner inherits the mask, so a signal that comes before it has its handlers waits for them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, RUNNER_SIGNALS)
    try:
        with claim.released_on_error(), writing(path), open(path / LOG, "ab", opener=private) as log:
            runner = spawn(
                module,
                claim.path.absolute(),
                claim.descriptor,
                pass_fds=[claim.descriptor],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detached,
            )
            claim.sign(runner.pid)
        os.close(claim.descriptor)
        threading.Thread(target=runner.wait, name="reaper", daemon=True).start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return runner


def _mend_report(folder: RunFolder, settings: Settings) -> None:
    """Give watchers something to read until the runner has put the findings back."""
    try:
        folder.report()
    except StoreError:
        stored = StoredRun(folder)
        blank = plan.blank_report(folder.manifest().source, stored.prepared_data, stored.layout.notes, settings)
        write_record(folder.path / REPORT, blank)


def _sweep_drafts(parent: Path) -> None:
    """A command that was killed while it created a run leaves a hidden copy of the table behind."""
    for draft in parent.glob(f".{'[0-9a-f]' * 8}{UNFINISHED}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(draft)


def _resumed_settings(folder: RunFolder, more: Mapping[str, Any]) -> Settings:
    old = folder.settings()
    for name in more.keys() - _RESUMABLE:
        allowed = listing([flag(each) for each in _RESUMABLE])
        raise SettingError(name, f"a resumed run can change only {allowed}. Start a new run.")
    values = old.model_dump()
    # A new budget or place replaces the old one, whichever of its two settings that was given by.
    for group in (plan.BUDGET, plan.PLACEMENT):
        if more.keys() & group:
            values |= dict.fromkeys(group)
    new = make_settings({**values, **more})
    if plan.budget_of(plan.SEARCH, new) != plan.budget_of(plan.SEARCH, old):
        _check_is_more(folder, new)
    return new


def _check_is_more(folder: RunFolder, settings: Settings) -> None:
    if plan.SEARCH not in settings.methods:
        raise UsageError(f"Run {folder.id} has no symbolic search to give more budget to.")
    with suppress(StoreError):  # Resuming rebuilds a damaged report.
        report = folder.report()
        spent = {
            "cascades": report.symbolic.cascades if report.symbolic else 0,
            "time": report.seconds.get(plan.SEARCH, 0),
        }
        for name, used in spent.items():
            if (total := getattr(settings, name)) is not None and total < used:
                raise SettingError(name, f"the search has already had {used:.4g}. Give a new total above that.")

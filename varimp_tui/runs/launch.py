"""Creating a run folder, and setting a runner to work on it."""

import platform
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from varimp_tui import __version__
from varimp_tui.core.atomic import DRAFT, UNFINISHED, put_in_place
from varimp_tui.core.paths import runs_folder, table_path
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.core.results.report import FORMAT
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.parallel.backends import check_executor
from varimp_tui.pipeline.stages import check, stages_of
from varimp_tui.pipeline.store import blank_report
from varimp_tui.runs.data import store_data
from varimp_tui.runs.files import write_record, writing
from varimp_tui.runs.folder import MANIFEST, PROGRESS, REPORT, STATE, STOP, Manifest, RunFolder, State
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.process import spawn_runner
from varimp_tui.runs.standby import RUNNER

_ABANDONED_SECONDS = 24 * 3600


def create_run(
    prepared: Prepared, settings: Settings, parent: Path | None = None, name: str | None = None
) -> RunFolder:
    """A folder with all that the run needs, among the user's runs or in `parent`. It appears whole or not at all."""
    check_executor(settings)
    check(prepared.data, settings)
    folder = new_folder(parent, name)
    with drafting(folder) as draft:
        fill(draft, folder.id, prepared, settings, table_path(prepared.source))
    return folder


def new_folder(parent: Path | None = None, name: str | None = None) -> RunFolder:
    return RunFolder((parent or runs_folder()).absolute() / (name or secrets.token_hex(4)))


@contextmanager
def drafting(folder: RunFolder) -> Iterator[Path]:
    """A hidden folder that becomes `folder` once it is whole."""
    parent = folder.path.parent
    draft = parent / f".{secrets.token_hex(4)}{UNFINISHED}"
    with writing(parent):
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _sweep_drafts(parent)
        draft.mkdir(mode=0o700)
    try:
        yield draft
        with writing(folder.path):
            put_in_place(draft, folder.path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def start(folder: RunFolder, detached: bool = True) -> subprocess.Popen[bytes]:
    """Start the runner and return at once; the run is `running` from here on.

    Either way the runner outlives the terminal. One that is not `detached` stays in the caller's process group,
    so that whatever stops or ends the caller's job, Ctrl-C or a batch scheduler, reaches it too.
    """
    return spawn_runner(RUNNER, claim_run(folder), detached)


def claim_run(folder: RunFolder) -> Claim:
    """Become the folder's one writer, and clear away what the last one left."""
    claim = Claim.take(folder.path)
    with claim.released_on_error(), writing(folder.path):
        drafts = (path for path in folder.path.rglob(f".*{UNFINISHED}") if re.fullmatch(DRAFT, path.name))
        for litter in (folder.path / STOP, *drafts):
            litter.unlink(missing_ok=True)
        write_record(folder.path / STATE, State())
    return claim


def fill(draft: Path, run_id: str, prepared: Prepared, settings: Settings, file: str | None) -> None:
    """With what a run has before any stage has run. `file` is the full path of its table."""
    report = blank_report(prepared, settings)
    libraries = {name: version(name) for name in ("numpy", "numba", "polars")}
    manifest = Manifest(
        format=FORMAT,
        created=datetime.now(UTC),
        source=prepared.source,
        file=file,
        target=prepared.data.target,
        command=report.command,
        settings=report.settings,
        versions={"varimp": __version__, "python": platform.python_version(), **libraries},
        fingerprint=store_data(draft, prepared),
    )
    stages = [StageProgress(name=stage.name) for stage in stages_of(prepared.data, settings)]
    write_record(draft / PROGRESS, Progress(stages=stages), durable=False)
    write_record(draft / REPORT, report.model_copy(update={"id": run_id}))
    write_record(draft / MANIFEST, manifest)


def _sweep_drafts(parent: Path) -> None:
    """A command that was killed while it created a run leaves a hidden copy of the table behind."""
    for draft in parent.glob(f".{'[0-9a-f]' * 8}{UNFINISHED}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(draft)

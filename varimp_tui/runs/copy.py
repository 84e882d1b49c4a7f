"""Saving a result that exists already, in memory or in another folder, as a run folder."""

import shutil
from pathlib import Path

from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import advice, command
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.pipeline.store import Analysis, Store
from varimp_tui.runs.arrays import write_archive
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.files import make_folder, reading, replacing, write_record, writing
from varimp_tui.runs.folder import CHECKPOINTS, ENTRIES, PROGRESS, REPORT, STAGES, STATE, STOP, RunFolder, State
from varimp_tui.runs.launch import drafting, fill, new_folder
from varimp_tui.runs.lock import RUNNERS


def save_run(result: Analysis, path: Path | None = None) -> RunFolder:
    """Among the user's runs, unless there is a `path`."""
    folder = new_folder() if path is None else RunFolder(path.resolve())
    with writing(folder.path):
        if folder.path.exists() and not (folder.path.is_dir() and not any(folder.path.iterdir())):
            raise UsageError(f"{path} exists, and was left as it is. Choose another name.")
    with drafting(folder) as draft:
        if isinstance(result.stored, StoredRun):
            _copy(result.stored.folder, draft)
        else:
            assert isinstance(result.stored, Store)
            _write(result, result.stored, folder.id, RunFolder(draft))
    return folder


def _write(result: Analysis, store: Store, run_id: str, draft: RunFolder) -> None:
    fill(draft.path, run_id, store.prepared, store.settings, store.file)
    make_folder(draft.path / STAGES)
    for name, stage in store.results.items():
        write_archive(draft.stage_file(name), stage.record, stage.arrays)
    done = [StageProgress(name=name, state="done", done=1, seconds=s) for name, s in result.report.seconds.items()]
    write_record(draft.path / PROGRESS, Progress(status="finished", stages=done))
    write_record(draft.path / REPORT, result.report.model_copy(update={"id": run_id}))
    write_record(draft.path / STATE, State(status="finished", outcome=result.report.outcome))


def _copy(source: RunFolder, draft: Path) -> None:
    if source.status() == "running":
        raise UsageError(f"Run {source.id} is still running." + advice("Wait for it {}", command("watch", source.id)))
    source.manifest()
    for entry in (source.path / name for name in ENTRIES if name not in (CHECKPOINTS, RUNNERS, STOP)):
        if entry.exists():
            _copy_entry(entry, draft / entry.name)


def _copy_entry(entry: Path, to: Path) -> None:
    with reading(entry):
        if entry.is_dir():
            make_folder(to)
            for inner in entry.iterdir():
                _copy_entry(inner, to / inner.name)
        else:
            with entry.open("rb") as old, replacing(to) as new:
                shutil.copyfileobj(old, new)

"""The user's runs: listing, finding and removing them."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from varimp_tui.core.atomic import DRAFT
from varimp_tui.core.errors import StoreError, UsageError, did_you_mean
from varimp_tui.core.messages import advice, command
from varimp_tui.core.paths import runs_folder, typed_path
from varimp_tui.core.text import listing, visible
from varimp_tui.pipeline import stages
from varimp_tui.runs.folder import CHECKPOINTS, DATA, ENTRIES, MANIFEST, STAGES, RunFolder
from varimp_tui.runs.lock import RUNNERS, living_runner

_STAGE = "(?:" + "|".join(stage.name for stage in stages.STAGES) + ")"
# Every path that varimp writes in a run's folder.
_OWN = re.compile(
    "|".join(map(re.escape, ENTRIES))
    + rf"|{DATA}/(?:x\.npy|rest\.npz|recipe\.json)|{STAGES}/{_STAGE}\.npz|{RUNNERS}/(?:\d+|clock)"
    + rf"|{CHECKPOINTS}/{_STAGE}(?:\.npz|/[0-9a-f]{{16}}\.npz)?"
)
# Our drafts, and what network disks and file managers leave.
_LITTER = re.compile(rf"{DRAFT}|\.nfs[0-9a-f]{{8,}}|\.fuse_hidden[0-9a-f]+|\.DS_Store|Thumbs\.db")


def is_run(path: Path) -> bool:
    try:
        return (path / MANIFEST).is_file()
    except OSError:
        return False


def list_runs() -> list[RunFolder]:
    """Newest first."""
    return sorted(_stored_runs(), key=lambda run: (run.created, run.id), reverse=True)


def find_run(reference: str) -> RunFolder:
    """The run meant by `last`, an id, a folder, a name, the start of an id or a study's id for it, in that order.

    Of runs that share a name, the newest is meant.
    """
    if reference == "last":
        if runs := list_runs():
            return runs[0]
        start = advice("Start one {}", command("run", "FILE", "--target", "NAME"))
        raise UsageError(f"There are no runs in {runs_folder()} yet." + start)
    if not reference:
        raise UsageError("Name a run by its id, its name, its folder or the word last.")
    for path in (runs_folder() / reference, typed_path(reference)):
        if is_run(path):
            return RunFolder(path.resolve())
    stored = list_runs()
    names = {name: run for run in reversed(stored) if (name := run.summary().name)}
    if reference in names:
        return names[reference]
    matches = [run for run in stored if run.id.startswith(reference)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UsageError(f'"{reference}" could be run {listing(sorted(run.id for run in matches))}. Give more of it.')
    if reference.isalnum() and (cells := sorted(filter(is_run, runs_folder().glob(f"studies/*/cells/{reference}")))):
        return RunFolder(cells[0])
    if "/" in reference:
        raise UsageError(f"{reference} is not a run folder: it has no {MANIFEST}.")
    hint = did_you_mean(reference, ["last", *names, *(run.id for run in stored)]) or " List them with: varimp runs"
    raise UsageError(f'There is no run "{reference}".{hint}')


def remove_run(folder: RunFolder) -> None:
    """Delete a run that is not running, unless its folder holds something that varimp did not put there."""
    path = folder.path.resolve()
    if not is_run(path):
        raise UsageError(f"{path} is not a run folder, so it was not removed.")
    if living_runner(path):
        raise UsageError(f"Run {folder.id} is still running." + advice("Stop it first, {}", command("stop", folder.id)))
    try:
        entries = sorted(path.iterdir(), key=lambda entry: entry.name == MANIFEST)
        if foreign := [visible(name) for name in _foreign(path)]:
            raise UsageError(f"{path} also holds {listing(foreign)}, which varimp did not write. Move that first.")
        # The manifest goes last, so that a removal that is cut short can be repeated.
        for entry in entries:
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        path.rmdir()
    except OSError as error:
        raise StoreError(f"Cannot remove {path}: {error.strerror}.") from None


def _foreign(folder: Path, inside: str = "") -> Iterator[str]:
    """The paths in a run's folder, at any depth, that varimp did not write."""
    for entry in sorted(folder.iterdir()):
        # macOS keeps a file's attributes beside it, under this prefix.
        if not _OWN.fullmatch(inside + entry.name.removeprefix("._")):
            if not (_LITTER.fullmatch(entry.name) and entry.is_file()):
                yield inside + entry.name
        elif entry.is_dir() and not entry.is_symlink():
            yield from _foreign(entry, f"{inside}{entry.name}/")


def _stored_runs() -> list[RunFolder]:
    root = runs_folder()
    try:
        return [RunFolder(path) for path in root.iterdir() if not path.name.startswith(".") and is_run(path)]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StoreError(f"Cannot read {root}: {error.strerror}. Set VARIMP_RUNS to the folder of your runs.") from None

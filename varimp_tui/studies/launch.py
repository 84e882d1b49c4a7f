"""Finding a study by its name or plan, and setting a runner to work on it."""

import hashlib
from collections.abc import Mapping
from typing import Any

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.paths import runs_folder, typed_path
from varimp_tui.runs.files import write_record, writing
from varimp_tui.runs.folder import REPORT, STOP
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.process import spawn_runner
from varimp_tui.studies.catalog import STUDIES, plan_file
from varimp_tui.studies.folder import AGENDA, Agenda, StudyFolder
from varimp_tui.studies.plan import read_plan


def open_study(reference: str, file: str | None = None, overrides: Mapping[str, Any] | None = None) -> StudyFolder:
    """Check a built-in study or a plan, and say where it is kept. Nothing is written yet."""
    table = typed_path(file) if file else None
    if table and not table.is_file():
        raise UsageError(f"{table}: there is no such file.")
    if study := STUDIES.get(reference):
        if study.needs_file and not table:
            raise UsageError(f"This study runs on {study.needs_file}. Give the file: varimp study {reference} FILE")
        if table and not study.needs_file:
            raise UsageError(f"The study {reference} makes its own data, and takes no file.")
        plans = {name: read_plan(plan_file(name), overrides, table) for name in study.parts or [reference]}
        return StudyFolder(runs_folder() / "studies" / reference, Agenda(title=study.title, plans=plans))
    path = typed_path(reference)
    if not path.exists() and path.suffix != ".toml":
        hint = did_you_mean(reference, STUDIES) or " List the built-in ones with: varimp study"
        raise UsageError(f'There is no study or plan "{reference}".{hint}')
    plan = read_plan(path, overrides, table)
    # Named for the plan's place, not its text, so that an edited plan keeps the cells that it has done.
    name = f"{path.stem}-{hashlib.sha256(bytes(path.resolve())).hexdigest()[:6]}"
    return StudyFolder(runs_folder() / "studies" / name, Agenda(title=plan.title, plans={"": plan}))


def make_study_folder(folder: StudyFolder) -> None:
    with writing(folder.path):
        for place in (runs_folder(), folder.path.parent, folder.path):
            place.mkdir(mode=0o700, parents=True, exist_ok=True)


def start_study(folder: StudyFolder, detached: bool = True) -> None:
    """Start or resume the study and return at once. One that is already running is left to run."""
    if folder.is_running():
        return
    make_study_folder(folder)
    claim = Claim.take(folder.path)
    with claim.released_on_error(), writing(folder.path):
        (folder.path / STOP).unlink(missing_ok=True)
        write_record(folder.path / AGENDA, folder.agenda)
        write_record(folder.path / REPORT, folder.blank_report("running"))
    spawn_runner("varimp_tui.studies", claim, detached)

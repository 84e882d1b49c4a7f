"""A run folder as a watcher sees it. Nothing here imports NumPy, numba or Polars."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, Field

from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.messages import advice, command
from varimp_tui.core.paths import IN_MEMORY, MANIFEST, table_path
from varimp_tui.core.results.base import Record, Said, Telling
from varimp_tui.core.results.progress import Progress
from varimp_tui.core.results.report import FORMAT, Report
from varimp_tui.core.results.symbolic import Choices
from varimp_tui.core.settings.all import Settings, changed
from varimp_tui.runs.files import read_record, reading, writing
from varimp_tui.runs.lock import RUNNERS, Runner, living_runner
from varimp_tui.runs.upgrade import stored_notes, stored_settings, stored_table

STATE = "state.json"
REPORT = "report.json"
PROGRESS = "progress.json"
CHOICES = "choices.json"
STOP = "stop"
LOG = "runner.log"
DATA = "data"
STAGES = "stages"
CHECKPOINTS = "checkpoints"
ENTRIES = (MANIFEST, STATE, REPORT, PROGRESS, CHOICES, STOP, LOG, DATA, STAGES, CHECKPOINTS, RUNNERS)


class Versioned(Record):
    format: int


class Manifest(Versioned):
    """What was asked for. A folder that has this file is a run folder."""

    created: AwareDatetime
    source: str
    # Where `source` led, if to a file or a folder.
    file: str | None = None
    target: str
    command: str
    settings: dict[str, Any]
    versions: dict[str, str]
    fingerprint: str


class State(Telling):
    """How the last runner left the run. Still `running` if it died."""

    status: str = "running"
    outcome: str | None = None
    error: dict[str, Said] | None = None


class Summary(Record):
    """A run's line in a list. Its status is `unreadable` if the folder is damaged or from a later release."""

    id: str
    name: str | None = None
    status: str
    source: str = ""
    target: str = ""
    outcome: str | None = None
    created: datetime
    # Those that differ from the defaults, but for the target and the name.
    settings: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Folder:
    """What a runner works in: a run's folder, or a study's."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    def request_stop(self) -> None:
        """Ask the runner to stop, on whichever host it is. Returns at once."""
        with writing(self.path / STOP):
            (self.path / STOP).touch(mode=0o600)


@dataclass(frozen=True)
class RunFolder(Folder):
    @cached_property
    def created(self) -> datetime:
        try:
            return self.manifest().created.astimezone()
        except StoreError:
            changed = self.path.stat().st_mtime if self.path.exists() else 0
            return datetime.fromtimestamp(changed, UTC).astimezone()

    def manifest(self) -> Manifest:
        path = self.path / MANIFEST
        way_out = advice("The run cannot be opened. Delete it {}", command("remove", self.id)) * self.path.exists()
        found = read_record(path, Versioned, way_out).format
        if found > FORMAT:
            raise StoreError(f"Run {self.id} has format {found}, and this release reads {FORMAT}. Upgrade varimp.")
        return read_record(path, Manifest, way_out)

    def settings(self) -> Settings:
        stored = self.manifest().settings
        with reading(self.path / MANIFEST):
            return stored_settings(stored)

    def source(self) -> str:
        """The run's table, as it is reached from the present working folder."""
        manifest = self.manifest()
        if manifest.source == IN_MEMORY and not manifest.file:
            raise UsageError(f"Run {self.id} was made in Python, on a table in memory, which cannot be read again.")
        file = table_path(manifest.file) if manifest.file else None
        return file if file and file != table_path(manifest.source) else manifest.source

    def originals(self) -> list[str | Path]:
        """What no export may replace: the run's table, and its own files."""
        manifest = self.manifest()
        table = stored_table(manifest.source, manifest.file)
        return [*filter(None, [table]), *(self.path / name for name in ENTRIES)]

    def status(self) -> str:
        return self._standing()[0].status

    def summary(self) -> Summary:
        try:
            manifest, settings = self.manifest(), changed(self.settings())
        except StoreError:
            return Summary(id=self.id, status="unreadable", created=self.created)
        state, _ = self._standing()
        return Summary(
            id=self.id,
            name=settings.get("name"),
            status=state.status,
            source=manifest.source,
            target=manifest.target,
            outcome=state.outcome,
            created=self.created,
            settings={name: value for name, value in settings.items() if name not in ("name", "target")},
        )

    def progress(self) -> Progress:
        # The status is read first, so that the progress of a run that has ended is its last.
        status = self.status()
        try:
            progress = read_record(self.path / PROGRESS, Progress)
        except StoreError:  # It is not worth a sync to disk, so a power cut may leave it empty.
            progress = Progress()
        idle: dict[str, Any] = {} if status == "running" else {"compiling": False, "workers": []}
        return progress.model_copy(update={"status": status, **idle})

    def report(self) -> Report:
        """The findings so far: live, partial or final."""
        self.manifest()
        state, runner = self._standing()
        report = read_record(self.path / REPORT, Report, advice("Rebuild it {}", command("resume", self.id)))
        data = report.data
        data.notes = stored_notes(data, data.notes, [data.target, *data.inputs])
        for choice in self.choices().history:
            report = report.with_choice(choice)
        where = {"pid": runner.pid, "host": runner.host} if runner else {}
        return report.model_copy(
            update={"id": self.id, "created": self.created, "status": state.status, "error": state.error, **where}
        )

    def choices(self) -> Choices:
        path = self.path / CHOICES
        way_out = advice("Drop it {}", command("choose", self.id, "--undo"))
        return read_record(path, Choices, way_out) if path.exists() else Choices()

    def stage_file(self, stage: str) -> Path:
        return self.path / STAGES / f"{stage}.npz"

    def _standing(self) -> tuple[State, Runner | None]:
        # In this order, a runner that ends meanwhile is not taken for one that died.
        if runner := living_runner(self.path):
            return State(), runner
        try:
            state = read_record(self.path / STATE, State)
        except StoreError:
            state = State()
        if state.status != "running":
            return state, None
        # It may have been resumed between the two looks.
        runner = living_runner(self.path)
        return State(status="running" if runner else "interrupted"), runner

"""How far a running run has come."""

from pydantic import Field

from varimp_tui.core.results.base import Record


class StageProgress(Record):
    name: str
    # waiting, running or done.
    state: str = "waiting"
    # From 0 to 1.
    done: float = 0.0
    seconds: float = 0.0
    # Of a stage that waits, a guess from the table's size.
    seconds_left: float | None = None


class WorkerProgress(Record):
    # A process id, a thread, or an address in a cluster.
    name: str
    # The label of its task; empty when it is idle.
    task: str = ""
    tasks_done: int = 0


class Progress(Record):
    status: str = "running"
    compiling: bool = False
    # What the user should know of the runner's machine.
    notice: str = ""
    # As far as they are known.
    drivers: list[str] = Field(default_factory=list)
    stages: list[StageProgress] = Field(default_factory=list)
    workers: list[WorkerProgress] = Field(default_factory=list)
    # Rises whenever the run's report changes, so a watcher reads the report only then.
    revision: int = 0

    @property
    def names_drivers(self) -> bool:
        """Whether the run does so, now or later."""
        return any(stage.name == "drivers" for stage in self.stages)

    @property
    def seconds_left(self) -> float:
        """Roughly. Stages that run at the same time share the wait."""
        running = [stage.seconds_left or 0.0 for stage in self.stages if stage.state == "running"]
        waiting = [stage.seconds_left or 0.0 for stage in self.stages if stage.state == "waiting"]
        return max(running, default=0.0) + sum(waiting)

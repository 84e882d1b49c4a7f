"""What every executor offers, and the doing of one task."""

import secrets
import traceback
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.messages import advice, setting
from varimp_tui.core.results.progress import WorkerProgress
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.work import Task
from varimp_tui.data.dataset import Dataset

# A task is given up after it has lost this many workers.
ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class Job:
    """What the tasks of one run have in common. It reaches each worker once."""

    data: Dataset
    settings: Settings
    # The modules of its stages, each of which has a `warm_up`.
    modules: Sequence[str]
    # A file that holds `data.x`, which workers on this machine map into memory instead.
    inputs_file: Path | None = None
    key: str = field(default_factory=lambda: secrets.token_hex(8), init=False)


class Executor(Protocol):
    """Several threads may use one executor, each with its own job."""

    def connect(self) -> None:
        """Reach the workers, or raise a VarimpError. Calling it again does nothing."""

    def expect(self, job: Job) -> None:
        """Let workers start, without waiting for them."""

    def prepare(self, job: Job, modules: Sequence[str]) -> None:
        """Wait until the workers have the kernels of these, among the job's modules."""

    def capacity(self) -> int:
        """How many tasks can run at once."""

    def submit(self, job: Job, task: Task) -> Future[Arrays]: ...

    def workers(self) -> list[WorkerProgress]: ...

    def close(self) -> None:
        """Drop all tasks, and end every process that this executor started."""


def perform(data: Dataset, task: Task) -> Arrays:
    """Do a task, wherever it has landed. A failure becomes an error that can travel back and be shown."""
    try:
        with np.errstate(all="ignore"):
            return {name: np.asarray(value) for name, value in task.function(data, *task.arguments).items()}
    except VarimpError:
        raise
    except Exception as error:
        failure = VarimpError(f"{name_of(task)} failed: " + cause_of(error))
        failure.add_note(traceback.format_exc())
        raise failure from None


def name_of(task: Task) -> str:
    return f'The task "{task.label or task.function.__name__}"'


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory." + advice("Use fewer rows or inputs, or lower {}.", setting("workers"))
    return traceback.format_exception_only(error)[0].strip().splitlines()[0]

"""How a stage gets its tasks done without knowing what executes them.

A stage is a function `(data, settings, work, ...) -> StageOutput`. It hands tasks to `work.map` and merges what
comes back in order, so the executor, the number of workers and resuming cannot change its answer. To resume, the
stage simply runs again: tasks that were already done come back from their checkpoints.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from varimp_tui.core.arrays import Arrays

if TYPE_CHECKING:
    from varimp_tui.core.results.report import Findings


class Stopped(Exception):
    """Raised by `Work.map` when the run is told to stop. A stage catches it to return what it has so far."""


@dataclass(frozen=True)
class Task:
    """One pure call, `function(data, *arguments)`, of about a second or less where the data allow.

    `function` is defined at the top of a module. `arguments` are numbers, text, None, arrays, settings, and
    tuples, lists, dicts or dataclasses of those: a checkpoint is found again by a hash of them.
    """

    function: Callable[..., Arrays]
    arguments: tuple[Any, ...] = ()
    label: str = ""
    # Whether other stages wait for it, so that it goes before the tasks that are queued.
    is_urgent: bool = False


@dataclass
class StageOutput:
    """What a stage adds to the report, and the arrays to store beside it."""

    findings: Findings
    arrays: Arrays = field(default_factory=dict)


# Waits for another stage to end, and gives its output; None if the run has no such stage. It may raise `Stopped`.
Later = Callable[[], StageOutput | None]


def never() -> None:
    """The `Later` of a stage that does not run."""


class Work(Protocol):
    def map(self, tasks: Iterable[Task]) -> Iterator[Arrays]:
        """Run tasks side by side and yield their results in order. Leaving the loop drops the rest."""

    def report(self, done: float, live: Callable[[], Findings] | None = None) -> None:
        """Say what share of the stage is done. `live` gives the findings so far; it is called rarely."""

    def elapsed(self) -> float:
        """Seconds spent in this stage, compiling aside. It may shape a result only under a limit in time."""


def all_done(work: Work, tasks: Sequence[Task], start: float = 0.0, end: float = 1.0) -> list[Arrays]:
    """Their results. Meanwhile the share of the stage that is done goes from `start` to `end`."""
    results = []
    for result in work.map(tasks):
        results.append(result)
        work.report(start + (end - start) * len(results) / len(tasks))
    return results


class SerialWork:
    """Runs each task in the calling thread."""

    def __init__(self, data: Any) -> None:
        self._data, self._start = data, time.perf_counter()

    def map(self, tasks: Iterable[Task]) -> Iterator[Arrays]:
        for task in tasks:
            yield task.function(self._data, *task.arguments)

    def report(self, done: float, live: Callable[[], Findings] | None = None) -> None:
        pass

    def elapsed(self) -> float:
        return time.perf_counter() - self._start

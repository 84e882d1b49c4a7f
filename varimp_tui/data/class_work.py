"""Tasks on one class against the rest, for the stages that can model only one number."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.results.report import Findings
from varimp_tui.core.work import Task, Work
from varimp_tui.data.dataset import Dataset


class ClassWork:
    """A `Work` whose tasks get `data.against_rest(label)`, and whose clock runs only while they do."""

    def __init__(
        self, work: Work, data: Dataset, label: int, on_progress: Callable[[float], None] | None = None
    ) -> None:
        self._work, self._label, self._name, self._on_progress = work, label, data.classes[label], on_progress
        self._seconds = 0.0
        self._since: float | None = None

    def map(self, tasks: Iterable[Task]) -> Iterator[Arrays]:
        self._since = self._work.elapsed()
        try:
            yield from self._work.map(map(self._on_class, tasks))
        finally:
            self._seconds, self._since = self.elapsed(), None

    def report(self, done: float, live: Callable[[], Findings] | None = None) -> None:
        """One class's findings are not the stage's, so they are not passed on."""
        if self._on_progress:
            self._on_progress(done)

    def elapsed(self) -> float:
        return self._seconds + (0.0 if self._since is None else self._work.elapsed() - self._since)

    def _on_class(self, task: Task) -> Task:
        arguments = (self._label, task.function.__module__, task.function.__name__, task.arguments)
        return replace(task, function=against_rest, arguments=arguments, label=f"{self._name}: {task.label}")


def against_rest(data: Dataset, label: int, module: str, function: str, arguments: tuple[Any, ...]) -> Arrays:
    return getattr(import_module(module), function)(data.against_rest(label), *arguments)

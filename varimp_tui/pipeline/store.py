"""Where a run keeps its data and what its stages gave. This one is in memory; `runs` has one in a folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.paths import table_path
from varimp_tui.core.results.base import Record
from varimp_tui.core.results.report import DataReport, Findings, Report
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.sources import command_line
from varimp_tui.core.work import StageOutput
from varimp_tui.pipeline.stages import Stage, stages_of

if TYPE_CHECKING:
    from varimp_tui.data.dataset import Dataset
    from varimp_tui.data.prepare.recipe import Prepared, Recipe
    from varimp_tui.parallel.dispatcher import SavedResults


class Stored(Protocol):
    """What a run keeps beside its report, for predicting and drawing."""

    @property
    def prepared(self) -> Prepared: ...

    @property
    def data(self) -> Dataset:
        """As the models saw it."""

    @property
    def recipe(self) -> Recipe: ...

    @property
    def omitted(self) -> Arrays:
        """As `Prepared.omitted`."""

    def arrays(self, stage: str) -> Arrays:
        """Empty for a stage that has stored nothing."""


@dataclass(eq=False)
class Analysis:
    """A report, and what it was found from."""

    report: Report
    stored: Stored


class StageRecord(Record):
    findings: Findings
    seconds: float
    # False for what a stopped stage had so far, which was the share `done` of its work.
    whole: bool
    done: float
    budget: dict[str, Any]


@dataclass
class StageResult:
    record: StageRecord
    arrays: Arrays

    @property
    def output(self) -> StageOutput:
        return StageOutput(self.record.findings, self.arrays)


class Store:
    # Whether someone is shown the findings of a stage while it runs.
    is_watched = False
    # Set while a whole search is redone with more budget: the old result stands until the new one is whole.
    is_improving = False
    # Whether watchers already have the report of that result.
    report_stands = False
    # A file that holds `prepared.data.x`.
    inputs_file: Path | None = None

    def __init__(self, prepared: Prepared, settings: Settings) -> None:
        self.prepared, self.settings = prepared, settings
        self.data, self.recipe, self.omitted = prepared.data, prepared.recipe, prepared.omitted
        # Found now, since the working folder may change before the result is saved or exported.
        self.file = table_path(prepared.source)
        self.blank = blank_report(prepared, settings)
        self.results: dict[str, StageResult] = {}

    @property
    def stages(self) -> list[Stage]:
        return stages_of(self.prepared.data, self.settings)

    def arrays(self, stage: str) -> Arrays:
        return self.results[stage].arrays if stage in self.results else {}

    def share_kept(self, stage: Stage) -> float:
        result = self.results.get(stage.name)
        return result.record.done if result and result.record.budget == stage.budget_in(self.settings) else 0.0

    def is_done(self, stage: Stage) -> bool:
        result = self.results.get(stage.name)
        return result is not None and result.record.whole and result.record.budget == stage.budget_in(self.settings)

    def report(self, *latest: Findings) -> Report:
        records = {stage.name: kept.record for stage in self.stages if (kept := self.results.get(stage.name))}
        report = self.blank.model_copy(update={"seconds": {name: each.seconds for name, each in records.items()}})
        for findings in (*(each.findings for each in records.values()), *latest):
            report = report.merged(findings)
        return report

    def begin(self, stage: Stage) -> SavedResults | None:
        """The stage is about to run, with these checkpoints."""
        return None

    def keep(self, stage: Stage, result: StageResult) -> None:
        self.results[stage.name] = result

    def settle(self) -> None:
        """Every stage is done."""


def blank_report(prepared: Prepared, settings: Settings) -> Report:
    """The report of a run that has found nothing yet."""
    from varimp_tui.core.responses import Classes

    data, response = prepared.data, prepared.data.response
    described = DataReport(
        source=prepared.source,
        target=data.target,
        rows=data.rows,
        inputs=data.names,
        weights=prepared.recipe.weights,
        notes=list(prepared.notes),
    )
    if history := prepared.recipe.history:
        described.order, (described.step, described.step_unit) = (
            history.timeline.column or "file",
            history.timeline.pace,
        )
    if isinstance(response, Classes):
        described.task, described.positive = "classification", data.classes[data.positive]
        described.classes, described.class_shares = list(data.classes), response.shares.tolist()
    return Report(
        status="running",
        data=described,
        warnings=list(prepared.warnings),
        settings=settings.model_dump(mode="json"),
        command=command_line(prepared.source, settings),
    )

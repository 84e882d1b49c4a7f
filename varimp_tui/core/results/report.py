"""The report of a run: what `--json` prints and the run folder stores."""

import json
from typing import Any, Self

from pydantic import Field

from varimp_tui.core.results.base import Accuracy, Number, Record
from varimp_tui.core.results.forest import ForestReport
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.results.symbolic import Choice, SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Judgement, Subset

FORMAT = 1


class Findings(Record):
    """What stages find. Each fills its own fields; a field is None when its method did not run."""

    outcome: str | None = None
    conclusion: Conclusion | None = None
    verdict: dict[str, Judgement] | None = None
    subsets: list[Subset] | None = None
    importance: dict[str, Importance] = Field(default_factory=dict)
    forest: ForestReport | None = None
    symbolic: SymbolicReport | None = None
    # Cross-validated error of each baseline that predicts.
    baselines: dict[str, Accuracy] | None = None
    # Error of "forest" and "symbolic" on the rows of --holdout.
    holdout: dict[str, Accuracy] | None = None
    # Reasons to distrust something above, as plain sentences.
    warnings: list[str] = Field(default_factory=list)

    def merged(self, later: "Findings") -> Self:
        """These findings with a later stage's added."""
        update = {name: value for name in Findings.model_fields if (value := getattr(later, name)) is not None}
        update["importance"] = {**self.importance, **later.importance}
        update["warnings"] = list(dict.fromkeys([*self.warnings, *later.warnings]))
        return self.model_copy(update=update)

    @property
    def drivers(self) -> list[str]:
        """Largest effect first."""
        verdict = self.verdict or {}
        named = [name for name, judgement in verdict.items() if judgement.role == "driver"]
        return sorted(named, key=lambda name: -verdict[name].effect)


class DataReport(Record):
    # The path or built-in name that the table came from.
    source: str = ""
    target: str
    rows: int
    inputs: list[str]
    notes: list[str] = Field(default_factory=list)


class Report(Findings):
    format: int = FORMAT
    id: str = ""
    # running, finished, stopped, interrupted (its runner died) or failed.
    status: str = "finished"
    # Of the runner, while the run is running.
    pid: int | None = None
    host: str | None = None
    # The kind and message of what made the run fail.
    error: dict[str, str] | None = None
    data: DataReport
    settings: dict[str, Any] = Field(default_factory=dict)
    # The command that repeats the run.
    command: str = ""
    # Each stage's wall time, without reading the file or loading and compiling kernels.
    seconds: dict[str, Number] = Field(default_factory=dict)

    def with_choice(self, choice: Choice) -> Self:
        """With the user's formula in place of the search's."""
        if self.symbolic is None or choice.model.held_out is None:
            return self
        old, new = (model.noise and model.noise.warning for model in (self.symbolic.chosen, choice.model))
        figures = {**choice.model.held_out.model_dump(), "chosen": choice.model, "chosen_by": "user"}
        kept = self.model_copy(update={"warnings": [warning for warning in self.warnings if warning != old]})
        return kept.merged(
            Findings(
                symbolic=self.symbolic.model_copy(update=figures),
                importance=choice.importance,
                holdout={**(self.holdout or {}), "symbolic": choice.holdout} if choice.holdout else None,
                warnings=[new] if new else [],
            )
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values with no NaN, and no key for a method that did not run."""
        values = json.loads(self.model_dump_json())
        order = dict.fromkeys(["format", "id", "status", "outcome", "data", *values])
        return {key: values[key] for key in order if values[key] is not None}

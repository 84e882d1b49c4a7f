"""The report of a run: what `--json` prints and the run folder stores."""

import re
from datetime import datetime
from typing import Any, Self

from pydantic import Field

from varimp_tui.core.messages import kind_of
from varimp_tui.core.results.base import Accuracy, Number, Said, Telling, sometimes
from varimp_tui.core.results.effects import Effect, Interaction, IntervalWidths
from varimp_tui.core.results.forest import ForestReport
from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.symbolic import Choice, SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Judgement, Subset, in_formula

FORMAT = 3
_HEADLINES = ("forest.shuffle", "symbolic.fitness")

# While a run on more inputs than the first goes on, its report has so many of each measure.
_WIDE, _LEADING = 1000, 100


class Findings(Telling):
    """What stages find. Each fills its own fields; a field is None when its method did not run."""

    outcome: str | None = None
    conclusion: Conclusion | None = None
    verdict: dict[str, Judgement] | None = None
    subsets: list[Subset] | None = None
    # Of each driver.
    effects: dict[str, Effect] | None = None
    # Strongest first.
    interactions: list[Interaction] | None = None
    # Of the "drivers", the "forest" and the "formula".
    intervals: dict[str, IntervalWidths] | None = None
    importance: dict[str, Importance] = Field(default_factory=dict)
    forest: ForestReport | None = None
    symbolic: SymbolicReport | None = None
    # Cross-validated error of each baseline that predicts.
    baselines: dict[str, Accuracy] | None = None
    # Error of "forest", "symbolic" and the drivers of the "verdict" on the rows of --holdout.
    holdout: dict[str, Accuracy] | None = None
    # Reasons to distrust something above, as plain sentences.
    warnings: list[Said] = Field(default_factory=list)

    def merged(self, later: "Findings") -> Self:
        """These findings with a later stage's added."""
        update = {name: value for name in Findings.model_fields if (value := getattr(later, name)) is not None}
        update["importance"] = {**self.importance, **later.importance}
        update["holdout"] = {**(self.holdout or {}), **(later.holdout or {})} or None
        kept = self.warnings
        before, after = (each.symbolic.searches if each.symbolic else [] for each in (self, later))
        for old, new in zip(before, after, strict=False):
            if old.chosen.formula != new.chosen.formula:
                # What was said of a formula goes with it.
                said = old.chosen.noise and old.chosen.noise.warning
                kept = [each for each in kept if kind_of(each) != "poor fit" and each != said]
        update["warnings"] = list(dict.fromkeys([*kept, *later.warnings]))
        return self.model_copy(update=update)

    @property
    def drivers(self) -> list[str]:
        """The one with the largest share comes first."""
        verdict = self.verdict or {}
        named = [name for name, judgement in verdict.items() if judgement.role == "driver"]
        return sorted(named, key=lambda name: (-abs(verdict[name].share or 0), -verdict[name].effect))

    @property
    def adjusted(self) -> list[str]:
        return [name for name, judgement in (self.verdict or {}).items() if judgement.role == "adjusted"]

    @property
    def enough(self) -> Subset | None:
        """The fewest drivers that predict nearly as well as all."""
        size = self.conclusion.recommended if self.conclusion else None
        return next((subset for subset in self.subsets or [] if len(subset.inputs) == size), None)

    @property
    def is_open(self) -> bool:
        """Whether the verdict could not say that the drivers suffice."""
        return self.outcome in ("diffuse", "too-few-rows")

    @property
    def needed(self) -> list[str]:
        """The inputs to keep: the drivers and, unless those are known to suffice, the undecided."""
        undecided = (name for name, judgement in (self.verdict or {}).items() if judgement.role == "undecided")
        return [*self.drivers, *self.adjusted, *(undecided if self.is_open else ())]


def headline_measures(findings: Findings) -> list[str]:
    """The two measures to show first: the forest's and the search's or, failing those, other methods'."""
    first_of_method: dict[str, str] = {}
    for name in (*_HEADLINES, *findings.importance):
        if name in findings.importance and not name.startswith("formula."):
            first_of_method.setdefault(name.partition(".")[0], name)
    return list(first_of_method.values())[:2]


class DataReport(Telling):
    # The path or built-in name that the table came from.
    source: str = ""
    target: str
    rows: int
    inputs: list[str]
    # regression or classification.
    task: str = "regression"
    # In the order of their labels, with the share of the rows that each has.
    classes: list[str] | None = sometimes()
    class_shares: list[Number] | None = sometimes()
    # The class that `symbolic.chosen` gives the log-odds of.
    positive: str | None = sometimes()
    # The column of row weights.
    weights: str | None = sometimes()
    # Of a log: its column of time, or "file"; and how long a step is, in a unit such as "hour".
    order: str | None = None
    step: Number | None = sometimes()
    step_unit: str | None = sometimes()
    notes: list[Said] = Field(default_factory=list)

    def event(self, label: str) -> str:
        """A class, with the target's name if the label says nothing without it: `survived=1`."""
        is_bare = re.fullmatch(r"(?i)[-+]?[\d.]+|yes|no|true|false|[yntf]", label)
        return f"{self.target}={label}" if is_bare else label


class Report(Findings):
    format: int = FORMAT
    id: str = ""
    # Of a stored run, from its manifest.
    created: datetime | None = Field(None, exclude=True)
    # running, finished, stopped, interrupted (its runner died) or failed.
    status: str = "finished"
    # Of the runner, while the run is running.
    pid: int | None = None
    host: str | None = None
    # The kind and message of what made the run fail.
    error: dict[str, Said] | None = None
    data: DataReport
    settings: dict[str, Any] = Field(default_factory=dict)
    # The command that repeats the run.
    command: str = ""
    # Each stage's wall time, without reading the file or loading and compiling kernels.
    seconds: dict[str, Number] = Field(default_factory=dict)

    @property
    def formula_target(self) -> str:
        """What stands to the left of a formula."""
        label = self.symbolic.label if self.symbolic else None
        return self.data.target if label is None else f"log-odds({self.data.event(label)})"

    def for_class(self, label: str | None) -> Self:
        """Of more than two classes: as if the search for this one were the run's only search."""
        if label is None or not self.symbolic or not self.symbolic.by_class:
            return self
        return self.model_copy(update={"symbolic": self.symbolic.by_class[label]})

    def with_choice(self, choice: Choice) -> Self:
        """With the user's formula in place of the search's."""
        search = self.for_class(choice.label).symbolic
        if self.symbolic is None or search is None or choice.model.held_out is None:
            return self
        new = choice.model.noise and choice.model.noise.warning
        figures = choice.model.held_out.figures()
        search = search.model_copy(update={**figures, "chosen": choice.model, "chosen_by": "user"})
        if self.symbolic.by_class and choice.held_out:
            by_class = {**self.symbolic.by_class, choice.label or "": search}
            search = SymbolicReport.of_classes(by_class, self.symbolic.label or "", choice.held_out)
        elif choice.held_out:
            search = search.model_copy(update=choice.held_out.figures())
        kept = self.model_copy()
        if self.intervals:
            kept.intervals = {model: widths for model, widths in self.intervals.items() if model != "formula"}
            kept.intervals |= {"formula": choice.intervals} if choice.intervals else {}
        return kept.merged(
            Findings(
                symbolic=search,
                verdict=self.verdict and in_formula(self.verdict, search.variables),
                importance=choice.importance,
                holdout={"symbolic": choice.holdout} if choice.holdout else None,
                warnings=[new] if new else [],
            )
        )

    def abridged(self) -> Self:
        """Of a wide table, with only the inputs that lead in some measure or have a role: it is rewritten often."""
        if len(self.data.inputs) <= _WIDE:
            return self
        kept = {name for scores in self.importance.values() for name in ranking(scores)[:_LEADING]}
        kept |= {name for name, judgement in (self.verdict or {}).items() if judgement.role in ("driver", "stand-in")}
        importance = {
            measure: {name: score for name, score in scores.items() if name in kept}
            for measure, scores in self.importance.items()
        }
        verdict = self.verdict and {name: judgement for name, judgement in self.verdict.items() if name in kept}
        return self.model_copy(update={"importance": importance, "verdict": verdict})

    def to_json(self) -> dict[str, Any]:
        """Plain values with no NaN, and no key for a method that did not run."""
        values = super().to_json()
        order = dict.fromkeys(["format", "id", "status", "outcome", "data", *values])
        return {key: values[key] for key in order if values[key] is not None}

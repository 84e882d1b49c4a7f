"""What runs of formats 1 and 2 mean today. No other module knows them.

Their files are never rewritten for that: each part is brought up to date as it is read. What they merely lack, such as
a driver's `share`, stays absent.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varimp_tui.core.messages import private
from varimp_tui.core.results.base import Accuracy, Telling
from varimp_tui.core.results.verdict import DriverFigures
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.meaning import HOUR, Meaning
from varimp_tui.data.names import quoted

if TYPE_CHECKING:
    from varimp_tui.core.arrays import Arrays
    from varimp_tui.core.results.report import Findings, Report
    from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
    from varimp_tui.pipeline.store import StageResult

# What format 1 meant before a setting existed, where that is not the default.
_WHEN_NOT_STORED = {"loss": "squared", "impute": "mean", "auto_groups": False, "splits": "exact"}
# It let these be of any size. Past their limit, all values mean the same.
_LIMITED_LATER = ("cascades", "time", "leaf_size", "skip_lines", "skip_footer")
# A note quotes cells where it names their line, or gives an example.
_QUOTES_CELLS = re.compile(r'\b(?:[Ll]ine|[Rr]ow)s? \d|(?:as in|such as) "')
# Or it opens with a far value, which it offers as a code for missing.
_FAR_VALUE = re.compile(r"^(\S+)( .*--na=)\1")


def stored_settings(stored: Mapping[str, Any]) -> Settings:
    """Those of a run of this or any other release."""
    values = {**_WHEN_NOT_STORED, **stored}
    for name in _LIMITED_LATER:
        if isinstance(values.get(name), int | float):
            values[name] = min(values[name], 10**9)
    return Settings.model_validate({name: values[name] for name in Settings.model_fields if name in values})


def stored_table(source: str, file: str | None) -> str | None:
    """Where a run's table is. Of a folder of Parquet files, earlier runs have only the name that it was given by."""
    return file or (source if Path(source).is_dir() else None)


def stored_notes(record: Telling, notes: list[str], names: Sequence[str]) -> list[str]:
    """Before format 3 a note was only text, which did not mark the cells that it quotes. `names` are no cells."""

    def unquoted(note: str) -> str:
        if not _QUOTES_CELLS.search(note):
            return _FAR_VALUE.sub(r"A value\2…", note)
        # From the first quote to the last between two names, since a cell may hold quotes itself.
        parts = re.split("(" + "|".join(['^"[^"]*"', *(re.escape(quoted(name)) for name in names)]) + ")", note)
        return "".join(part if at % 2 else re.sub('".*"', '"…"', part) for at, part in enumerate(parts))

    if "messages" in record.model_fields_set:
        return notes
    return [private(note, unquoted(note)) for note in notes]


def stored_recipe(recipe: Recipe, source: str, notes: Sequence[str], has_lines: bool) -> Recipe:
    """Before format 3 a cell's meaning was not stored. It depended on the kind of source that the run was fitted on."""
    if any("meaning" in step.model_fields_set for step in recipe.inputs):
        return recipe
    is_first = "keeps_gaps" not in recipe.model_fields_set
    is_of_r = re.search(r"(?i)\.(rds|rda|rdata)(\.(gz|bz2|xz|zip))?$", source) is not None
    # Frames and Parquet had seconds, and workbooks hours. R's durations each kept their unit, and text had none.
    seconds = None if is_of_r or recipe.separator else HOUR if has_lines and not is_first else 1.0

    def is_noted(name: str, words: str) -> bool:
        return any(words in note and quoted(name) in note for note in notes)

    def upgraded(step: InputRecipe) -> InputRecipe:
        form = step.date_format or ""
        units = (re.search(r'as written beside "(.*)"', note) for note in notes if quoted(step.name) in note)
        meaning = Meaning(
            holds="durations" if is_noted(step.name, "Read durations as hours") else "numbers",
            unit=next((found[1] for found in units if found), ""),
            has_decimal_commas=recipe.has_decimal_commas or recipe.reading.get("decimal") == "comma",
            is_scaled=step.name in getattr(recipe, "scaled", ()),
            seconds=seconds,
            # Only format 2 kept a zone's clock, and only in Parquet and Arrow, whose dates came without their offsets.
            is_local=not (is_first or is_of_r or re.search("%[#:]*z", form)),
            is_shortest=False,
            wraps=True,
        )
        return step.model_copy(update={"meaning": meaning, "date_format": form + " from 1970" * ("%y" in form) or None})

    steps = {part: tuple(map(upgraded, getattr(recipe, part))) for part in ("inputs", "sources")}
    # Text that was not Unicode was taken for Windows-1252, and its labels are known in that spelling.
    return recipe.model_copy(update={**steps, "encoding": recipe.reading.get("encoding", "cp1252")})


def stored_input(stored: Mapping[str, Any], step: InputRecipe) -> dict[str, Any]:
    """Format 1 has no cycles. Before format 3, only the recipe tells how an input was read."""
    return {"cycles": (), "date_format": step.date_format, "meaning": step.meaning, **stored}


def stored_arrays(stage: str, arrays: Arrays) -> Arrays:
    import numpy as np

    if stage == "verdict" and "selection" in arrays:
        # Format 2 kept a recipe for refitting, and no model. Such a run predicts with its forest.
        return {}
    if stage == "symbolic" and not any(name.startswith("fold_formulas") for name in arrays):
        # Format 1 did not keep what each fold found.
        return arrays | {"fold_formulas": np.array([], str), "formula_folds": np.array([], int)}
    return arrays


def figures_before_shares(report: Report) -> DriverFigures | None:
    """A verdict from before format 3 has no shares, so its page shows what each driver adds."""
    judged = {name: (report.verdict or {})[name] for name in report.drivers}
    if all(each.share is not None for each in judged.values()):
        return None
    is_logarithmic = report.conclusion and report.conclusion.logarithmic
    lost = "variation lost without it (log scale)" if is_logarithmic else "explained variation lost without it"
    return DriverFigures("Adds", {name: each.effect for name, each in judged.items()}, f"Adds: {lost}.")


def accuracy_of_a_refit(findings: Findings) -> Accuracy | None:
    """Such a verdict has the drivers' R² in its conclusion, and their error among its subsets."""
    if not findings.conclusion or (r2 := findings.conclusion.drivers_r2) is None:
        return None
    size = len(findings.drivers)
    return Accuracy(rmse=next((one.rmse for one in findings.subsets or () if len(one.inputs) == size), math.nan), r2=r2)


def headline_accuracy(findings: Findings) -> Accuracy | None:
    """The drivers' score, if the answer leads with it. Before format 3 it did so only where they suffice."""
    own = findings.conclusion.by_drivers if findings.conclusion else None
    return own or (accuracy_of_a_refit(findings) if findings.outcome == "drivers" else None)


def marks_unusual_rows(report: Report) -> bool:
    """Before format 3, `outside` meant beyond some input's range, and nothing else."""
    return report.format >= 3


def resumed_results(results: dict[str, StageResult], holdout: Mapping[str, Accuracy], wants_effects: bool) -> None:
    """Before format 3 a verdict has no model, which effects are read off and the `holdout` is scored with.

    So it is found again if the effects are still to come. Otherwise it stands, with the score that it had.
    """
    if not (verdict := results.get("verdict")) or "model" in verdict.arrays or not verdict.record.findings.drivers:
        return
    if wants_effects and not ("effects" in results and results["effects"].record.whole):
        del results["verdict"]
    elif "verdict" in holdout:
        verdict.record.findings.holdout = {"verdict": holdout["verdict"]}

"""CSV that a spreadsheet can open without running any of it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import visible
from varimp_tui.views.result.importance import joint_ranking
from varimp_tui.views.result.status import absence

if TYPE_CHECKING:
    import polars as pl

    from varimp_tui.data.prepare.recipe import Recipe
    from varimp_tui.pipeline.store import Analysis

# Some spreadsheets also take the full-width signs, and skip blanks before any of them.
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]")
# A unit of letters and signs can name no cell and call no function.
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?[%°µ²³€£a-zA-Z]{0,6}")
_QUARTILES = ("q1", "median", "q3")


def safe_cell(text: str) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe, its sign for "this is text"."""
    text = visible(text)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def inputs_csv(report: Report) -> str:
    """A row for each input: its verdict, and its score and share under every measure."""
    inputs = list(dict.fromkeys([*joint_ranking(report, headline_measures(report)), *report.data.inputs]))
    columns: dict[str, Sequence[str | float | None]] = {"input": inputs}
    if report.verdict:
        judged = [report.verdict.get(name) for name in inputs]
        for field in ("role", "p", "effect", "follows", "reason"):
            columns[field] = [getattr(judgement, field, None) for judgement in judged]
    for measure, importance in report.importance.items():
        scores = [importance.get(name) for name in inputs]
        for field in ("score", "share"):
            columns[f"{measure}.{field}"] = [getattr(score, field, None) for score in scores]
        spreads = [score.quartiles if score else None for score in scores]
        for index, quartile in enumerate(_QUARTILES if any(spreads) else ()):
            columns[f"{measure}.{quartile}"] = [spread[index] if spread else None for spread in spreads]
    if report.verdict:
        # Last, so that every other column keeps its place.
        for field in ("stability", "bound"):
            columns[field] = [getattr(judgement, field, None) for judgement in judged]
    if report.effects:
        for field in ("direction", "size"):
            columns[field] = [getattr(report.effects.get(name), field, None) for name in inputs]
    if report.verdict:
        columns["share"] = [getattr(judgement, "share", None) for judgement in judged]
    return _written([list(columns), *zip(*columns.values(), strict=True)])


def reduced_csv(result: Analysis) -> str:
    """The drivers and the target, with every row and no cell filled. If those do not suffice, the undecided too."""
    from varimp_tui.data.prepare.inverse import restored

    report = result.report
    if not (kept := set(report.needed)) or report.outcome == "too-few-rows":
        why = report.conclusion.summary if report.conclusion else absence(report, "verdict")
        raise UsageError(f"No columns are recommended, so there is no reduced table. {why}")
    return safe_csv(restored(result.stored.data, result.stored.recipe, result.stored.omitted, kept))


def csv_like(recipe: Recipe, table: pl.DataFrame) -> str:
    """With the separator, the decimal mark and the units of the run's file, so that its rows can be added to that."""
    separator = recipe.separator if recipe.separator and len(recipe.separator.encode()) == 1 else ","
    columns = table.to_dict()
    for step in (step for step in recipe.inputs if step.meaning.unit and step.name in columns):
        mark = "," if recipe.has_decimal_commas else "."
        columns[step.name] = columns[step.name].cast(str).str.replace(".", mark, literal=True) + step.meaning.unit
    return safe_csv(columns, separator, recipe.has_decimal_commas)


def safe_csv(columns: Mapping[str, pl.Series], separator: str = ",", decimal_comma: bool = False) -> str:
    import polars as pl

    body = pl.DataFrame([_safe_column(column).alias(str(at)) for at, column in enumerate(columns.values())])
    return _written([columns], separator) + body.write_csv(
        include_header=False, separator=separator, decimal_comma=decimal_comma
    )


def _safe_column(column: pl.Series) -> pl.Series:
    if column.dtype.to_python() is not str:
        return column
    return column.replace({label: safe_cell(label) for label in column.drop_nulls().unique()})


def _written(rows: Iterable[Iterable[str | float | None]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: str | float | None) -> str | float:
    if isinstance(value, str):
        return safe_cell(value)
    return value if value is not None and math.isfinite(value) else ""

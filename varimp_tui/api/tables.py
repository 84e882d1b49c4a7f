"""A report's parts as tidy tables. Each keeps its columns and their types when it has no rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from varimp_tui.core.results.effects import Effect
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Report
from varimp_tui.views.result.effects import positions
from varimp_tui.views.result.roles import by_role

_TEXT, _NUMBER, _COUNT, _FLAG, _NAMES = pl.String(), pl.Float64(), pl.Int64(), pl.Boolean(), pl.List(pl.String)


def _table(rows: Iterable[Mapping[str, Any]], **schema: pl.DataType) -> pl.DataFrame:
    """What a row lacks, and NaN, is null."""
    return pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row").fill_nan(None)


def importance_table(report: Report) -> pl.DataFrame:
    measures, verdict = report.importance, report.verdict
    first = ranking(next(iter(measures.values()), {}))
    names = list(dict.fromkeys([*report.drivers, *first, *report.data.inputs]))
    shares = [
        pl.Series(measure, [scores[name].share if name in scores else 0.0 for name in names])
        for measure, scores in measures.items()
    ]
    if not verdict:
        return pl.DataFrame([pl.Series("input", names, _TEXT), *shares])
    judged = ({"input": name, **dict(verdict.get(name, ()))} for name in names)
    name, role, *evidence = _table(judged, input=_TEXT, role=_TEXT, p=_NUMBER, effect=_NUMBER)
    return pl.DataFrame([name, role, *shares, *evidence])


def verdict_table(report: Report) -> pl.DataFrame:
    verdict, effects = report.verdict or {}, report.effects or {}
    names = (name for members in by_role(report).values() for name in members)
    return _table(
        ({"input": name, **dict(verdict[name]), **dict(effects.get(name, ()))} for name in names),
        input=_TEXT,
        role=_TEXT,
        direction=_TEXT,
        **dict.fromkeys(("size", "size_low", "size_high", "effect", "bound", "p", "stability"), _NUMBER),
        follows=_TEXT,
        interchangeable=_NAMES,
        reason=_TEXT,
        share=_NUMBER,
    )


def front_table(report: Report) -> pl.DataFrame:
    rows = (
        {**dict(model), "model": place, "label": search.label, "chosen": model.formula == search.chosen.formula}
        for search in (report.symbolic.searches if report.symbolic else ())
        for place, model in enumerate(search.front, 1)
    )
    return _table(
        rows,
        model=_COUNT,
        **_label(report),
        chosen=_FLAG,
        size=_COUNT,
        complexity=_COUNT,
        error=_NUMBER,
        held_out_error=_NUMBER,
        formula=_TEXT,
        variables=_NAMES,
    )


def subsets_table(report: Report) -> pl.DataFrame:
    enough = report.enough
    rows = ({**dict(subset), "size": len(subset.inputs), "enough": subset is enough} for subset in report.subsets or ())
    return _table(rows, size=_COUNT, rmse=_NUMBER, enough=_FLAG, inputs=_NAMES)


def effects_table(report: Report) -> pl.DataFrame:
    def points(name: str, aspect: str | None, effect: Effect) -> Iterator[dict[str, Any]]:
        along = positions([point.at for point in effect.curve], effect.axis).tolist()
        for point, at in zip(effect.curve, along, strict=True):
            level = None if effect.axis == "number" else str(point.at)
            yield {**dict(point), "input": name, "aspect": aspect, "label": effect.label, "at": at, "level": level}

    rows = (
        point
        for name, effect in (report.effects or {}).items()
        for of_class in (effect.by_class or {"": effect}).values()
        for aspect, curve in [(None, of_class), *(of_class.aspects or {}).items()]
        for point in points(name, aspect, curve)
    )
    band = dict.fromkeys(("value", "low", "high"), _NUMBER)
    return _table(rows, input=_TEXT, aspect=_TEXT, **_label(report), at=_NUMBER, level=_TEXT, **band)


def pairs_table(report: Report) -> pl.DataFrame:
    rows = ({**dict(pair), "first": pair.inputs[0], "second": pair.inputs[1]} for pair in report.interactions or ())
    return _table(rows, first=_TEXT, second=_TEXT, **_label(report), strength=_NUMBER, formula=_TEXT)


def _label(report: Report) -> dict[str, pl.DataType]:
    return {"label": _TEXT} if report.data.classes else {}

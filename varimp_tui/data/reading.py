"""From any source to a typed table."""

from typing import Any

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import KindRule, ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.cells import Cells
from varimp_tui.data.columns import ColumnReader
from varimp_tui.data.dates import looks_like_dates
from varimp_tui.data.kinds import guess_kind, kind_rules, ordinal_order
from varimp_tui.data.sources import builtin_of, naming, read_cells, source_name
from varimp_tui.data.spelling import MISSING_LABELS
from varimp_tui.data.table import Table


def read_table(source: Any, settings: ReadingSettings) -> Table:
    """`source` is a path, "-" for standard input, a built-in's name, a Polars or pandas frame, or a dict of arrays."""
    with naming(source):
        cells = read_cells(source, settings)
        _drop_empty_rows(cells)
        declared = {
            name: KindRule(name, "ordinal" if order else "category", order) for name, order in cells.declared.items()
        }
        rules = declared | kind_rules(settings, cells.columns)
        reader = ColumnReader(cells, settings)
        for name in cells.columns:
            # In place, so that a column's text is let go as soon as it has been read.
            cells.columns[name] = _ruled(reader, name, rules[name]) if name in rules else reader.typed(name)
    if settings.skip_footer is None and cells.lines is not None:
        _drop_unlabelled_total(cells)
    columns, width = cells.columns, len(cells.columns)
    kinds = {name: rules[name].kind if name in rules else guess_kind(name, columns[name], width) for name in columns}
    orders = {name: ordinal_order(name, columns[name], rule) for name, rule in rules.items() if rule.kind == "ordinal"}
    builtin = builtin_of(source)
    return Table(
        source=source_name(source),
        frame=pl.DataFrame([column.alias(name) for name, column in columns.items()]),
        kinds=kinds,
        notes=[*cells.notes, *reader.notes()],
        target=builtin[0].target if builtin else None,
        orders={name: order for name, order in orders.items() if order},
        has_header=cells.has_header,
        settings=settings,
    )


def _drop_empty_rows(cells: Cells) -> None:
    empty = cells.empty_rows()
    if empty.all():
        raise DataError("all its cells are empty.")
    if empty.any():
        cells.notes.append(f"Skipped {count(int(empty.sum()), 'empty row')}.")
        cells.keep(~empty)


def _ruled(reader: ColumnReader, name: str, rule: KindRule) -> pl.Series:
    """A column whose kind is given. Dates that are to be numbers stay text until they are prepared."""
    column = reader.cells.columns[name]
    if rule.kind == "number":
        is_date = column.dtype == pl.String and looks_like_dates(column.drop_nulls(), reader.settings.date_format)
        return reader.labels(name) if is_date else reader.numbers(name)
    if rule.kind == "ordinal":
        return reader.labels(name, keep=rule.order) if rule.order else reader.typed(name)
    # Saying that words are a category is the way to keep "NA" or "null" as one of them.
    labels = column.cast(pl.String).drop_nulls()
    of_words = labels.filter(~labels.is_in(MISSING_LABELS)).cast(pl.Float64, strict=False).has_nulls()
    return reader.labels(name, keep=MISSING_LABELS if of_words and name not in reader.cells.declared else ())


def _drop_unlabelled_total(cells: Cells) -> None:
    """A last row that sums the others is a total, whatever it is called."""
    sums = others = 0
    for column in cells.columns.values():
        if column.dtype == pl.Float64 and (last := column[-1]) and cells.rows > 4:
            above = column.head(-1)
            is_sum = above.count() > 1 and np.isclose(last, above.sum(), rtol=1e-3, atol=0) and last > above.max()
            # So does the last of a series that doubles.
            is_sum = is_sum and not np.isclose(last, 2 * (above[-1] or 0), rtol=1e-3, atol=0)
            sums, others = sums + is_sum, others + (not is_sum)
            if others > sums + 20:
                return
    if sums > others or sums > 1 or (sums and cells.rows > 50 and others < 3):
        cells.notes.append(f"Skipped {cells.place([cells.rows - 1])}, which sums the rows above it (--skip-footer).")
        cells.keep(np.arange(cells.rows) < cells.rows - 1)

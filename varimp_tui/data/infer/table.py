"""From any source to a typed table."""

from typing import Any

import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ColumnRule, KindRule, ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.infer.columns import ColumnReader
from varimp_tui.data.infer.derived import with_derived
from varimp_tui.data.infer.kinds import guess_kind, ordinal_order
from varimp_tui.data.infer.missing_codes import blanked, code_remarks, missing_codes
from varimp_tui.data.infer.totals import skip_totals, total_remarks
from varimp_tui.data.names import kind_rules
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.notation import MISSING_LABELS
from varimp_tui.data.read.source import builtin_of, naming, read_cells, source_name
from varimp_tui.data.table import Table


def read_table(source: Any, settings: ReadingSettings) -> Table:
    """`source` is a path, "-" for standard input, a built-in's name, a Polars or pandas frame, or a dict of arrays."""
    with naming(source):
        cells = read_cells(source, settings)
        _drop_empty_rows(cells)
        declared = {
            name: KindRule(name, "ordinal" if order else "category", order) for name, order in cells.declared.items()
        }
        added = [ColumnRule.parse(text).name for text in settings.column]
        rules = declared | kind_rules(settings, [*cells.columns, *added])
        reader = ColumnReader(cells, settings)
        for name in cells.columns:
            # In place, so that a column's text is let go as soon as it has been read.
            cells.columns[name] = _ruled(reader, name, rules[name]) if name in rules else reader.typed(name)
        if settings.skip_footer is None:
            reader.check_one_table()
            skip_totals(cells)
    columns, width = cells.columns, len(cells.columns)
    remarks = [*reader.remarks(), *total_remarks(cells)]
    guessed = (name for name in columns if name not in rules or rules[name][1:] == ("ordinal", ()))
    numbers = [name for name in guessed if columns[name].dtype.is_numeric()]
    codes = missing_codes(columns, numbers)
    for name in numbers:
        remarks += code_remarks(name, columns[name], codes.get(name, ()))
        columns[name] = blanked(columns[name], codes.get(name, ()))
    kinds = {name: rules[name].kind if name in rules else guess_kind(name, columns[name], width) for name in columns}
    kinds |= {name: "identifier" for name in cells.aside if name not in rules and kinds[name] != "date"}
    ordinals = [name for name in columns if kinds[name] == "ordinal"]
    orders = {name: ordinal_order(name, columns[name], rules[name]) for name in ordinals}
    builtin = builtin_of(source)
    table = Table(
        source=source_name(source),
        frame=pl.DataFrame([column.alias(name) for name, column in columns.items()]),
        kinds=kinds,
        remarks=remarks,
        target=builtin[0].target if builtin else None,
        orders={name: order for name, order in orders.items() if order},
        has_header=cells.has_header,
        lines=cells.lines,
        wanted_dates=frozenset(name for name, rule in rules.items() if rule.kind == "date"),
        settings=settings,
        weights=cells.weights,
        separator=cells.separator,
        encoding=cells.encoding,
        meanings=reader.meanings,
        booleans=reader.booleans,
        has_decimal_commas=cells.decimal == "comma",
        missing_codes=codes,
        padded=reader.padded,
    )
    return with_derived(table, settings.column, {name: rule.kind for name, rule in rules.items()})


def _drop_empty_rows(cells: Cells) -> None:
    empty = cells.empty_rows()
    if empty.all():
        raise DataError("all its cells are empty.")
    if empty.any():
        cells.notes.append(f"Skipped {count(int(empty.sum()), 'empty row')}.")
        cells.keep(~empty)


def _ruled(reader: ColumnReader, name: str, rule: KindRule) -> pl.Series:
    """A column whose kind is given. Dates that are to be numbers stay text until they are prepared."""
    if rule.kind == "date":
        return reader.dates(name)
    if rule.kind == "number":
        return reader.dates(name) if reader.holds_dates(name) else reader.numbers(name)
    if rule.kind == "ordinal":
        return reader.labels(name, keep=rule.order) if rule.order else reader.typed(name)
    if name in reader.cells.literal:
        return reader.labels(name, keep=MISSING_LABELS)
    # Saying that words are a category is the way to keep "NA" or "null" as one of them.
    column = reader.cells.columns[name]
    labels = column.drop_nulls() if column.dtype == pl.String else pl.Series(dtype=pl.String)
    of_words = labels.filter(~labels.is_in(MISSING_LABELS)).cast(pl.Float64, strict=False).has_nulls()
    return reader.labels(name, keep=MISSING_LABELS if of_words and name not in reader.cells.declared else ())

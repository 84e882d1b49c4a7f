"""The rows for one typed formula, as the table has them: nothing is filled, and no log, unit or copy is looked for."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import AT_ONCE
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.messages import Message, advice, joined, kind_of, remedy
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Dataset, relative_weights
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.fit import coding_of
from varimp_tui.data.prepare.logs import log_note, with_delays
from varimp_tui.data.prepare.notes import date_unit
from varimp_tui.data.prepare.selection import Selection, select
from varimp_tui.data.prepare.target import positive_class
from varimp_tui.data.prepare.transform import coded
from varimp_tui.data.remarks import worded
from varimp_tui.data.table import Table, level_codes, levels_of
from varimp_tui.syntax.tree import Expression, Level, delays_in, subtrees, variables


class Grouping(NamedTuple):
    """A column's labels, and each row's place among them."""

    name: str
    labels: tuple[str, ...]
    codes: Array


class GivenRows(NamedTuple):
    # With the formula's columns only. Of classes, one against the rest.
    data: Dataset
    grouping: Grouping | None
    # How many rows lacked a value.
    gaps: int
    notes: list[str]


def rows_as_given(table: Table, tree: Expression, by: str | None, settings: Settings) -> GivenRows:
    """Names in the formula that are no columns are passed over."""
    names = [name for name in variables(tree) if name in table.kinds]
    delays = {name: delay for name, delay in delays_in(tree).items() if any(delay)}
    labelled = {node.name for node in subtrees(tree) if isinstance(node, Level)} - delays_in(tree).keys()
    if wrong := [name for name in delays if not table.is_numeric(name)]:
        raise UsageError(f"lag needs a column of numbers, which {quoted(wrong[0])} is not.")
    plain = {"ordered": bool(delays or settings.order_by), "auto_groups": bool(delays), "impute": "mean"}
    # A delay must not reach back into another group's rows.
    chosen = select(table, Settings.model_validate({**_reading(settings), **plain, "group_by": by if delays else None}))
    table = table.with_kinds({name: _kind(table, name, name in labelled) for name in names})
    if chosen.lags and delays:
        table = with_delays(table, chosen.lags, delays)
        chosen.notes = [log_note(chosen.lags, {}, can_be_undone=False), *chosen.notes]
        chosen.drop_rows(chosen.lags.lacking, "with too little history for a delay")
    notes = [note for note in chosen.notes if kind_of(note) in ("dropped", "ordered")]
    steps = [coding_of(table, name, chosen.training, keeps_gaps=table.kinds[name] == "flag") for name in names]
    x = np.column_stack([coded(step, table)[0] for step in steps])
    lacks = {name: np.isnan(column) for name, column in zip(names, x.T, strict=True)}
    lacks |= {by: table.missing(by)} if by else {}
    gappy = [name for name, rows in lacks.items() if (rows & chosen.training).any()]
    gaps = chosen.training & np.any(list(lacks.values()), axis=0)
    if gappy:
        lost = count(int(gaps.sum()), "row")
        notes.append(Message(f"Dropped {lost} with a gap in {quoted_list(gappy)}.", kind="dropped"))
    if not len(rows := np.flatnonzero(chosen.training & ~gaps)):
        raise DataError(joined([f"{visible(table.source)} has no row left to fit.", *notes]))
    inputs = tuple(replace(step.as_input(), delay=delays.get(step.name, AT_ONCE)) for step in steps)
    data = Dataset(
        np.asfortranarray(x[rows]),
        chosen.target.values[rows],
        inputs,
        chosen.target.name,
        origins=table.origins[rows],
        has_lines=table.lines is not None,
        classes=chosen.target.classes,
        positive=_positive(chosen, settings),
        weights=None if chosen.weights is None else relative_weights(chosen.weights[rows]),
    )
    used = {None, chosen.target.name, by, chosen.weighted_by, *names}
    notes = [*worded(remark for remark in table.remarks if remark.column in used), *notes]
    units = {step.name: date_unit(step.date_format) for step in steps if step.date_format}
    notes += [f"{quoted(name)} counts as {unit}." for name, unit in units.items()]
    grouping = None
    if by:
        labels = table.with_kinds({by: "category"}).labels(by).gather(rows)
        grouping = Grouping(by, levels := levels_of(labels), level_codes(labels, levels).astype(np.intp))
    unlabelled = int(np.isnan(chosen.target.values).sum())
    return GivenRows(data.against_rest(), grouping, int(gaps.sum()) + unlabelled, notes)


def _reading(settings: Settings) -> dict[str, object]:
    return settings.model_dump(include={"target", "task", "positive", "where", "weights", "order_by", "kind"})


def _kind(table: Table, name: str, is_labelled: bool) -> str:
    """A column is what the formula takes it for, though it may look like an identifier or a constant."""
    kind = table.kinds[name]
    if is_labelled:
        return kind if kind == "flag" else "category"
    if kind == "date" or name in table.orders or not table.column(name).dtype.is_numeric():
        return kind
    return "number"


def _positive(chosen: Selection, settings: Settings) -> int:
    target = chosen.target
    if len(target.classes) == 1:
        raise DataError(f"The target {quoted(target.name)} is {quoted(target.classes[0])} in every row.")
    if len(target.classes) > 2 and settings.positive is None:
        raise UsageError(
            f"The target {quoted(target.name)} has the classes {quoted_list(target.classes)}."
            + advice("To fit one of them against the rest, {}.", remedy("positive", example="LABEL"))
        )
    return positive_class(target, chosen.training, settings.positive) if target.classes else 1

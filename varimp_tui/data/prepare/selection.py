"""Which rows and columns of a table a run uses: the first half of preparing (§6.1)."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about, advice, remedy, say, see, setting
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, visible
from varimp_tui.data.infer.derived import truth_of
from varimp_tui.data.infer.kinds import aside_notes
from varimp_tui.data.infer.timeline import find_timeline, lags_of
from varimp_tui.data.lags import Lags
from varimp_tui.data.names import find_column, find_columns, kind_rules, match_columns, quoted, quoted_list, unused
from varimp_tui.data.prepare.target import Target, find_target, row_weights
from varimp_tui.data.prepare.units import Units, can_have_levels, units_by_inputs, units_by_label
from varimp_tui.data.table import Table, label_groups
from varimp_tui.data.timeline import Timeline


@dataclass
class Selection:
    """`training` and `held` are masks over the table's rows, and `groups` and `weights` have a number for each."""

    target: Target
    inputs: list[str]
    # The columns that are no inputs only for their kind.
    aside: list[str]
    training: Array
    held: Array
    groups: Array | None
    impute_by: str | None
    notes: list[str]
    weighted_by: str | None = None
    weights: Array | None = None
    # The inputs that are to be of another kind than the table's.
    kinds: dict[str, str] = field(default_factory=dict)
    # The input that names units, and those that are always in the model.
    unit: str | None = None
    adjusted: list[str] = field(default_factory=list)
    # Of a log.
    lags: Lags | None = None

    def rows_of(self, mask: Array) -> Array:
        """Their positions, in the order that a dataset has them."""
        return self.lags.clock.in_order(mask) if self.lags else np.flatnonzero(mask)

    def use(self, table: Table, name: str, kind: str) -> None:
        wanted = {*self.inputs, name}
        self.inputs, self.kinds[name] = [each for each in table.kinds if each in wanted], kind
        self.aside = [each for each in self.aside if each != name]

    def notes_in(self, table: Table) -> list[str]:
        return [*aside_notes({name: table.kinds[name] for name in self.aside}), *self.notes]

    def drop_inputs(self, names: list[str], reason: str) -> None:
        if names:
            self.notes.append(
                say("Dropped {} {}: {}.", count(len(names), "column"), reason, unused(names), kind="dropped")
            )
            gone = set(names)
            self.inputs = [name for name in self.inputs if name not in gone]

    def drop_rows(self, rows: Array, reason: str) -> None:
        if dropped := int((rows & (self.training | self.held)).sum()):
            self.notes.append(say("Dropped {} {}.", count(dropped, "row"), reason, kind="dropped"))
            self.training, self.held = self.training & ~rows, self.held & ~rows


def select(table: Table, settings: Settings, may_be_log: bool = True) -> Selection:
    """A table with a column of time is taken for a log if it `may_be_log`. Only its rows can tell whether it is one."""
    everything, nothing = np.ones(table.rows, dtype=bool), np.zeros(table.rows, dtype=bool)
    conditions = {condition: truth_of(table, condition) for condition in settings.where}
    target = find_target(
        table, settings, reduce(np.logical_and, (each == 1 for each in conditions.values()), everything)
    )
    group_by = _group_columns(table, settings)
    groups = label_groups(table, group_by) if group_by else None
    inputs, aside, notes = candidates(table, settings, target.name)
    impute_by = _impute_by(table, settings, target.name)
    chosen = Selection(target, inputs, aside, everything, nothing, groups, impute_by, notes)
    for condition, truth in conditions.items():
        chosen.drop_rows(truth == 0, "not meeting " + setting("where", condition))
        chosen.drop_rows(np.isnan(truth), f"lacking a value that '{visible(condition)}' needs")
    unlabelled = np.isnan(target.values)
    if weights := settings.weights or table.weights:
        chosen.weighted_by, chosen.weights = row_weights(table, weights, target.name, chosen.training & ~unlabelled)
        chosen.drop_rows(chosen.weights == 0, "of weight 0")
    _adjust(table, chosen, settings)
    _find_units_and_time(table, chosen, settings, chosen.training & ~unlabelled, may_be_log)
    chosen.held = _held_out(chosen.training & ~unlabelled, chosen, settings)
    chosen.training = chosen.training & ~chosen.held
    # As in the thesis, a column is judged on rows without a target too, so that every target keeps the same ones.
    _drop_sparse_columns(table, chosen, settings)
    chosen.drop_rows(unlabelled, f"with no {quoted(target.name)}")
    _drop_sparse_rows(table, chosen, settings)
    if chosen.impute_by:
        _drop_columns_absent_from_a_group(table, chosen, chosen.impute_by)
    chosen.target = target.among(chosen.training)
    chosen.drop_rows(np.isnan(chosen.target.values), "whose class no row to learn from has")
    return chosen


def taken_columns(table: Table, settings: Settings, target: str | None) -> set[str]:
    """Those that have another use than as an input."""
    weights = [find_column(name, table.kinds, "weights") for name in (settings.weights, table.weights) if name]
    return {*filter(None, [target]), *_group_columns(table, settings), *weights}


def named_inputs(table: Table, settings: Settings) -> list[str]:
    return [name for name, is_named in match_columns(settings.inputs, table.kinds, "inputs").items() if is_named]


def left_out(table: Table, settings: Settings, target: str) -> set[str]:
    """The columns that the user wants no part of."""
    wanted = match_columns(settings.inputs, table.kinds, "inputs") or table.kinds
    unwanted = table.kinds.keys() - wanted | match_columns(settings.exclude, table.kinds, "exclude").keys()
    return unwanted - {target, *match_columns(settings.adjust_for, table.kinds, "adjust_for")}


def candidates(table: Table, settings: Settings, target: str | None) -> tuple[list[str], list[str], list[str]]:
    """The inputs asked for, in the table's order; those set aside, which return when named; and notes."""
    wanted = match_columns(settings.inputs, table.kinds, "inputs") or dict.fromkeys(table.kinds, False)
    unwanted = taken_columns(table, settings, target) | set(match_columns(settings.exclude, table.kinds, "exclude"))
    names = [name for name in table.kinds if name in wanted and name not in unwanted]
    # Such a column would only give the target's own formula back.
    kin = {target, *table.sources.get(target or "", ())}
    tied = [name for name in names if not wanted[name] and kin & {name, *table.sources.get(name, ())}]
    aside = {
        name: table.kinds[name]
        for name in names
        if not wanted[name]
        and (not table.is_usable(name) or (table.kinds[name] == "flag" and settings.impute != "auto"))
    }
    notes: list[str] = []
    if tied:
        notes.append(
            say("Set aside as tied to the target by an added column: {}.", unused(tied), kind="set aside")
            + advice("To use one, name it in {}.", setting("inputs"))
        )
    return (
        [name for name in names if name not in aside and name not in tied],
        [name for name in aside if name not in tied],
        notes,
    )


def _impute_by(table: Table, settings: Settings, target: str) -> str | None:
    if settings.impute != "group-mean":
        return None
    if not settings.impute_by:
        way_out = advice("To name it, {}.", remedy("impute_by", example="COLUMN"))
        raise UsageError(about("impute", "group-mean needs the column that holds the groups.") + way_out)
    name = find_column(settings.impute_by, table.kinds, "impute_by")
    if name == target:
        raise UsageError(about("impute_by", "the target would leak into the cells that it fills. Name another column."))
    return name


def _group_columns(table: Table, settings: Settings) -> list[str]:
    return find_columns(settings.group_by, table.kinds, "group_by") if settings.group_by else []


def _adjust(table: Table, chosen: Selection, settings: Settings) -> None:
    taken = taken_columns(table, settings, chosen.target.name) | set(
        match_columns(settings.exclude, table.kinds, "exclude")
    )
    for name in match_columns(settings.adjust_for, table.kinds, "adjust_for"):
        if name in taken:
            raise UsageError(
                about("adjust_for", f"{quoted(name)} is the target, the weights or a group, or is excluded.")
            )
        kind = table.kinds[name]
        chosen.use(
            table,
            name,
            kind
            if table.is_usable(name)
            else "number"
            if table.is_numeric(name)
            else "date"
            if kind == "date"
            else "category",
        )
        chosen.adjusted.append(name)


def _find_units_and_time(table: Table, chosen: Selection, settings: Settings, used: Array, may_be_log: bool) -> None:
    group_by, ruled = _group_columns(table, settings), kind_rules(settings, table.kinds)
    labels = [name for name in (*chosen.aside, *chosen.inputs) if name not in ruled or ruled[name].kind == "category"]
    finds_units = settings.auto_groups and not group_by
    units = units_by_label(table, labels, chosen.inputs, used) if finds_units else None
    # A column that --inputs does not list may still give the order.
    private = left_out(table, settings, chosen.target.name)
    unused = {
        *match_columns(settings.exclude, table.kinds, "exclude"),
        *taken_columns(table, settings, chosen.target.name),
    }
    if settings.order_by and settings.ordered is False:
        clash = say("it cannot go with {}. Leave out one of the two.", setting("ordered", False))
        raise UsageError(about("order_by", clash))
    timeline = (
        None if settings.ordered is False else find_timeline(table, unused, group_by, units.label if units else None)
    )
    if timeline and timeline.units and not units and finds_units and private.isdisjoint(timeline.units):
        units = Units(label_groups(table, list(timeline.units)), "each has its own time", timeline.units[0])
    if may_be_log and (timeline := timeline or (Timeline(units=tuple(group_by)) if settings.ordered else None)):
        chosen.lags = lags_of(table, timeline)
        chosen.drop_rows(np.isnan(chosen.lags.clock.times), "without a time")
        if (name := timeline.column) and name not in unused | private:
            chosen.use(table, name, "date" if timeline.formats[name] else "number")
    elif finds_units and not units:
        units = units_by_inputs(table, chosen.inputs, used)
    if units:
        _heed_units(table, chosen, units, used, {*named_inputs(table, settings), *ruled, *chosen.adjusted})


def _heed_units(table: Table, chosen: Selection, units: Units, used: Array, named: set[str]) -> None:
    """A unit gets a level of its own where the rows can learn it. Otherwise its rows only stay together."""
    size, label = count(len(np.unique(units.groups[used])), "unit"), units.label
    if label is None:
        chosen.groups = units.groups
        chosen.notes.append(f"Rows with the same inputs stay together as {size}" + see("auto_groups", False))
    elif label in named or can_have_levels(table, units, chosen.inputs, chosen.target.values, used):
        chosen.use(table, label, "category")
        chosen.unit = label
        chosen.notes.append(
            f"{quoted(label)} names {size}, each with its own level: {units.reason}."
            + advice("To be scored on units that the run has not seen, {}.", remedy("group_by", label))
        )
    else:
        chosen.groups = units.groups
        chosen.inputs, chosen.aside = (
            [name for name in each if name != label] for each in (chosen.inputs, chosen.aside)
        )
        chosen.notes.append(
            say("Rows that share {} stay together as {}, and it is no input: {}", unused([label]), size, units.reason)
            + see("auto_groups", False)
        )


def _held_out(labelled: Array, chosen: Selection, settings: Settings) -> Array:
    """Whole groups, as near the share asked for as they come: the last ones of a log, else at random."""
    groups, target = chosen.groups, chosen.target
    if chosen.lags and groups is None:
        groups = chosen.lags.clock.times
    held = np.zeros(len(labelled), dtype=bool)
    if not settings.holdout or labelled.sum() < 2:
        return held
    units = np.arange(labelled.sum()) if groups is None else np.unique(groups[labelled], return_inverse=True)[1]
    sizes = np.bincount(units)
    if len(sizes) < 2:
        return held
    order = np.arange(len(sizes))[::-1]
    if not chosen.lags:
        order = np.random.default_rng([settings.seed, 0]).permutation(len(sizes))
        if target.classes:
            order = _interleaved(order, target.values[labelled][np.unique(units, return_index=True)[1]])
    taken = 1 + np.abs(np.cumsum(sizes[order])[:-1] - settings.holdout * len(units)).argmin()
    held[labelled] = np.isin(units, order[:taken])
    return held


def _interleaved(order: Array, classes: Array) -> Array:
    """Each class keeps its order and is spread evenly, so that any first part holds its share of all."""
    places = np.empty(len(order))
    for label in np.unique(classes):
        own = classes[order] == label
        places[own] = (np.arange(own.sum()) + 0.5) / own.sum()
    return order[np.argsort(places, kind="stable")]


def _allowed(limit: str, total: int) -> float:
    return float(limit[:-1]) * total / 100 if limit.endswith("%") else int(limit)


def _with_gaps(table: Table, names: list[str]) -> list[str]:
    """The blanks of a flag are its second value."""
    return [name for name in names if table.column(name).has_nulls() and table.kinds[name] != "flag"]


def _drop_sparse_columns(table: Table, chosen: Selection, settings: Settings) -> None:
    rows, limit = int(chosen.training.sum()), settings.max_column_missing
    allowed = _allowed(limit or "50%", rows)
    suspects = (name for name in _with_gaps(table, chosen.inputs) if table.column(name).null_count() > allowed)
    sparse = [name for name in suspects if np.count_nonzero(table.missing(name) & chosen.training) > allowed]
    if limit:
        chosen.drop_inputs(sparse, f"with more than {limit} missing")
    elif sparse := [name for name in sparse if settings.impute != "auto" or table.is_numeric(name)]:
        way_out = advice("To drop such columns, {}.", remedy("max_column_missing", "50%"))
        chosen.notes.append(f"More than half missing: {quoted_list(sparse)}." + way_out)


def _drop_sparse_rows(table: Table, chosen: Selection, settings: Settings) -> None:
    if not settings.max_row_missing and settings.impute != "drop":
        return
    gaps = np.zeros(table.rows, dtype=np.int64)
    for name in _with_gaps(table, chosen.inputs):
        gaps += table.missing(name)
    if limit := settings.max_row_missing:
        chosen.drop_rows(gaps > _allowed(limit, len(chosen.inputs)), f"with more than {limit} missing")
    if settings.impute == "drop":
        chosen.drop_rows(gaps > 0, "with a missing value")


def _drop_columns_absent_from_a_group(table: Table, chosen: Selection, impute_by: str) -> None:
    grouped = chosen.training & ~table.missing(impute_by)
    groups = label_groups(table, [impute_by])[grouped]
    present = len(np.unique(groups))
    gappy = _with_gaps(table, chosen.inputs)
    absent = [name for name in gappy if len(np.unique(groups[~table.missing(name)[grouped]])) < present]
    chosen.drop_inputs(absent, f"with no value in some group of {quoted(impute_by)}")

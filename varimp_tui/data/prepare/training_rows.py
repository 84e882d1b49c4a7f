"""From a table to the dataset that the engines take (§6.1). Everything is learned from the training rows alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import AT_ONCE
from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.core.statistics import effective_rows
from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.dataset import Dataset, relative_weights
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.delays import Found
from varimp_tui.data.prepare.fit import fit_recipe
from varimp_tui.data.prepare.gaps import with_telling_gaps
from varimp_tui.data.prepare.glance import Glance
from varimp_tui.data.prepare.inverse import omitted_from
from varimp_tui.data.prepare.logs import find_delays, is_log, is_serial, log_note, typed_delays, with_delays
from varimp_tui.data.prepare.recipe import BLANK, Prepared, Recipe
from varimp_tui.data.prepare.second_look import second_look
from varimp_tui.data.prepare.selection import Selection, left_out, select
from varimp_tui.data.prepare.target import check_classes, positive_class, target_notes
from varimp_tui.data.prepare.transform import transform
from varimp_tui.data.remarks import worded
from varimp_tui.data.repeats import log_combinations, repeated_rows
from varimp_tui.data.table import Table

FEWEST_ROWS = 3
_FILLED_WITH = {
    "mean": "the mean",
    "median": "the median",
    "group-mean": "the mean of their group",
    "proximity": "the values of similar rows",
}


def load(source: Any, settings: Settings) -> Prepared:
    return prepare(read_table(source, settings), settings)


def kept(table: Table, settings: Settings) -> tuple[int, int]:
    """How many training rows and inputs `prepare` would keep. Raises as it does for a wrong name or target."""
    chosen = _select_varying(table, settings)
    return int(chosen.training.sum()), len(chosen.inputs)


def prepare(table: Table, settings: Settings) -> Prepared:
    typed = typed_delays(table, settings.formula)
    if any(map(any, typed.values())) and settings.ordered is None:
        settings = settings.model_copy(update={"ordered": True})
    draft = _Draft(table, _select_varying(table, settings), settings)
    if lags := draft.chosen.lags:
        delays = find_delays(draft.table, draft.chosen, draft.data, settings.max_delay)
        delays = {name: found for name, found in delays.items() if name not in typed}
        delays |= {
            name: Found(delay, 0, 0) for name, delay in typed.items() if any(delay) and name in draft.chosen.inputs
        }
        if settings.ordered or settings.order_by or is_log(draft.data, delays, lags.timeline.counts_days):
            draft.delay(delays)
        else:
            draft = _Draft(table, _select_varying(table, settings, may_be_log=False), settings)
    looked, doubts = second_look(draft.table, draft.chosen, glance := Glance(draft.data), settings)
    if looked is not draft.table:
        draft.redo(looked)
        glance = Glance(draft.data)
    return draft.finished(table, glance, doubts)


class _Draft:
    """The training rows as a dataset, made again whenever they have shown something about the table."""

    def __init__(self, table: Table, chosen: Selection, settings: Settings) -> None:
        self.chosen, self._settings, self._delays = chosen, settings, dict[str, Found]()
        if lags := chosen.lags:
            timing = {*lags.timeline.formats, *lags.timeline.units}
            self._hides_time = not timing.isdisjoint(left_out(table, settings, chosen.target.name))
            self._times, self._units = lags.clock.times, lags.units.astype(str)
            if self._hides_time:
                # Of a column that was left out, only the order and the steps are kept.
                self._times = self._times - np.nanmin(self._times)
                self._units = np.unique(self._units, return_inverse=True)[1].astype(str)
        self.redo(table.with_kinds(chosen.kinds))

    def redo(self, table: Table) -> None:
        chosen, settings = self.chosen, self._settings
        _check_enough(table, chosen, settings)
        self._warnings = check_classes(table, chosen.target, chosen.training, settings.methods)
        self._positive = (
            positive_class(chosen.target, chosen.training, settings.positive) if chosen.target.classes else 1
        )
        self.table, self._recipe = table, fit_recipe(table, chosen, settings)
        for step in self._recipe.inputs:
            step.delay = self._delays[step.name].delay if step.name in self._delays else AT_ONCE
        self.data, self._gaps = self._dataset(chosen.training)

    def delay(self, delays: dict[str, Found]) -> None:
        chosen, self._delays = self.chosen, delays
        assert chosen.lags
        chosen.notes.append(log_note(chosen.lags, delays))
        if delays:
            table = with_delays(self.table, chosen.lags, {name: found.delay for name, found in delays.items()})
            chosen.drop_rows(chosen.lags.lacking, "with too little history for a delay")
            self.redo(table)

    def finished(self, original: Table, glance: Glance, doubts: list[str]) -> Prepared:
        table, chosen, settings, recipe, gaps = self.table, self.chosen, self._settings, self._recipe, self._gaps
        private = left_out(table, settings, chosen.target.name)
        recipe.history = chosen.lags.history(self._hides_time) if chosen.lags else None
        if table.lags:
            recipe.lag_history = table.lags.history(not private.isdisjoint(step.name for step in recipe.sources))
        notes = worded(remark for remark in table.remarks if remark.column not in private)
        notes += [
            *chosen.notes_in(table),
            *target_notes(table, chosen.target, chosen.training, self._positive, settings),
        ]
        notes += [*_weight_notes(self.data, recipe), *_input_notes(recipe, gaps, settings)]
        data, about_gaps = with_telling_gaps(glance)
        if not (data.ordered or data.groups is not None or settings.ordered is False) and is_serial(data):
            data = replace(data, serial=True)
            notes.append(
                "Neighbouring rows resemble each other, so they count as less evidence. "
                "If they follow in time, pass --ordered."
            )
        holdout = self._dataset(chosen.held)[0] if chosen.held.any() else None
        if holdout:
            notes.append(f"Held out {'the last ' * data.ordered}{count(holdout.rows, 'row')} to score on.")
        if settings.impute == "proximity" and gaps.any():
            data = replace(data, missing=gaps)
        warnings = [*self._warnings, *doubts, *about_gaps, *_repeat_warnings(data)]
        omitted = omitted_from(table, original, recipe, chosen.rows_of(chosen.training), chosen.target.values, gaps)
        if chosen.lags:
            omitted |= {"order": chosen.rows_of(chosen.training), "held": chosen.rows_of(chosen.held)}
            omitted |= {"times": self._times, "units": self._units}
        return Prepared(table.source, data, recipe, notes, holdout, omitted, warnings)

    def _dataset(self, mask: Array) -> tuple[Dataset, Array]:
        """And the cells that were filled."""
        chosen, recipe, rows = self.chosen, self._recipe, self.chosen.rows_of(mask)
        x, gaps, _ = transform(recipe, self.table, rows)
        clock, time = (chosen.lags.clock, chosen.lags.timeline.column) if chosen.lags else (None, None)
        inputs = (
            replace(
                step.as_input(),
                delay_cost=self._delays[step.name].cost if step.name in self._delays else 0.0,
                is_time=step.name == time,
                is_unit=step.name == chosen.unit,
                is_adjusted=step.name in chosen.adjusted,
            )
            for step in recipe.inputs
        )
        data = Dataset(
            x,
            chosen.target.values[rows],
            tuple(inputs),
            chosen.target.name,
            groups=None if chosen.groups is None else np.unique(chosen.groups[rows], return_inverse=True)[1],
            ordered=clock is not None,
            origins=self.table.origins[rows],
            has_lines=self.table.lines is not None,
            classes=chosen.target.classes,
            positive=self._positive,
            weights=None if chosen.weights is None else relative_weights(chosen.weights[rows]),
            gaps=gaps if recipe.keeps_gaps and gaps.any() else None,
            times=self._times[rows] if clock else None,
            segments=clock.segments[rows] if clock else None,
        )
        return data, gaps


def filling_note(table: Table, chosen: Selection, settings: Settings) -> str:
    """How many cells `prepare` would fill, and with what."""
    gappy = (name for name in chosen.inputs if table.column(name).has_nulls())
    gaps = {name: cells for name in gappy if (cells := int(np.count_nonzero(table.missing(name) & chosen.training)))}
    is_auto = settings.impute == "auto"
    blank = [name for name in gaps if is_auto and not table.is_numeric(name) and name not in table.wanted_dates]
    how = "from other inputs, for formulas; the forest sees the gaps" if is_auto else None
    said = []
    for names, verb, way in (
        ([name for name in gaps if name not in blank], "Fills", how or f"with {_FILLED_WITH.get(settings.impute)}"),
        (blank, "Keeps", "as a level of their own"),
    ):
        total = count(sum(gaps[name] for name in names), "missing cell")
        said += [f"{verb} {total} in {quoted_list(names)} {way}."] * bool(names)
    if not is_auto and any(table.kinds[name] == "category" for name in gaps):
        said.append("A category gets a label in place of a number: the commonest.")
    return " ".join(said) or "No missing cell is left to fill."


def _select_varying(table: Table, settings: Settings, may_be_log: bool = True) -> Selection:
    """The selection, less the inputs that have one value left in its training rows."""
    chosen = select(table, settings, may_be_log)
    if FEWEST_ROWS <= chosen.training.sum() < table.rows:
        varied = (name for name in chosen.inputs if table.kinds[name] not in ("constant", "empty"))
        constant = [name for name in varied if not _varies(table, name, chosen, settings)]
        chosen.drop_inputs(constant, "constant in the rows used")
    return chosen


def _varies(table: Table, name: str, chosen: Selection, settings: Settings) -> bool:
    column = table.column(name)
    # The first rows nearly always settle it.
    parts = (column.head(rows).filter(chosen.training[:rows]) for rows in (50, table.rows))
    gaps_count = settings.impute == "auto"
    return any(part.min() != part.max() or (gaps_count and 0 < part.null_count() < len(part)) for part in parts)


def _check_enough(table: Table, chosen: Selection, settings: Settings) -> None:
    target = chosen.target.name
    place, rows = visible(table.source), int(chosen.training.sum())
    why = "".join(f" {note}" for note in chosen.notes_in(table) if note.startswith(("Dropped", "Set aside")))
    if rows < FEWEST_ROWS:
        had = f"has only {count(rows, 'row')}" if rows == table.rows else f"has {count(rows, 'row')} left to learn from"
        raise DataError(f"{place} {had}, and at least {FEWEST_ROWS} are needed.{why if rows < table.rows else ''}")
    if np.ptp(chosen.target.values[chosen.training] / 2) == 0:
        value = table.labels(target).filter(chosen.training)[0] or "blank"
        what = f"the class {quoted(value)}" if chosen.target.classes else visible(value)
        raise DataError(
            f"{place}: the target {quoted(target)} is constant ({what} in every row), so there is nothing to explain."
        )
    if not any(_varies(table, name, chosen, settings) for name in chosen.inputs):
        raise DataError(f"{place} has no usable input beside the target {quoted(target)}.{why}")
    if chosen.groups is not None and np.ptp(chosen.groups[chosen.training]) == 0:
        raise DataError("--group-by: the rows to learn from all fall in one group, so none can be left out to test on.")


def date_unit(date_format: str) -> str:
    return "hours since midnight" if is_time_of_day(date_format) else "days since 1970"


def _input_notes(recipe: Recipe, gaps: Array, settings: Settings) -> Iterator[str]:
    for step in recipe.inputs:
        if step.date_format:
            unit = date_unit(step.date_format)
            cycles = f", with its {listing(step.cycles)}" if step.cycles else ""
            yield f"{quoted(step.name)} enters as {unit}{cycles}, read as {visible(step.date_format)} (--date-format)."
    if blank := [step.name for step in recipe.inputs if step.has_blank]:
        yield f"A blank is a level of its own, {BLANK}, in {quoted_list(blank)} (--impute)."
    if filled := [recipe.inputs[at] for at in np.flatnonzero(gaps.any(axis=0))]:
        levels = " (in a category, its commonest level)" if any(step.kind == "category" for step in filled) else ""
        cells = count(int(np.count_nonzero(gaps)), "missing cell")
        place = f"in {quoted_list([step.name for step in filled])} (--impute)"
        if recipe.keeps_gaps:
            yield f"The forest sees the {cells} as gaps, and formulas get values imputed from other inputs, {place}."
        else:
            yield f"Filled {cells} with {_FILLED_WITH[settings.impute]}{levels}, {place}."
    if settings.impute_by and not recipe.impute_by:
        yield "--impute-by does nothing without --impute group-mean."


def _weight_notes(data: Dataset, recipe: Recipe) -> Iterator[str]:
    if data.weights is not None:
        effective = round(effective_rows(data.weights))
        yield f"Weighted by {quoted(recipe.weights or '')}, the rows tell about as much as {effective:,} equal ones."


def _repeat_warnings(data: Dataset) -> Iterator[str]:
    """Of equal rows that are no units. A few flatter no model, nor do many in a table of few values."""
    if data.groups is not None:
        return
    repeats = len(repeated_rows(chain([data.y], data.x.T), data.rows))
    if repeats < max(2, 0.05 * data.rows):
        return
    if log_combinations(data.x) < np.log(10 * data.rows) and len(np.unique(data.y)) <= 10:
        return
    # Equal rows have equal targets, so grouping by a many-valued target costs no input.
    by_target = len(np.unique(data.y)) > max(10, (data.rows - repeats) / 4)
    yield (
        f"{repeats:,} of {data.rows:,} rows repeat an earlier row. If they are copies, held-out error is too hopeful. "
        f"Remove them or, to keep them together, pass --group-by {quoted(data.target) if by_target else 'COLUMN'}."
    )

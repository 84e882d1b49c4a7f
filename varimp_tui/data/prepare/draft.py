"""The selected rows as a dataset. It is made again whenever they have shown something about the table."""

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.delay import AT_ONCE
from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import about, advice, in_source, joined, kind_of, remedy
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Dataset, relative_weights
from varimp_tui.data.infer.kinds import aside_notes
from varimp_tui.data.names import quoted
from varimp_tui.data.prepare.delays import Found
from varimp_tui.data.prepare.fit import fit_recipe
from varimp_tui.data.prepare.gaps import with_telling_gaps
from varimp_tui.data.prepare.glance import Glance
from varimp_tui.data.prepare.inverse import omitted_from
from varimp_tui.data.prepare.logs import is_serial, log_note, with_delays
from varimp_tui.data.prepare.notes import input_notes, repeat_warnings, weight_notes
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.selection import Selection, left_out
from varimp_tui.data.prepare.target import check_classes, positive_class, target_notes
from varimp_tui.data.prepare.transform import transform
from varimp_tui.data.remarks import worded
from varimp_tui.data.table import Table

FEWEST_ROWS = 3


class Draft:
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
        unused = set(recipe.columns) - private - {recipe.target, *self.data.names}
        cells = {name: table.column(name).filter(chosen.training) for name in recipe.columns if name in unused}
        recipe.constants = {name: own[0] for name, own in cells.items() if own.n_unique() == 1 and own[0] is not None}
        recipe.history = chosen.lags.history(self._hides_time) if chosen.lags else None
        if table.lags:
            recipe.lag_history = table.lags.history(not private.isdisjoint(step.name for step in recipe.sources))
        notes = worded(remark for remark in table.remarks if remark.column not in private)
        reading = [*notes, *aside_notes({name: table.kinds[name] for name in chosen.aside})]
        notes += [
            *chosen.notes_in(table),
            *target_notes(table, chosen.target, chosen.training, self._positive, settings),
        ]
        notes += [*weight_notes(self.data, recipe), *input_notes(recipe, gaps, settings)]
        data, about_gaps = with_telling_gaps(glance)
        if not (data.ordered or data.groups is not None or settings.ordered is False) and is_serial(data):
            data = replace(data, serial=True)
            notes.append(
                "Neighbouring rows resemble each other, so they count as less evidence."
                + advice("If they follow in time, {}.", remedy("ordered", True))
            )
        holdout = self._dataset(chosen.held)[0] if chosen.held.any() else None
        if holdout:
            notes.append(f"Held out {'the last ' * data.ordered}{count(holdout.rows, 'row')} to score on.")
        if settings.impute == "proximity" and gaps.any():
            data = replace(data, missing=gaps)
        warnings = [*self._warnings, *doubts, *about_gaps, *repeat_warnings(data)]
        omitted = omitted_from(table, original, recipe, chosen.rows_of(chosen.training), chosen.target.values, gaps)
        if chosen.lags:
            omitted |= {"order": chosen.rows_of(chosen.training), "held": chosen.rows_of(chosen.held)}
            omitted |= {"times": self._times, "units": self._units}
        return Prepared(table.source, data, recipe, notes, holdout, omitted, warnings, reading)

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


def varies(table: Table, name: str, chosen: Selection, settings: Settings) -> bool:
    column = table.column(name)
    # The first rows nearly always settle it.
    parts = (column.head(rows).filter(chosen.training[:rows]) for rows in (50, table.rows))
    gaps_count = settings.impute == "auto"
    return any(part.min() != part.max() or (gaps_count and 0 < part.null_count() < len(part)) for part in parts)


def _check_enough(table: Table, chosen: Selection, settings: Settings) -> None:
    target = chosen.target.name
    place, rows = visible(table.source), int(chosen.training.sum())
    why = [note for note in chosen.notes_in(table) if kind_of(note) in ("dropped", "set aside")]
    if rows < FEWEST_ROWS:
        had = f"has only {count(rows, 'row')}" if rows == table.rows else f"has {count(rows, 'row')} left to learn from"
        raise DataError(joined([f"{place} {had}, and at least {FEWEST_ROWS} are needed.", *why * (rows < table.rows)]))
    if np.ptp(chosen.target.values[chosen.training] / 2) == 0:
        value = table.labels(target).filter(chosen.training)[0] or "blank"
        what = f"the class {quoted(value)}" if chosen.target.classes else visible(value)
        reason = f"the target {quoted(target)} is constant ({what} in every row), so there is nothing to explain."
        raise DataError(in_source(table.source, reason))
    if not any(varies(table, name, chosen, settings) for name in chosen.inputs):
        raise DataError(joined([f"{place} has no usable input beside the target {quoted(target)}.", *why]))
    if chosen.groups is not None and np.ptp(chosen.groups[chosen.training]) == 0:
        raise DataError(about("group_by", "all rows fall in one group, so no group can be left out to test on."))

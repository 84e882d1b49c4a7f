"""Whether a column that was set aside for its kind tells of the target what the inputs do not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import CYCLES, cycle_terms, cycles_in
from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, detail, remedy, see
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.infer.dates import date_numbers, find_format
from varimp_tui.data.infer.kinds import MOST_LEVELS
from varimp_tui.data.names import quoted
from varimp_tui.data.prepare.glance import LEAST_SHARE, Glance, harmonics, stretches
from varimp_tui.data.table import Table, level_codes, levels_of

_MOST_COLUMNS, _HARMONICS = 50, 16
# Rows are often numbered in some order that means nothing, so a row number must explain this share of the target.
_LEAST_DRIFT = 0.1
# A target is sorted if so many of its steps go one way.
_SORTED = 0.85


class Aside(NamedTuple):
    name: str
    # What it is to be used as; None if it cannot be.
    kind: str | None
    # Of the target's variation that the inputs leave.
    share: float


def telling_asides(table: Table, names: list[str], places: Array, glance: Glance) -> Iterator[Aside]:
    """Dates come first, since a row number or a label may only repeat them. `places` are those of the data's rows."""
    names = [name for name in names if table.kinds[name] not in ("constant", "empty")][:_MOST_COLUMNS]
    if not names:
        return
    rows, used, left = table.take(places[glance.rows]), list[Array](), glance.rest
    for name in sorted(names, key=lambda name: table.kinds[name] != "date"):
        labels, kind = rows.labels(name), table.kinds[name]
        codes, (values, cycles) = level_codes(labels, levels_of(labels)), _along(rows, name)
        by_order = 0.0 if values is None else max(glance.explained(each, left) for each in _groupings(values, cycles))
        share = max(by_order, glance.explained(codes, left))
        if share < LEAST_SHARE or share * glance.share_of(left) < LEAST_SHARE / 10:
            continue
        use = None
        if kind == "date" and values is not None:
            use = "number" if table.is_numeric(name) and not cycles else "date"
        elif values is not None and by_order * glance.share_of(left) > _LEAST_DRIFT and _may_drift(glance, values):
            use = "number"
        elif kind == "text" and _labels_recur(table, name):
            use = "category"
        if use and values is not None:
            filled = np.nan_to_num(values, nan=float(np.nanmedian(values)))
            used.append(
                np.vstack([harmonics(filled, min(_HARMONICS, len(filled) // 10)), *cycle_terms(filled, cycles)])
            )
            left = glance.residuals(beside=used)
        if use or share * glance.share_of(left) >= LEAST_SHARE:
            yield Aside(name, use, share)


def aside_note(aside: Aside, target: str) -> str:
    return f"Used {quoted(aside.name)} as a {aside.kind}, since it helps to predict {quoted(target)}" + see("exclude")


def aside_warning(table: Table, aside: Aside, target: str) -> str:
    kind = "number" if table.is_numeric(aside.name) else "category"
    way_out = advice("To use it, {}.", remedy("kind", f"{aside.name}={kind}"))
    if table.kinds[aside.name] == "flag":
        way_out = advice("To use it, {}.", remedy("impute", "auto"))
    elif table.column(aside.name).n_unique() < table.rows:
        way_out += advice("If rows that share it belong together, {}.", remedy("group_by", aside.name))
    return (
        f"{quoted(aside.name)} was set aside, but predicts {quoted(target)}."
        + detail(f"It explains about {aside.share:.0%} of what the inputs do not.")
        + way_out
    )


def _along(table: Table, name: str) -> tuple[Array | None, tuple[str, ...]]:
    """The column as numbers, if it has an order, and its cycles."""
    if table.kinds[name] == "date" and table.column(name).count():
        try:
            form = find_format(name, table.labels(name), table.settings.date_format)
        except DataError:
            # Most files are in order of time. If the dates matter by that, the run then asks how to read them.
            return table.numbers(name) if table.is_numeric(name) else np.arange(table.rows, dtype=float), ()
        days = date_numbers(table.labels(name), form)
        return days, () if is_time_of_day(form) else cycles_in(days[np.isfinite(days)])
    return table.numbers(name) if table.is_numeric(name) and table.column(name).count() else None, ()


def _groupings(values: Array, cycles: tuple[str, ...]) -> Iterator[Array]:
    yield from stretches(values)
    for cycle in cycles:
        yield from stretches(CYCLES[cycle](values))


def _may_drift(glance: Glance, numbers: Array) -> bool:
    """Not if the rows were sorted by the target before they were numbered, as rows of classes so often are."""
    steps = np.diff(glance.scores[0, np.argsort(numbers, kind="stable")])
    is_sorted = max(np.mean(steps >= 0), np.mean(steps <= 0)) > _SORTED
    return not glance.data.classes and not is_sorted and len(np.unique(numbers)) == len(numbers)


def _labels_recur(table: Table, name: str) -> bool:
    """In most rows, as when a few usual answers stand among many that were typed freely."""
    sizes = table.labels(name).drop_nulls().unique_counts().to_numpy()
    return len(sizes) <= MOST_LEVELS and 3 * int(sizes[sizes > 4].sum()) >= table.rows

"""Asking what kind a column is, and for an ordinal of words, their order."""

from collections.abc import Callable

from textual.app import App

from varimp_tui.data.table import Table, levels_of
from varimp_tui.tui.dialogs import Choice, pick

_KINDS = (
    Choice("as guessed", "Let varimp decide."),
    Choice("number", "A quantity."),
    Choice("category", "Labels with no order. Of the target: classes."),
    Choice("ordinal", "Ranks: only their order counts. You are asked for it."),
    Choice("date", "An input with a trend, a season, a weekday and an hour."),
)


def ask_kind(app: App[None], table: Table, name: str, use: Callable[[str | None], None]) -> None:
    """`use` is given a rule of the setting `kind`, or None for the guess."""

    def chosen(index: int) -> None:
        kind = _KINDS[index].name
        if kind == "ordinal" and not table.column(name).dtype.is_numeric():
            ask_next([], list(table.orders.get(name) or sorted(levels_of(table.labels(name)))))
        else:
            use(f"{name}={kind}" if index else None)

    def ask_next(order: list[str], left: list[str]) -> None:
        if len(left) > 1:
            title = f"{name}: {' < '.join(order[-4:])} < which next?" if order else f"{name}: which is the lowest?"
            pick(app, title, [*map(Choice, left)], lambda at: ask_next([*order, left[at]], left[:at] + left[at + 1 :]))
        else:
            levels = [*order, *left]
            use(f"{name}=ordinal:{(' < ' if any(',' in level for level in levels) else ',').join(levels)}")

    pick(app, f"Read {name} as", _KINDS, chosen)

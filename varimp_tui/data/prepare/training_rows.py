"""From a table to the dataset that the engines take (§6.1). Everything is learned from the training rows alone."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from varimp_tui.core.errors import FormulaError
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.delays import Found
from varimp_tui.data.prepare.draft import FEWEST_ROWS, Draft, varies
from varimp_tui.data.prepare.glance import Glance
from varimp_tui.data.prepare.logs import find_delays, is_log, typed_delays
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.second_look import second_look
from varimp_tui.data.prepare.selection import Selection, select
from varimp_tui.data.table import Table
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Level, subtrees


def load(source: Any, settings: Settings) -> Prepared:
    return prepare(read_table(source, settings), settings)


def kept(table: Table, settings: Settings) -> tuple[int, int]:
    """How many training rows and inputs `prepare` would keep. Raises as it does for a wrong name or target."""
    chosen = _select_varying(table, settings)
    return int(chosen.training.sum()), len(chosen.inputs)


def prepare(table: Table, settings: Settings) -> Prepared:
    table = table.with_kinds(dict.fromkeys(_tested_booleans(table, settings.formula), "category"))
    typed = typed_delays(table, settings.formula)
    if any(map(any, typed.values())) and settings.ordered is None:
        settings = settings.model_copy(update={"ordered": True})
    draft = Draft(table, _select_varying(table, settings), settings)
    if lags := draft.chosen.lags:
        delays = find_delays(draft.table, draft.chosen, draft.data, settings.max_delay)
        delays = {name: found for name, found in delays.items() if name not in typed}
        delays |= {
            name: Found(delay, 0, 0) for name, delay in typed.items() if any(delay) and name in draft.chosen.inputs
        }
        if settings.ordered or settings.order_by or is_log(draft.data, delays, lags.timeline.counts_days):
            draft.delay(delays)
        else:
            draft = Draft(table, _select_varying(table, settings, may_be_log=False), settings)
    looked, doubts = second_look(draft.table, draft.chosen, glance := Glance(draft.data), settings)
    if looked is not draft.table:
        draft.redo(looked)
        glance = Glance(draft.data)
    return draft.finished(table, glance, doubts)


def _tested_booleans(table: Table, formulas: Iterable[str]) -> Iterator[str]:
    """Those that a formula takes for labels, as in `(on == "true")`. One that does not parse is refused later."""
    for text in formulas if table.booleans else ():
        with suppress(FormulaError):
            tested = (node.name for node in subtrees(parse(text, table.kinds)) if isinstance(node, Level))
            yield from (name for name in tested if name in table.booleans and table.kinds[name] == "number")


def _select_varying(table: Table, settings: Settings, may_be_log: bool = True) -> Selection:
    """The selection, less the inputs that have one value left in its training rows."""
    chosen = select(table, settings, may_be_log)
    if not chosen.inputs:
        # Dates are all that there is to ask about, as in a growth curve.
        chosen.inputs = [name for name in chosen.aside if table.kinds[name] == "date"]
        chosen.aside = [name for name in chosen.aside if name not in chosen.inputs]
        chosen.kinds |= {name: "number" if table.is_numeric(name) else "date" for name in chosen.inputs}
    if FEWEST_ROWS <= chosen.training.sum() < table.rows:
        varied = (name for name in chosen.inputs if table.kinds[name] not in ("constant", "empty"))
        constant = [name for name in varied if not varies(table, name, chosen, settings)]
        chosen.drop_inputs(constant, "constant in the rows used")
    return chosen

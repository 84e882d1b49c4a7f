"""What only the target can tell of a column: that it matters after all, that it names things, or that it is a copy."""

from __future__ import annotations

from typing import NamedTuple

from varimp_tui.core.messages import advice, say, see, setting
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.names import kind_rules, quoted, quoted_list, unused
from varimp_tui.data.prepare.asides import aside_note, aside_warning, telling_asides
from varimp_tui.data.prepare.glance import Glance
from varimp_tui.data.prepare.leaks import is_explained_without, leak_warning, restatements, restating
from varimp_tui.data.prepare.numbered_levels import numbered_levels
from varimp_tui.data.prepare.selection import Selection, named_inputs
from varimp_tui.data.table import Table
from varimp_tui.syntax.printing import name_text


class Look(NamedTuple):
    # The very table that was given, unless the inputs or their kinds have changed.
    table: Table
    warnings: list[str]


def second_look(table: Table, chosen: Selection, glance: Glance, settings: Settings) -> Look:
    """Changes `chosen` to suit, with a note for each change. `glance` is of the data that it gave."""
    data, warnings, kinds = glance.data, list[str](), dict[str, str]()
    names, leaks = data.names, restatements(glance)
    theirs = {*chosen.adjusted, *named_inputs(table, settings), *table.sources, *_in_formulas(names, settings)}
    copies = [leak.column for leak in leaks if leak.is_copy]
    if not (set(copies) and theirs.isdisjoint(names[at] for at in copies) and is_explained_without(glance, copies)):
        copies = []
    warnings += [leak_warning(data, leak) for leak in leaks if leak.column not in copies]
    for leak in leaks if copies else ():
        chosen.inputs.remove(names[leak.column])
        chosen.notes.append(
            say("Set aside {}, which {}", unused([names[leak.column]]), restating(data, leak), kind="set aside")
            + advice("To use it, name it in {}.", setting("inputs"))
        )
    glance = glance.without(copies)

    fixed = {*kind_rules(settings, table.kinds), *table.sources, *_in_formulas(names, settings)}
    fixed |= {source for sources in table.sources.values() for source in sources}
    numbers = (at for at, name in enumerate(names) if table.kinds[name] == "number" and name not in fixed)
    fixed |= {each.name for each in data.inputs if each.is_time}
    free = [at for at in numbers if at not in copies and table.column(names[at]).dtype.is_numeric()]
    if levels := [names[at] for at in numbered_levels(glance, free, table.padded)]:
        kinds |= dict.fromkeys(levels, "category")
        chosen.notes.append(
            f"Took the numbers in {quoted_list(levels)} for labels, since their levels explain {quoted(data.target)} "
            "better than any curve" + see("kind", f"{','.join(levels)}=number")
        )

    for aside in telling_asides(table, chosen.aside, chosen.rows_of(chosen.training), glance):
        if aside.kind is None:
            warnings.append(aside_warning(table, aside, data.target))
        else:
            kinds[aside.name] = aside.kind
            chosen.notes.append(aside_note(aside, data.target))
    if not (kinds or copies):
        return Look(table, warnings)
    wanted = {*chosen.inputs, *kinds}
    chosen.inputs = [name for name in table.kinds if name in wanted]
    chosen.aside = [name for name in chosen.aside if name not in kinds]
    return Look(table.with_kinds(kinds), warnings)


def _in_formulas(names: list[str], settings: Settings) -> set[str]:
    """The inputs that the user's own formulas may need as they are."""
    typed = (name for name in names if any(name_text(name) in formula for formula in settings.formula))
    return {*settings.require, *typed} if settings.formula or settings.require else set()

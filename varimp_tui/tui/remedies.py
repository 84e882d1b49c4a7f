"""The keys that act on a page's notes and warnings: they take the advice, or show the line that is named."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from textual.binding import BindingType

from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import Places, Setting, found_in
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import ColumnRule
from varimp_tui.core.text import listing
from varimp_tui.data.names import quoted
from varimp_tui.data.table import Table
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import REMEDIES, has_key
from varimp_tui.tui.dialogs import Choice, Prompt, pick
from varimp_tui.tui.workbench import WorkbenchPage


def remedy_keys(reruns: bool) -> list[BindingType]:
    lead, tail = ("Rerun: ", ", and run again") if reruns else ("", "")
    remedies = (
        action(each.key, f"remedy({name!r})", f"{lead}{each.label}".capitalize(), f"As advised, {each.help}{tail}.")
        for name, each in REMEDIES.items()
    )
    return [*remedies, action("L", "go_to_line", "Line", "Show a line of the file, such as one that a warning names.")]


def named_lines(messages: Iterable[str]) -> list[int]:
    found = (part for message in messages for part in found_in(message, Places))
    return list(dict.fromkeys(line for part in found for line in part.numbers))


def remedied(settings: Settings, name: str, values: Sequence[Any]) -> dict[str, Any]:
    """The changes that give a setting these values; a list keeps what it had."""
    if not isinstance(before := getattr(settings, name), tuple):
        return {name: values[0]}
    changes = {name: tuple(dict.fromkeys([*before, *values]))}
    if name == "column" and settings.inputs:
        changes["inputs"] = (*settings.inputs, *(ColumnRule.parse(rule).name for rule in values))
    return changes


class AdvisedPage(WorkbenchPage):
    """A subclass adds `remedy_keys` to its own, and says what its messages and its table are."""

    def messages(self) -> Sequence[str]:
        raise NotImplementedError

    def lines(self) -> list[int]:
        """Those that its messages name, and then those of the run in view, with all that lie far from its formula."""
        seen = self.app.watcher.runs.get(self.session.run.id) if self.session.run else None
        noise = seen.report.symbolic.chosen.noise if seen and seen.report.symbolic else None
        named = named_lines([*self.messages(), *(seen.report.warnings if seen else ())])
        return list(dict.fromkeys([*named, *(noise.far_lines if noise else ())]))

    async def table(self) -> Table:
        """It is then the open one."""
        raise NotImplementedError

    async def take(self, name: str, values: Sequence[Any]) -> None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._advised(str(parameters[0]))) if action == "remedy" else True

    def action_remedy(self, name: str) -> None:
        async def ask_column() -> None:
            names = list((await self.table()).kinds)
            use = partial(self.attempt, self.take, name)
            pick(self.app, "Keep together the rows that share", [*map(Choice, names)], lambda at: use([names[at]]))

        values = list(dict.fromkeys(part.value for part in self._advised(name) if not part.is_example))
        if not values:
            self.app.hold_keys(self.attempt(ask_column))
        elif len(values) == 1:
            self.attempt(self.take, name, values)
        else:
            # Only a list can take them all.
            options = [[value] for value in values] + [values] * (name != "group_by")
            choices = [Choice(str(each[0]) if len(each) == 1 else "All of these") for each in options]
            pick(self.app, REMEDIES[name].label, choices, lambda at: self.attempt(self.take, name, options[at]))

    def action_go_to_line(self) -> None:
        named, last = self.lines(), self.session.last_line
        following = named[(named.index(last) + 1) % len(named) if last in named else 0 :][:1]

        async def find(typed: str) -> None:
            table, digits = await self.table(), typed.replace(",", "").strip()
            origins, noun = table.origins, "row" if table.lines is None else "line"
            if not (digits.isdecimal() and len(digits) < 18 and int(digits) in origins):
                raise UsageError(
                    f"The table has no {noun} {quoted(typed)}. It runs from {origins[0]} to {origins[-1]}."
                )
            self.session.line = self.session.last_line = int(digits)

        def found(typed: str | None) -> None:
            if typed is not None and self.SECTION != "data":
                self.app.hold_keys(self.attempt(self.app.go, "data"))

        offer = f"The notes and warnings name {listing([*map(str, named)], 30)}. L offers each in turn."
        hint = offer if named else "As in the file."
        self.app.push_screen(Prompt("Go to line", "".join(map(str, following)), find, hint, select=True), found)

    def _advised(self, name: str) -> list[Setting]:
        found = (part for message in self.messages() for part in found_in(message, Setting))
        return [part for part in found if part.name == name and has_key(part)]

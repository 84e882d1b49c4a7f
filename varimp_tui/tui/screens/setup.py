"""The page of settings."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from varimp_tui.core.paths import typed_path
from varimp_tui.core.settings.all import GROUPS, Settings, changed, fields_of, flag, make_settings, preset_values
from varimp_tui.core.settings.data import PreparingSettings
from varimp_tui.core.settings.shapes import choices_of
from varimp_tui.core.settings.sources import command_line, read_toml, setting_keys, to_toml
from varimp_tui.core.text import count, visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import Choice, PathPrompt, pick
from varimp_tui.tui.form import Form
from varimp_tui.tui.screens.saving import ask_to_save
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage

_FILE = "varimp.toml"


def _what_it_sets(preset: str) -> str:
    return ", ".join(f"{flag(name)[2:]} {value}" for name, value in preset_values(preset).items()) or "the defaults"


class SetupScreen(WorkbenchPage):
    """The settings of the next run. The defaults suit most tables. A star marks what you have changed, and a dash what
    is off or chosen from the data. The command line below does the same run without the app."""

    SECTION = "setup"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("r", "app.start", "Run", "Start a run on the open table."),
        action("slash", "find", "Search", "Find a setting by its name or what it does, and change it."),
        action("p", "preset", "Preset", "Choose how much work a run does."),
        action("s", "save", "Save", "Save the settings as a TOML file."),
        action("l", "load", "Load", "Load the settings from a TOML file."),
        action("c", "copy", "Copy command", "Copy the command line to the clipboard."),
    ]

    def body(self) -> ComposeResult:
        # The Data page has most of the data's settings, so here the methods come first.
        groups = sorted(GROUPS, key=lambda group: group is PreparingSettings)
        self._form = Form(self.session, {group.__doc__ or "": fields_of(group) for group in groups}, "Settings")
        self._view = View("The same run as a command", focus=False, id="command")
        yield from (self._form, self._view)

    def on_screen_resume(self) -> None:
        self._update()

    def on_form_changed(self) -> None:
        self._update()

    def action_find(self) -> None:
        items = self._form.rows.items
        names = [item for item in items if isinstance(item, str)]

        def use(index: int) -> None:
            self._form.rows.move(items.index(names[index]))
            self.call_after_refresh(self._form.action_edit)

        choices = [Choice(flag(name)[2:], Settings.model_fields[name].description or "") for name in names]
        pick(self.app, "Setting", choices, use)

    def action_preset(self) -> None:
        names = choices_of(Settings.model_fields["preset"])

        def use(index: int) -> None:
            self.session.change({"preset": names[index]})
            self._update()

        choices = [Choice(name, _what_it_sets(name)) for name in names]
        pick(self.app, "Preset", choices, use, names.index(self.session.settings().preset))

    def action_save(self) -> None:
        text = to_toml(self.session.settings())
        ask_to_save(self.app, "Save the settings as", _FILE, lambda: text)

    def action_load(self) -> None:
        async def load(name: str) -> None:
            values = setting_keys(await in_thread(read_toml, typed_path(name)))
            # A file that names no target is meant for any table, so the chosen one stays.
            self.session.given = changed(make_settings({"target": self.session.given.get("target"), **values}))

        self.app.push_screen(PathPrompt("Load the settings from", _FILE, load, "They take the place of those here."))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._command())
        self.app.notify("The command was sent to the terminal's clipboard.")

    def _command(self) -> str:
        return command_line(self.session.opened.source if self.session.opened else "FILE", self.session.settings())

    def _update(self) -> None:
        command = visible(self._command())
        self._form.reload()
        self._view.show(lambda look: Text(command, look.palette.secondary, overflow="fold"))
        advice = "Press r to run." if self.session.opened else "Press o to open a table."
        self.status.describe(f"{count(len(self.session.given), 'setting')} changed", advice)

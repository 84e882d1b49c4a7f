"""A form generated from groups of settings: a line for each, edited in place and checked at every key."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Static

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import SettingError, Settings, flag, valid_range
from varimp_tui.core.settings.base import split_commas
from varimp_tui.core.settings.choices import MEANINGS
from varimp_tui.core.settings.shapes import choices_of, is_repeatable, is_switch
from varimp_tui.core.text import visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.advice import in_app
from varimp_tui.tui.dialogs import Choice, pick
from varimp_tui.tui.session import Session
from varimp_tui.tui.widgets.field import Field
from varimp_tui.tui.widgets.rows import Column, Heading, Rows
from varimp_tui.tui.widgets.themed import Themed


def values_of(name: str) -> list[Any]:
    """Those of a setting that has only a few; otherwise none."""
    field = Settings.model_fields[name]
    choices: list[Any] = [False, True] if is_switch(field) else choices_of(field)
    return [None, *choices] if choices and field.default is None else choices


def separator_of(name: str) -> str:
    """What stands between the items of a list; empty if the setting is no list."""
    field = Settings.model_fields[name]
    if not is_repeatable(field):
        return ""
    return "," if any(getattr(rule, "func", None) is split_commas for rule in field.metadata) else ";"


def as_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        line = io.StringIO()
        csv.writer(line, delimiter=separator_of(name), lineterminator="").writerow(value)
        return line.getvalue()
    return "" if value is None else str(value)


def from_text(name: str, text: str) -> Any:
    if separator := separator_of(name):
        return tuple(filter(None, next(csv.reader([text], delimiter=separator, skipinitialspace=True), ())))
    return text


class Editor(Field):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "submit", "Accept", "Keep the value. An empty one restores the default."),
        action("escape", "cancel", "Cancel", "Leave the setting as it was."),
    ]

    def action_cancel(self) -> None:
        self.screen.set_focus(self.query_ancestor(Form).rows)


class Form(Vertical, Themed):
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter,space", "edit", "Change", "Change the setting under the cursor."),
        action("d,backspace,delete", "reset", "Default", "Put the setting under the cursor back to its default."),
    ]

    class Changed(Message):
        """The session's settings have changed."""

    @dataclass
    class Tried(Message):
        """The settings as they would be with what is being typed."""

        settings: Settings

    def __init__(self, session: Session, groups: Mapping[str, Iterable[str]], title: str) -> None:
        """`groups` has the names of the settings under each heading."""
        super().__init__()
        self._session = session
        self._groups = groups
        self._settings = session.settings()
        self._editor = Editor()
        self._note = Static(classes="note")
        self.rows: Rows[str] = Rows(
            [
                Column("", lambda name: flag(name)[2:], max(len(name) for name in Settings.model_fields)),
                Column("", self._value, 25),
                Column("", lambda name: Settings.model_fields[name].description or "", 24, 200, muted=True),
            ]
        )
        self.entitle(title)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self._note
        yield self._editor

    def on_mount(self) -> None:
        self._editor.display = False
        items: list[str | Heading] = []
        for heading, names in self._groups.items():
            items += [Heading(heading), *names] if heading else names
        self.rows.fill(items)

    def reload(self) -> None:
        """Show the session's settings, which something else may have changed."""
        self._settings = self._session.settings()
        self.rows.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._editor.display

    def on_key(self, event: events.Key) -> None:
        """A letter starts the value if it begins a choice or is no key, so that those after it are no keys either."""
        letter = event.character or ""
        if not (letter.isalpha() and self.rows.has_focus):
            return
        # r is what follows a change, and always runs.
        begins = letter != "r" and any(
            as_text(self._setting, one).startswith(letter) for one in values_of(self._setting)
        )
        if begins or event.key not in self.screen.active_bindings:
            event.stop()
            self.action_edit(letter)

    def action_edit(self, typed: str = "") -> None:
        name = self._setting
        value = getattr(self._settings, name)
        if values := values_of(name) or self._columns_for(name):
            choices = [
                Choice(as_text(name, each) or "(default)", MEANINGS.get(name, {}).get(each, "")) for each in values
            ]
            current = values.index(value) if value in values else 0
            pick(self.app, flag(name)[2:], choices, lambda index: self._choose(values[index]), current, typed)
            return
        self._editor.value = typed or as_text(name, value)
        if typed:
            self._editor.action_end()
        else:
            self._editor.select_all()
        self._editor.display = True
        self._place_editor()
        self.screen.set_focus(self._editor, scroll_visible=False)

    def action_reset(self) -> None:
        self._set(None)

    def on_resize(self) -> None:
        if self._editor.display:
            self.call_after_refresh(self._place_editor)

    def on_rows_moved(self) -> None:
        self._explain()

    def on_input_changed(self, event: Field.Changed) -> None:
        event.stop()
        if self._editor.display:
            try:
                self.post_message(self.Tried(self._session.settings({self._setting: self._typed})))
            except UsageError as error:
                self._explain(error)
            else:
                self._explain()

    def on_input_submitted(self, event: Field.Submitted) -> None:
        event.stop()
        if self._set(self._typed):
            self._editor.action_cancel()

    def on_descendant_focus(self) -> None:
        if self.screen.focused is self.rows:
            self._editor.display = False
            self._explain()
            self.post_message(self.Tried(self._settings))
            self.refresh_bindings()

    def _choose(self, value: Any) -> None:
        """Group means need a column, which is asked for at once."""
        columns = self._columns_for("impute_by")[1:]
        if (self._setting, value) != ("impute", "group-mean") or not columns:
            self._set(value)
            return

        def use(index: int) -> None:
            self._session.change({"impute_by": columns[index]})
            self._set(value)

        pick(self.app, "The means within each group of", [*map(Choice, columns)], use)

    def _columns_for(self, name: str) -> list[Any]:
        """Of a setting that names one column, while a table is open."""
        opened = self._session.opened
        return [None, *opened.table.kinds] if opened and name in ("target", "weights", "impute_by") else []

    @property
    def _setting(self) -> str:
        return self.rows.current or ""

    @property
    def _typed(self) -> Any:
        return from_text(self._setting, self._editor.value) if self._editor.value else None

    def _place_editor(self) -> None:
        cell = self.rows.place_of(1)
        self._editor.styles.offset = cell - self.content_region.offset
        self._editor.styles.width = max(self.content_region.right - cell.x - 1, 1)

    def _set(self, value: Any) -> bool:
        try:
            self._session.change({self._setting: value})
        except UsageError as error:
            self._explain(error)
            return False
        self.reload()
        self._explain()
        self.post_message(self.Changed())
        return True

    def _value(self, name: str) -> Text:
        value = getattr(self._settings, name)
        text = visible(f"{value:.4g}" if isinstance(value, float) else as_text(name, value))
        if name in self._session.given:
            return Text(f"* {text}", f"bold {self.look.palette.accent}")
        return Text(f"  {text}") if text else Text("  -", self.look.palette.muted)

    def _explain(self, error: UsageError | None = None) -> None:
        """Under the form: what is wrong with the value or, if nothing is, the setting's help."""
        self._note.set_class(error is not None, "problem")
        if error is not None:
            reason = error.reason if isinstance(error, SettingError) and error.name == self._setting else error.message
            self._note.update(Text("! " + visible(in_app(reason))), layout=False)
            return
        field = Settings.model_fields[self._setting]
        sentences = [field.description or ""]
        if choices := choices_of(field):
            sentences.append(f"One of: {', '.join(choices)}.")
        elif bounds := valid_range(field):
            sentences.append(f"{bounds.capitalize()}.")
        elif separator_of(self._setting) == ";":
            sentences.append("Put ; between several.")
        self._note.update(Text(" ".join(sentences)), layout=False)

"""The first page: choosing a table."""

import os
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.worker import Worker

from varimp_tui.core.paths import MANIFEST
from varimp_tui.core.text import visible
from varimp_tui.tui.actions import action
from varimp_tui.tui.background import imported, in_thread
from varimp_tui.tui.browsing import Entry, folder_entries, short_path, typed_folder
from varimp_tui.tui.dialogs import matching
from varimp_tui.tui.recent import recent_files
from varimp_tui.tui.widgets.field import PathField
from varimp_tui.tui.widgets.rows import Column, Heading, Rows
from varimp_tui.tui.widgets.search import SearchField
from varimp_tui.tui.widgets.view import View
from varimp_tui.tui.workbench import WorkbenchPage, page_class


def _is_run(source: str) -> bool:
    return os.path.lexists(Path(source, MANIFEST))


def _place(folder: Path) -> str:
    return "This folder" if folder == Path.cwd() else f"…/{folder.parent.name}/{folder.name}"


class PathSearch(SearchField, PathField):
    BINDINGS: ClassVar[list[BindingType]] = [action("enter", "screen.choose", "Open", "Open what is found or typed.")]


class OpenScreen(WorkbenchPage):
    """Choose a table: a file such as CSV, Excel or Parquet, or a built-in dataset to try varimp on. A run's folder
    opens as its results. If a file is misread, the Reading settings on the Setup page override what was guessed."""

    SECTION = "data"
    BINDINGS: ClassVar[list[BindingType]] = [
        action("enter", "choose", "Open", "Open the table or folder under the cursor."),
        action("tab,shift+tab,left,right,h,l", "switch", "Other list", "Switch between files and built-in datasets."),
        action("slash", "search", "Search or path", "Search the folder, or type a path."),
        action("backspace", "up", "Up", "Go to the folder above."),
        action("escape", "cancel", "Cancel", "Give up reading the table, or leave the folder that was opened."),
    ]

    def __init__(self, source: str | None = None) -> None:
        super().__init__()
        self._first = source
        self._folder = Path()
        # The folders from which Enter has led to this one.
        self._trail: list[Path] = []
        self._reading: Worker[None] | None = None
        self._entries: list[Entry] = []
        self._recent: list[Entry] = []
        about: Column[Entry] = Column("", lambda entry: entry.about, 8, 200, muted=True)
        self._files = Rows(
            [Column("", self._name_of, 24, 40), about], "Files", empty="Nothing here matches.", id="files"
        )
        self._builtin = Rows([Column("", self._name_of, 19), about], "Built-in datasets", id="builtin")
        self._search = PathSearch(self._files, "Part of a name, or a path")
        self._search.folder = lambda: self._folder
        # The folder that the typed path has reached, if that is another, with what is in it.
        self._reached: tuple[Path, list[Entry]] | None = None
        self._waiting = View(focus=False, id="waiting")

    def body(self) -> ComposeResult:
        with Horizontal(id="browser"):
            with Vertical(id="folder"):
                yield self._files
                yield self._search
            yield self._builtin
        yield self._waiting

    def on_mount(self) -> None:
        self._wait(self._first)
        self.call_after_refresh(self._begin)

    def on_screen_resume(self) -> None:
        if self._entries:
            self.attempt(self._list, self._folder, group="list")

    def on_input_changed(self) -> None:
        self._fill()
        if os.sep in self._search.value:
            self.attempt(self._reach, typed_folder(self._search.value, self._folder)[0], group="reach")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # A key pressed early, and meant for the table, must not open another from the hidden list.
        is_waiting = self.has_class("-waiting")
        return is_waiting or bool(self._trail) if action == "cancel" else not is_waiting

    def action_cancel(self) -> None:
        if not self.has_class("-waiting"):
            self.attempt(self._list, self._trail.pop(), group="list")
        elif self._reading:
            self._reading.cancel()

    def action_switch(self) -> None:
        self.set_focus(self._files if self._builtin.has_focus else self._builtin)

    def action_search(self) -> None:
        self._search.open()

    def action_up(self) -> None:
        self._trail.clear()
        self.attempt(self._list, self._folder.parent, group="list")

    def action_choose(self) -> None:
        entry = (self._builtin if self._builtin.has_focus else self._files).current
        typed = self._search.value if self._search.has_focus else ""
        path = Path(os.path.normpath(self._folder / os.path.expanduser(typed)))  # noqa: PTH111
        is_moved_to = self._files.cursor > 1
        if typed and not is_moved_to and os.path.lexists(path):
            entry = Entry(typed, "", short_path(path), os.path.isdir(path))  # noqa: PTH112
        elif typed and entry is None:
            self.status.complain(f'Nothing matches "{typed}".')
        if entry is not None:
            if entry.is_folder and not _is_run(entry.source):
                self._search.action_close()
                self._trail.append(self._folder)
                self.attempt(self._list, Path(entry.source).absolute(), group="list")
            else:
                self._wait(entry.source)
                self._reading = self.attempt(self._open, entry.source)

    def _begin(self) -> None:
        self.attempt(self._list_builtin)
        self.attempt(self._list_first)
        if self._first is None:
            # While the user chooses, get ready for the choice.
            self.attempt(page_class, "data")
        else:
            self._reading = self.attempt(self._open, self._first)

    async def _list_first(self) -> None:
        await self._list(Path.cwd())

    async def _list_builtin(self) -> None:
        builtin = (await imported("varimp_tui.data.examples.catalog")).BUILTINS
        self._builtin.fill([Entry(name, each.summary, name) for name, each in builtin.items()])

    async def _list(self, folder: Path) -> None:
        self._entries = await in_thread(folder_entries, folder)
        recent = await in_thread(recent_files)
        self._recent = [Entry(path.name, short_path(path.parent), short_path(path)) for path in recent]
        self._folder = folder
        self._fill()
        self.refresh_bindings()

    async def _reach(self, folder: Path) -> None:
        if self._reached is None or self._reached[0] != folder:
            with suppress(OSError, ValueError):
                self._reached = folder, await in_thread(folder_entries, folder)
                self._fill()

    def _fill(self) -> None:
        items: list[Entry | Heading] = []
        folder, name = typed_folder(self._search.value, self._folder)
        lists = {"Recent": self._recent, _place(self._folder): self._entries}
        if os.sep in self._search.value:
            lists = {_place(folder): self._reached[1]} if self._reached and self._reached[0] == folder else {}
        for heading, entries in lists.items():
            if found := matching(name, [entry.name for entry in entries]):
                items += [Heading(heading), *(entries[index] for index in found)]
        in_folder = len(self._recent) + 1 if self._recent and self._folder != Path.cwd() else 0
        self._files.fill(items, 0 if self._search.value else in_folder)

    async def _open(self, source: str) -> None:
        try:
            if _is_run(source):
                catalog = await imported("varimp_tui.runs.catalog")
                await self.app.show_run(await in_thread(catalog.find_run, str(Path(source).absolute())))
                return
            await self.app.open_table(source)
            if self.app.page is self:
                await self.app.go("data", instead=True)
            self._search.action_close()
            self._trail.clear()
        finally:
            self._wait(None)

    def _wait(self, source: str | None) -> None:
        """While a table is read, that is all the page says."""
        self.set_class(source is not None, "-waiting")
        if source is not None:
            self._waiting.say(f"Reading {Path(source).name}…")
        elif self.focused is None:
            self.set_focus(self._files)
        advice = "Choose a table." if source is None else ""
        self.status.describe("Which columns drive a target, and by what formula?", advice)
        self.refresh_bindings()

    def _name_of(self, entry: Entry) -> Text:
        return Text(visible(entry.name), self.app.look.palette.primary if entry.is_folder else "")

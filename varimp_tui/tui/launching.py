"""Starting a run from the app. All of it is slow, and belongs off the UI thread."""

from pathlib import Path

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.training_rows import load, prepare
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.launch import create_run, start
from varimp_tui.tui.opened import Opened


def prepared_for(source: str, settings: Settings, opened: Opened | None) -> Prepared:
    """The open table is used if it is the one asked for."""
    if opened and source in (opened.source, opened.table.source):
        return prepare(opened.table_for(settings), settings)
    return load(_readable(source), settings)


def reopened(source: str, settings: Settings) -> Opened:
    return Opened.read(_readable(source), settings)


def _readable(source: str) -> str:
    # Reading these again would wait for ever on the app's own terminal.
    if source == "-" or Path(source).is_char_device():
        raise UsageError("This run read standard input, so its table cannot be read again.")
    return source


def launch(source: str, settings: Settings, opened: Opened | None) -> RunFolder:
    folder = create_run(prepared_for(source, settings, opened), settings)
    start(folder)
    return folder

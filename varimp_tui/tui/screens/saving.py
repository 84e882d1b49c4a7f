"""Asking where to write a file."""

from collections.abc import Callable
from pathlib import Path

from textual.app import App

from varimp_tui.core.errors import UsageError
from varimp_tui.core.outputs import refuse_to_replace, write_whole
from varimp_tui.core.paths import typed_path
from varimp_tui.tui.background import in_thread
from varimp_tui.tui.dialogs import PathPrompt
from varimp_tui.tui.session import Session


def ask_to_save(
    app: App[None], title: str, suggestion: str, make_text: Callable[[], str], source: str | None = None
) -> None:
    """`make_text` runs on another thread. A file that exists is replaced only if its name is given twice.

    The open table, the run in view and a further `source` are never replaced.
    """
    warned: set[Path] = set()

    def write(path: Path) -> None:
        session: Session = getattr(app, "session", None) or Session()
        refuse_to_replace(
            path,
            [
                source,
                session.opened.source if session.opened else None,
                *(session.run.originals() if session.run else ()),
            ],
        )
        if path.is_file() and path not in warned:
            warned.add(path)
            raise UsageError(f"{path} exists. Press Enter again to replace it, or change the name.")
        write_whole(path, make_text())

    async def save(name: str) -> None:
        if not name.strip():
            raise UsageError("Type a name for the file.")
        await in_thread(write, typed_path(name))
        app.notify(f"Wrote {name}.")

    app.push_screen(PathPrompt(title, suggestion, save, "In the working folder, unless the path says otherwise.", True))

"""Following run folders. The app never runs anything itself, so leaving it loses nothing."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, NamedTuple

from textual.dom import DOMNode
from textual.signal import Signal

from varimp_tui.core.errors import VarimpError
from varimp_tui.tui.background import explained, in_thread

if TYPE_CHECKING:
    from varimp_tui.core.results.progress import Progress
    from varimp_tui.core.results.report import Report
    from varimp_tui.runs.folder import RunFolder

# Seconds between looks. Each look that finds a change repaints, so this bounds the terminal's traffic.
INTERVAL = 0.4


class Glimpse(NamedTuple):
    folder: RunFolder
    progress: Progress
    report: Report

    @property
    def running(self) -> bool:
        return self.progress.status == "running"


def glimpse(folder: RunFolder, last: Glimpse | None = None) -> Glimpse:
    """The report, which may be large, is read only if it has changed."""
    progress = folder.progress()
    same = last is not None and (last.progress.revision, last.progress.status) == (progress.revision, progress.status)
    return Glimpse(folder, progress, last.report if last and same else folder.report())


class Watcher:
    """The runs followed since the app began. It looks only while one is running."""

    def __init__(self, owner: DOMNode) -> None:
        self.runs: dict[str, Glimpse] = {}
        self.changed: Signal[Glimpse] = Signal(owner, "run changed")
        self.ended: Signal[Glimpse] = Signal(owner, "run ended")
        self._owner = owner

    async def follow(self, folder: RunFolder) -> None:
        self.runs[folder.id] = seen = await in_thread(glimpse, folder)
        self._owner.run_worker(self._keep_up(seen), group=f"follow {folder.id}", exclusive=True)

    async def _keep_up(self, last: Glimpse) -> None:
        while last.running:
            await asyncio.sleep(INTERVAL)
            try:
                seen = await in_thread(glimpse, last.folder, last)
            except (VarimpError, OSError) as error:
                failed = {"status": "failed", "error": {"kind": "store", "message": explained(error)}}
                progress = last.progress.model_copy(update={"status": "failed", "workers": []})
                seen = Glimpse(last.folder, progress, last.report.model_copy(update=failed))
            if seen.progress != last.progress:
                self.runs[seen.folder.id] = last = seen
                self.changed.publish(seen)
                if not seen.running:
                    self.ended.publish(seen)

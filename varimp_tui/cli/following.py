"""Watching work that goes on in another process, and what each signal means meanwhile."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from varimp_tui.cli.output import console, print_json, show, show_page, tell, tell_notes

if TYPE_CHECKING:
    from rich.console import RenderableType

    from varimp_tui.core.results.report import Report
    from varimp_tui.runs.folder import RunFolder

POLL_SECONDS = 0.02
REDRAW_SECONDS = 0.25


class Watcher:
    """SIGINT and SIGTERM stop work that the watcher `owns`. Otherwise, or when repeated, they end the watching."""

    def __init__(self, request_stop: Callable[[], None], owns: bool) -> None:
        self._request_stop = request_stop
        self._owns = owns
        self._signals: list[int] = []

    @property
    def exit_status(self) -> int:
        return 128 + self._signals[0] if self._signals else 0

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        def note(number: int, _frame: Any) -> None:
            self._signals.append(number)

        # Under nohup a hang-up stays ignored.
        ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        numbers = [signal.SIGINT, signal.SIGTERM, *([] if ignored else [signal.SIGHUP])]
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def wait(
        self, running: Callable[[], bool], draw: Callable[[], "RenderableType"], lines: Callable[[], list[str]]
    ) -> bool:
        """Show `draw` on a terminal, or each new one of the `lines` in a log. False if the work goes on unwatched."""
        stopping, drawn = False, 0.0
        with _display(draw, lines) as refresh:
            while running():
                if self._leaving():
                    return False
                if self._signals and not stopping:
                    stopping = True
                    self._request_stop()
                if time.monotonic() - drawn >= REDRAW_SECONDS:
                    drawn = time.monotonic()
                    if not refresh():
                        self._signals.append(signal.SIGHUP)
                time.sleep(POLL_SECONDS)
        return True

    def _leaving(self) -> bool:
        if self._owns and signal.SIGHUP not in self._signals:
            # A scheduler may repeat its SIGTERM, and still expects the work to have ended when we do.
            return self._signals.count(signal.SIGINT) > 1
        return bool(self._signals)


@contextmanager
def _display(draw: Callable[[], "RenderableType"], lines: Callable[[], list[str]]) -> Iterator[Callable[[], bool]]:
    """Gives a function that shows the latest state, and says whether the terminal is still there."""
    from rich.live import Live

    terminal = console(stderr=True)
    live = Live(console=terminal, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
    # Rich's ellipsis fills the last line, and the echo of Ctrl-C would then scroll the top out of reach.
    live.vertical_overflow = "crop"
    said = {""}

    def log() -> bool:
        for text in lines():
            if text not in said:
                said.add(text)
                tell(text)
        return True

    def redraw() -> bool:
        picture = draw()
        try:
            live.start()
            live.update(picture, refresh=True)
        except OSError:
            return False
        return True

    try:
        yield redraw if terminal.is_interactive else log
    finally:
        with suppress(OSError):
            # Stopping draws once more, uncropped, and what scrolls out of a short terminal cannot be erased.
            live.update("")
            live.stop()


def follow_run(folder: "RunFolder", as_json: bool, start: Callable[[], object] | None = None) -> int:
    """Watch a run to its end and print it; returns the exit status. Who starts a run also stops it."""
    watcher = Watcher(folder.request_stop, owns=start is not None)
    with watcher.catching_signals():
        if start:
            start()
        view = _RunView(folder)
        ended = watcher.wait(lambda: folder.status() == "running", view.draw, view.lines)
    report = folder.report()
    tell_notes(filter(None, [folder.progress().notice]))
    if not ended:
        tell(f"Run {folder.id} goes on. Return to it with: varimp watch {folder.id}")
        if as_json:
            with suppress(OSError):
                print_json(report.to_json())
        return watcher.exit_status
    if report.status == "interrupted" and not report.error:
        report.error = {"kind": "interrupted", "message": "its runner died."}
    print_report(report, as_json)
    return watcher.exit_status or int(report.status in ("failed", "interrupted"))


def print_report(
    report: "Report", as_json: bool, full: bool = False, measures: bool = False, reference: str = ""
) -> None:
    if as_json:
        print_json(report.to_json())
    else:
        # The cause of a failure belongs on stderr, and is said once.
        _print_page(report.model_copy(update={"error": None}), full, measures, reference)
    if report.error:
        tell(f"varimp: run {report.id} failed: {report.error['message']}")
    if report.status in ("stopped", "interrupted"):
        tell(f"Continue it with: varimp resume {report.id}")


def _print_page(report: "Report", full: bool, measures: bool, reference: str) -> None:
    if full or measures:
        from varimp_tui.views.result.details import full_page
        from varimp_tui.views.result.importance import measure_blocks

        show_page(full_page(report) if full else measure_blocks(report))
    else:
        from varimp_tui.views.layout.themes import current_look
        from varimp_tui.views.result.answer_page import Screenful

        show(Screenful(report, current_look(), reference))


class _RunView:
    def __init__(self, folder: "RunFolder") -> None:
        self._folder = folder
        self._revision = -1
        self._report = folder.report()
        self._ranking = self._wait = ""

    def draw(self) -> "RenderableType":
        from varimp_tui.views.layout.themes import current_look
        from varimp_tui.views.result.progress import progress_view

        progress = self._folder.progress()
        if progress.revision != self._revision:
            self._revision, self._report = progress.revision, self._folder.report()
        return progress_view(progress, self._report, current_look())

    def lines(self) -> list[str]:
        """The first ranking and the first estimate stand: a log has no use for more."""
        from varimp_tui.views.result.progress import COMPILING, drivers_line, provisional_line, rough_wait

        progress = self._folder.progress()
        if not (self._ranking or progress.names_drivers) and progress.revision != self._revision:
            self._revision, self._ranking = progress.revision, provisional_line(progress, self._folder.report())
        self._wait = self._wait or rough_wait(progress)
        running = [f"{each.name}: {int(each.done * 4) * 25}%" for each in progress.stages if each.state == "running"]
        return [COMPILING * progress.compiling, self._wait, *running, self._ranking, drivers_line(progress)]

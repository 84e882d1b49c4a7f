"""A run as it goes: its stages, its workers, and the drivers or rankings so far."""

from rich.text import Text

from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.progress import Progress, StageProgress
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.text import count, visible
from varimp_tui.pipeline.stages import stage_title
from varimp_tui.views.layout.figures import duration, percent
from varimp_tui.views.layout.lines import Lines, View, less, remainder, shorten, stack, titled, window, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, numbers, table, words
from varimp_tui.views.page.terminal import page_view
from varimp_tui.views.result.accuracy import accuracy_table, method_color
from varimp_tui.views.result.importance import side_by_side
from varimp_tui.views.result.status import table_facts

COMPILING = "Compiling the engines for this machine. Only a first run waits for this."
PROVISIONAL = "Provisional ranking"
_LEADERS, _MOST_DRIVERS = 6, 12
# A run with less left than this is not called long.
_LONG_SECONDS = 20


def progress_view(progress: Progress, report: Report | None, look: Look) -> View:
    """All of it in a few lines, for a command to redraw in place."""

    def draw(width: int, height: int | None) -> Lines:
        width = min(width, 100)
        stages = stages_view(progress, look).lines(width)
        if report is None:
            return stages
        facts = table_facts(report) + ([count(len(progress.workers), "worker")] if progress.workers else [])
        title = titled(shorten(report.data.target, width // 2), " · ".join(facts), look)
        is_ranked = headline_measures(report) and not progress.names_drivers
        leaders = (
            page_view([side_by_side(report, explains=False)], look).lines(width, _LEADERS + 2) if is_ranked else []
        )
        provisional = [Text(PROVISIONAL, look.palette.muted)] if leaders and progress.status == "running" else []
        return stack([title], stages, [*provisional, *leaders], page_view([accuracy_table(report)], look).lines(width))

    return View(look, draw)


def stages_view(progress: Progress, look: Look) -> View:
    """The drivers so far, a bar and the time left for each stage, and a notice while the engines compile."""
    stages, muted = progress.stages, look.palette.muted
    live = progress.status == "running"
    columns = [
        words(
            "", [Text(visible(stage_title(stage.name)), muted if stage.state == "waiting" else "") for stage in stages]
        ),
        Column("", lambda room: [_gauge(stage, room, look) for stage in stages], 8, 60),
        # Padded, so that the bars keep their length as the figures change.
        numbers("", [percent(100 * _done(stage) // 1, 0).rjust(4) for stage in stages]),
        words("", [Text(_time(stage, live).ljust(16), muted) for stage in stages]),
    ]

    def draw(width: int, height: int | None) -> Lines:
        said = visible(progress.notice) or COMPILING * (progress.compiling and live)
        notice = wrap(Text(said, look.palette.warning), width) if said else []
        wait = wrap(Text(text, muted), width) if live and (text := rough_wait(progress)) else []
        drivers = wrap(Text(line, "bold"), width) if live and (line := drivers_line(progress)) else []
        return [*drivers, *(table(columns, width, look) or [Text("Starting…" * live, muted)]), *(notice or wait)]

    return View(look, draw)


def rough_wait(progress: Progress) -> str:
    """Empty for a short run. An upper limit, since a search often stops before its budget is spent."""
    if (seconds := progress.seconds_left) < _LONG_SECONDS:
        return ""
    if seconds < 45:
        return "Up to about half a minute to go."
    number, unit = (seconds / 60, "minute") if seconds < 5400 else (seconds / 3600, "hour")
    return f"Up to about {count(round(number if number < 10 else float(f'{number:.1g}')), unit)} to go."


def drivers_line(progress: Progress) -> str:
    """Empty while none is known."""
    more = len(progress.drivers) - _MOST_DRIVERS
    listed = ", ".join(map(visible, progress.drivers[:_MOST_DRIVERS])) + f" and {more} more" * (more > 0)
    return listed and f"Drivers so far: {listed}"


def provisional_line(progress: Progress, report: Report) -> str:
    """For a log; empty while there is no ranking. One would lead with stand-ins, so drivers take its place."""
    if progress.names_drivers or not (measures := headline_measures(report)):
        return ""
    leaders = ranking(report.importance[measures[0]])[:_LEADERS]
    return f"{PROVISIONAL}: {', '.join(map(visible, leaders))}"


def workers_view(progress: Progress, look: Look) -> View:
    """A row for each worker, with its present task."""

    def draw(width: int, height: int | None) -> Lines:
        shown = window(len(progress.workers), less(height, 1))
        workers = progress.workers[: shown.stop]
        columns = [
            words("Worker", [worker.name for worker in workers], least=10),
            numbers("Tasks done", [f"{worker.tasks_done:,}" for worker in workers]),
            words("Now", [worker.task or Text("idle", look.palette.muted) for worker in workers], least=8),
        ]
        return table(columns, width, look) + remainder(len(progress.workers), shown, look) if workers else []

    return View(look, draw)


def _done(stage: StageProgress) -> float:
    return 1.0 if stage.state == "done" else min(max(stage.done, 0.0), 1.0)


def _gauge(stage: StageProgress, width: int, look: Look) -> Text:
    filled = int(_done(stage) * width)
    color = getattr(look.palette, method_color(stage.name))
    return Text.assemble(("━" * filled, color), ("─" * (width - filled), look.palette.faint))


def _time(stage: StageProgress, live: bool) -> str:
    if stage.state == "waiting":
        return "waiting" if live else "not reached"
    if stage.state == "running" and live and stage.seconds_left is not None:
        return f"{duration(stage.seconds_left)} left"
    return duration(stage.seconds)

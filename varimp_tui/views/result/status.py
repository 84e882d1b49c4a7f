"""What a run was made on and what became of it, in words."""

from datetime import datetime
from pathlib import PurePath

from varimp_tui.core.messages import joined
from varimp_tui.core.results.report import Report
from varimp_tui.core.text import count

_UNFINISHED = {
    "running": "This run is still going, so these results may change.",
    "stopped": "This run was stopped early, so these results are partial.",
    "interrupted": "This run was interrupted, so these results are partial.",
    "failed": "This run failed.",
}


def source_name(source: str) -> str:
    return "standard input" if source == "-" else PurePath(source).name


def table_facts(report: Report) -> list[str]:
    """`tower.csv`, `4,999 rows`, `25 inputs`."""
    data = report.data
    rows = count(data.rows, "weighted row" if data.weights else "row")
    classes = [f"{len(data.classes)} classes"] if data.classes else []
    rows += " in time order" * bool(data.order)
    return [*filter(None, [source_name(data.source)]), rows, count(len(data.inputs), "input"), *classes]


def report_facts(report: Report) -> list[str]:
    """With the run's name and date. One that is only in memory is today's."""
    day = (report.created or datetime.now().astimezone()).date()
    return [*filter(None, [report.settings.get("name")]), *table_facts(report), day.isoformat()]


def unfinished(report: Report) -> list[str]:
    """One sentence or two; none of a finished run."""
    said = joined([_UNFINISHED.get(report.status, ""), (report.error or {}).get("message", "")])
    return [said] if said else []


def all_warnings(report: Report) -> list[str]:
    """All the reasons to distrust a report."""
    return [*unfinished(report), *report.warnings]


def absence(report: Report, method: str) -> str:
    """Why the report holds nothing from `method`, and what to do about it."""
    subject = {"symbolic": "symbolic search"}.get(method, method)
    if method not in report.settings.get("methods", [method]):
        return f'This run has no {subject}. Run again with "{method}" among the methods.'
    if report.status == "running":
        return f"The {subject} has no result yet."
    if report.status == "finished":
        return f"This run has no result from the {subject}."
    return f"The run ended before the {subject} had a result. Resume it to get one."

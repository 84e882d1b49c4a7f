"""The commands that list, watch, stop, resume and remove runs."""

import shlex
import time
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import click

from varimp_tui.cli.flags import given_flags
from varimp_tui.cli.following import POLL_SECONDS, follow_run, print_report
from varimp_tui.cli.output import json_flag, print_json, show_page, show_table, tell, tell_notes
from varimp_tui.cli.run import announce_detached, detach_flag
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.paths import runs_folder
from varimp_tui.core.settings.sources import flags_of
from varimp_tui.runs.catalog import find_run, list_runs, remove_run
from varimp_tui.runs.lock import living_runner, wake

_STOP_SECONDS = 30


def _run_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    with suppress(VarimpError):
        names = (name for run in list_runs() for name in (run.id, run.summary().name) if name)
        return [name for name in dict.fromkeys(["last", *names]) if name.startswith(typed)]
    return []


run_argument = click.argument("reference", metavar="RUN", shell_complete=_run_ids)


@click.command()
@json_flag
def runs(as_json: bool) -> None:
    """List the stored runs, newest first."""
    found = [run.summary() for run in list_runs()]
    if as_json:
        print_json({"runs": [summary.to_json() for summary in found]})
    elif found:
        columns = {
            "id": [run.id for run in found],
            "name": [run.name or "" for run in found],
            "started": [f"{run.created:%Y-%m-%d %H:%M}" for run in found],
            "status": [run.status for run in found],
            "outcome": [run.outcome or "" for run in found],
            "table": [PurePath(run.source).name for run in found],
            "target": [run.target for run in found],
        }
        if not any(columns["name"]):
            del columns["name"]
        show_table(columns, flexible=2, asides=[shlex.join(flags_of(run.settings)) for run in found])
    else:
        tell(f"There are no runs in {runs_folder()} yet. Try one: varimp run diabetes")


@click.command(short_help="Show a run's result.")
@run_argument
@json_flag
@click.option("--full", is_flag=True, help="Also every input's reason, the curves, the measures and the front.")
@click.option("--measures", is_flag=True, help="The importance measures instead, each with what it means.")
def show(reference: str, as_json: bool, full: bool, measures: bool) -> None:
    """Show what RUN has found. RUN is a name, an id, the start of one, a folder, or last."""
    folder = find_run(reference)
    report = folder.report()
    if not (as_json or full):
        tell_notes(report.data.notes)
    print_report(report, as_json, full, measures, "" if folder.path.parent == runs_folder().resolve() else reference)


@click.command(short_help="Set two runs side by side.")
@run_argument
@click.argument("other", metavar="RUN", shell_complete=_run_ids)
@json_flag
def compare(reference: str, other: str, as_json: bool) -> None:
    """Show the settings, drivers, directions and scores of two runs, and where they differ."""
    from varimp_tui.views.result.comparison import comparison_blocks, comparison_of

    first, second = find_run(reference).report(), find_run(other).report()
    if as_json:
        print_json(comparison_of(first, second).to_json())
    else:
        show_page(comparison_blocks(first, second))


@click.command(short_help="Follow a run until it ends.")
@run_argument
@json_flag
def watch(reference: str, as_json: bool) -> int:
    """Follow RUN until it ends, then show it. Ctrl-C ends only the watching."""
    return follow_run(find_run(reference), as_json)


@click.command(short_help="Stop a run, keeping what it has found.")
@run_argument
@json_flag
def stop(reference: str, as_json: bool) -> None:
    """Stop RUN, from this machine or any other that sees its folder, and wait until it has stopped."""
    folder = find_run(reference)
    was_running = folder.status() == "running"
    if was_running:
        folder.request_stop()
    deadline = time.monotonic() + _STOP_SECONDS
    while runner := living_runner(folder.path):
        if wake(runner):
            tell(f"Run {folder.id} was suspended: woke it, so that it can stop.")
        if time.monotonic() > deadline:
            where = f" (process {runner.pid} on {runner.host})" if runner.pid else ""
            raise VarimpError(
                f"Run {folder.id}{where} has not answered in {_STOP_SECONDS} seconds, and may be suspended. It will "
                "stop when it goes on. If you kill it instead, varimp resume can still continue the run."
            )
        time.sleep(POLL_SECONDS)
    if as_json:
        print_json(folder.report().to_json())
    tell(f"Run {folder.id} {'has stopped' if was_running else f'is not running: it is {folder.status()}'}.")


@click.command(short_help="Continue a run, or give its search more budget.")
@run_argument
@json_flag
@detach_flag
@given_flags("cascades", "time", "workers", "cluster")
def resume(reference: str, as_json: bool, detach: bool, given: dict[str, Any]) -> int:
    """Continue RUN from its checkpoints. --cascades or --time gives its search a new, larger total."""
    from varimp_tui.runs.resume import resume as go_on

    folder = find_run(reference)
    if detach:
        go_on(folder, given)
        return announce_detached(folder, as_json)
    return follow_run(folder, as_json, start=lambda: go_on(folder, given, detached=False))


@click.command()
@click.argument("references", metavar="RUN...", nargs=-1, required=True, shell_complete=_run_ids)
@json_flag
def remove(references: tuple[str, ...], as_json: bool) -> None:
    """Delete runs."""
    folders = list(dict.fromkeys(find_run(reference) for reference in references))
    for folder in folders:
        remove_run(folder)
        tell(f"Removed run {folder.id}.")
    if as_json:
        print_json({"removed": [folder.id for folder in folders]})

"""`varimp study`: a grid of runs, from a plan or built in."""

from typing import TYPE_CHECKING, Any

import click

from varimp_tui.cli.flags import GroupedHelp, given_flags
from varimp_tui.cli.following import Watcher
from varimp_tui.cli.output import json_flag, print_json, show, show_table, tell
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.sources import environment_settings
from varimp_tui.studies.catalog import STUDIES, plan_file

if TYPE_CHECKING:
    from varimp_tui.studies.folder import StudyFolder


def _studies(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    return [name for name in STUDIES if name.startswith(typed)] or [CompletionItem(typed, type="file")]


@click.command(cls=GroupedHelp, short_help="Run a plan of many runs, or reproduce the thesis.")
@click.argument("wanted", required=False, metavar="[NAME|PLAN.toml]", shell_complete=_studies)
@click.argument("file", required=False, type=click.Path())
@json_flag
@click.option("--detach", is_flag=True, help="Return at once; give the same command again to watch.")
@click.option("--stop", is_flag=True, help="Stop the study if it is running.")
@click.option("--plan", is_flag=True, help="Print a built-in study's plan, to start your own from.")
@given_flags()
def study(
    wanted: str | None, file: str | None, as_json: bool, detach: bool, stop: bool, plan: bool, given: dict[str, Any]
) -> int:
    """Run a built-in study, or a plan's grid of datasets, targets, settings and seeds. With no name, list them.

    What is already done is skipped, so the same command resumes a study or shows it again. FILE is the table of a
    case study, or takes the place of a plan's datasets. A setting's flag beats the plan's [settings].
    """
    if wanted is None:
        return _list_studies(as_json)
    if plan:
        return _print_plan(wanted)
    from varimp_tui.studies.launch import open_study

    folder = open_study(wanted, file, environment_settings() | given)
    if stop and not folder.is_running():
        return _already_still(wanted, folder, as_json)
    return follow_study(folder, as_json, detach, stop)


def follow_study(folder: "StudyFolder", as_json: bool, detach: bool, stop: bool = False) -> int:
    """Start, resume or stop it, watch it to its end, and show it."""
    from varimp_tui.studies.launch import start_study
    from varimp_tui.views.layout.themes import current_look
    from varimp_tui.views.studies import study_view

    watcher = Watcher(folder.request_stop, owns=not folder.is_running())
    with watcher.catching_signals():
        if stop:
            folder.request_stop()
        else:
            start_study(folder, detach)
        ended = not detach and watcher.wait(
            folder.is_running,
            lambda: study_view(folder.report(), current_look()),
            lambda: ["{0.done} of {0.total} runs".format(folder.report())],
        )
    report = folder.report()
    if as_json:
        print_json(report.to_json())
    elif ended:
        show(study_view(report, current_look()))
    tell(f"Its runs are in {folder.path}." if ended else "The study goes on. Give the same command to watch it.")
    if report.status in ("stopped", "interrupted"):
        tell(f"Continue it with the same command{', without --stop' * stop}.")
    went_wrong = report.status in ("failed", "interrupted") or bool(report.failed)
    return watcher.exit_status or int(ended and went_wrong and not stop)


def _already_still(name: str, folder: "StudyFolder", as_json: bool) -> int:
    report = folder.report()
    if as_json:
        print_json(report.to_json())
    tell(f"The study {name} is not running ({report.status}).")
    return 0


def _list_studies(as_json: bool) -> int:
    if as_json:
        rows = [{"name": name, "title": s.title, "needs_file": bool(s.needs_file)} for name, s in STUDIES.items()]
        print_json({"studies": rows})
    else:
        commands = [f"{name} FILE" if each.needs_file else name for name, each in STUDIES.items()]
        show_table({"varimp study": commands, "reproduces": [each.title for each in STUDIES.values()]})
    return 0


def _print_plan(name: str) -> int:
    if name not in STUDIES or STUDIES[name].parts:
        plans = ", ".join(each for each in STUDIES if not STUDIES[each].parts)
        raise UsageError(f"--plan prints the plan of one of: {plans}.")
    print(plan_file(name).read_text(encoding="utf-8"), end="")
    return 0

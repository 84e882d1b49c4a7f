"""`varimp why`, `optimize`, `suggest` and `check`: from a run's answer to a decision."""

from pathlib import Path
from typing import Any

import click

from varimp_tui.cli.flags import Command, GroupedHelp
from varimp_tui.cli.output import json_flag, output_flag, print_json, show_page, tell_notes, write_text
from varimp_tui.cli.results import columns_of, file_argument, opened, reading_flags
from varimp_tui.cli.stored import run_argument
from varimp_tui.core.settings.all import make_settings


def _goal_flags(command: Command) -> Command:
    click.option("--subject-to", "conditions", multiple=True, metavar="CONDITION", help="Such as 'age == 28'.")(command)
    click.option("--minimize", metavar="FORMULA", help="What to make small.")(command)
    return click.option(
        "--maximize", metavar="FORMULA", help="What to make large: the target, an input, or a formula of them."
    )(command)


@click.command(short_help="Say what one column does, driver or not.")
@run_argument
@click.argument("name", metavar="INPUT")
@click.option("--class", "label", metavar="LABEL", help="The class whose probability is meant.")
@json_flag
def why(reference: str, name: str, label: str | None, as_json: bool) -> None:
    """Give the role of INPUT in RUN, and its effect on the target with the drivers held."""
    from varimp_tui.api.reasons import why as reasoned
    from varimp_tui.views.decisions.why import why_blocks

    found = reasoned(result := opened(reference, None), name, label)
    if as_json:
        print_json(found.to_json())
    else:
        show_page(why_blocks(result.report, found))


@click.command(short_help="Find the best settings for a goal.")
@run_argument
@_goal_flags
@json_flag
def optimize(
    reference: str, maximize: str | None, minimize: str | None, conditions: tuple[str, ...], as_json: bool
) -> None:
    """Find the settings that RUN expects to be best, among those like its table's rows.

    \b
      varimp optimize last --maximize yield
      varimp optimize last --minimize cement --subject-to 'strength >= 40'
    """
    from varimp_tui.api import decisions
    from varimp_tui.views.decisions.optimum import optimum_blocks

    result = opened(reference, None)
    found = decisions.optimize(result, decisions.goal_of(result, maximize, minimize, conditions))
    if as_json:
        print_json(found.to_json())
    else:
        show_page(optimum_blocks(result.report, found))


@click.command(short_help="Choose the experiments to run next.")
@run_argument
@click.option("--count", type=int, default=4, metavar="N", help="How many. Default: 4.")
@_goal_flags
@output_flag
@json_flag
def suggest(
    reference: str,
    count: int,
    maximize: str | None,
    minimize: str | None,
    conditions: tuple[str, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """Write the experiments to run after RUN, as CSV to fill in and add to its table.

    With a goal, they are the likeliest to improve on the best so far. Without one, they settle what is undecided.
    """
    from varimp_tui.api import decisions, suggestions
    from varimp_tui.views.reports.delimited import csv_like

    result = opened(reference, output)
    table, notes = suggestions.suggest(
        result, count, decisions.goal_of(result, maximize, minimize, conditions, needs_aim=False)
    )
    tell_notes(notes)
    if output or not as_json:
        # A sheet that was filled in by hand cannot be made again.
        write_text(csv_like(result.stored.recipe, table), output, replace=False)
    if as_json:
        print_json({"runs": columns_of(table), "notes": notes})


@click.command(cls=GroupedHelp, short_help="Check a run on new rows that hold the target.")
@run_argument
@file_argument
@json_flag
@reading_flags
def check(reference: str, file: str, as_json: bool, given: dict[str, Any]) -> None:
    """Say whether RUN still holds on the rows of FILE, and which inputs have shifted."""
    from varimp_tui.api.checking import check as checked
    from varimp_tui.views.decisions.check import check_blocks

    found, course = checked(result := opened(reference, None), file, make_settings(given))
    if as_json:
        print_json(found.to_json())
    else:
        show_page(check_blocks(result.report, found, course))

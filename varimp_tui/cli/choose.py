"""`varimp choose`: giving a run another formula."""

from contextlib import suppress

import click

from varimp_tui.cli.expr import FormulaCommand, class_flag
from varimp_tui.cli.output import json_flag, print_json, show_page, tell_notes
from varimp_tui.cli.stored import run_argument
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.runs.catalog import find_run


@click.command(cls=FormulaCommand, short_help="Make another formula the run's.")
@run_argument
@click.argument("words", nargs=-1, metavar="[N|FORMULA]")
@click.option("--undo", is_flag=True, help="Go back to the formula before.")
@class_flag
@json_flag
def choose(reference: str, words: tuple[str, ...], undo: bool, label: str | None, as_json: bool) -> None:
    """Make the Nth formula of the front, or your own FORMULA refitted, the one that RUN predicts and exports with.

    \b
      varimp choose last                  list the front, numbered from 1
      varimp choose last 3
      varimp choose last '300*a^1.5'      write 1*x to have a factor fitted
      varimp choose last --undo
    """
    if len(words) > 1:
        raise UsageError(f"the formula arrived as {len(words)} words. Put it in single quotes.")
    if words and undo:
        raise UsageError("give a formula or --undo, not both.")
    from varimp_tui.api import choice
    from varimp_tui.views.result.front import choice_blocks

    folder = find_run(reference)
    if undo:
        with suppress(StoreError):
            label = next((last.label for last in folder.choices().history[-1:]), None)
        choice.undo_choice(folder)
    elif words:
        tell_notes(choice.choose(folder, int(words[0]) if words[0].strip().isdecimal() else words[0], label))
    report = folder.report()
    shown = report.for_class(choice.formula_class(report, label))
    if as_json:
        print_json(report.to_json())
    else:
        show_page(choice_blocks(shown, with_front=not words and not undo, with_warning=True))

"""`varimp fit`: the named constants of the user's own formula."""

from typing import Any

import click

from varimp_tui.cli.expr import FormulaCommand
from varimp_tui.cli.flags import given_flags
from varimp_tui.cli.mistakes import marking_mistakes
from varimp_tui.cli.output import console, json_flag, print_json, show, tell_notes
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings, fields_of
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.settings.shapes import choices_of
from varimp_tui.core.settings.sources import gather_settings
from varimp_tui.core.text import visible


@click.command(cls=FormulaCommand, short_help="Fit the named constants of your own formula.")
@click.argument("file", type=click.Path(allow_dash=True))
@click.argument("words", nargs=-1, metavar="FORMULA")
@click.option("--by", metavar="COLUMN", help="Fit each group of this column, and test which constants differ.")
@click.option("--start", "starts", multiple=True, metavar="NAME=VALUE", help="A first guess. None is needed.")
@click.option(
    "--loss",
    type=click.Choice(choices_of(Settings.model_fields["loss"])),
    default="squared",
    help="How errors count. Default: squared.",
)
@click.option("--interval", type=float, default=0.9, metavar="SHARE", help="What the intervals cover. Default: 0.9.")
@json_flag
@given_flags("target", "task", "positive", "weights", "where", *fields_of(ReadingSettings))
def fit(
    file: str,
    words: tuple[str, ...],
    by: str | None,
    starts: tuple[str, ...],
    loss: str,
    interval: float,
    given: dict[str, Any],
    as_json: bool,
) -> None:
    """Fit FORMULA to the rows of FILE. Each name in it that is no column, function or pi is a constant.

    \b
      varimp fit newton 'G*m1*m2/r^n'
      varimp fit assay.csv 'Vmax*c/(K + c)' --target rate --by batch

    Numbers stay as written. A name that is not a plain word stands in backticks.
    """
    if not words:
        raise UsageError("give a table and then a formula, as in: varimp fit assay.csv 'Vmax*c/(K + c)' --target rate")
    if len(words) > 1:
        raise UsageError(f"the formula arrived as {len(words)} words. Put it in single quotes.")
    settings, start = gather_settings(given | {"loss": loss}, None), _start(starts)
    from varimp_tui.api.fitting import fit_table

    with marking_mistakes(words[0]):
        found = fit_table(file, words[0], settings, by, start, interval)
    tell_notes(found.report.notes)
    if as_json:
        print_json(found.report.to_json())
    else:
        from varimp_tui.views.fitting import fitting_view
        from varimp_tui.views.layout.themes import current_look

        show(fitting_view(found, current_look()))
        if not by:
            # Left for the terminal to wrap, so that it can be copied as one line.
            console().print(f"\nWith every digit: {visible(found.report.fitted)}", soft_wrap=True)


def _start(starts: tuple[str, ...]) -> dict[str, float]:
    """The name may come bare or, as in a formula, in backticks."""
    found = {}
    for text in starts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        try:
            found[name[1:-1].replace("``", "`") if name[:1] == name[-1:] == "`" else name] = float(
                value if name else ""
            )
        except ValueError:
            raise UsageError(
                f'--start: "{visible(text)}" will not do. Write a name and a number, as in K=0.5.'
            ) from None
    return found

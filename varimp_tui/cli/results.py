"""`varimp predict` and `varimp export`: taking a run's result away."""

from pathlib import Path
from typing import Any

import click

from varimp_tui.api.result import result_of
from varimp_tui.cli.flags import GroupedHelp, given_flags
from varimp_tui.cli.output import json_flag, output_flag, print_json, tell_notes, write_text
from varimp_tui.cli.stored import run_argument
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import fields_of, make_settings
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.runs.catalog import find_run
from varimp_tui.views.reports.formats import FORMATS
from varimp_tui.views.reports.formats import export as exported


@click.command(cls=GroupedHelp, short_help="Predict the target for new rows.")
@run_argument
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--model", type=click.Choice(["forest", "formula"]), help="By default the forest, if there is one.")
@output_flag
@json_flag
@given_flags(*(name for name in fields_of(ReadingSettings) if name not in ("kind", "column")))
def predict(
    reference: str, file: str, model: str | None, output: Path | None, as_json: bool, given: dict[str, Any]
) -> None:
    """Predict the target of RUN for each row of FILE, as CSV.

    After the prediction come a formula's band, low and high, and whether the row is outside the training range.
    For classes, the prediction is a label, and each p_LABEL its probability.
    """
    from varimp_tui.api.prediction import predict_table
    from varimp_tui.views.reports.delimited import safe_csv

    table, notes = predict_table(result_of(find_run(reference)), file, model, make_settings(given))
    tell_notes(notes)
    if output or not as_json:
        write_text(safe_csv(table.to_dict()), output)
    if as_json:
        print_json({**table.to_dict(as_series=False), "notes": notes})


@click.command(short_help="Write a run as a report, a table or a formula.")
@run_argument
@click.option("--format", "kind", type=click.Choice(list(FORMATS)), help="By default, as --output ends.")
@output_flag
@json_flag
def export(reference: str, kind: str | None, output: Path | None, as_json: bool) -> None:
    """Write RUN as a report, a table or a formula.

    \b
    html, markdown, json           the whole report
    csv                            a row for each input: its role and importances
    python, latex, c, spreadsheet  the chosen formula
    table                          the data, reduced to the drivers
    """
    implied = (name for name, each in FORMATS.items() if output and output.suffix.lower() == each.suffix)
    if not (kind := kind or next(implied, "json" if as_json else None)):
        raise UsageError(f"choose a --format: {', '.join(FORMATS)}.")
    text = exported(result_of(find_run(reference)), kind)
    if output or not as_json or kind == "json":
        write_text(text, output)
    if as_json and (output or kind != "json"):
        print_json({"output": str(output)} if output else {"text": text})

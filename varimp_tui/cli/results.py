"""`varimp predict`, `explain` and `export`: taking a run's result away."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from varimp_tui.cli.counter import counting
from varimp_tui.cli.flags import GroupedHelp, given_flags
from varimp_tui.cli.output import json_flag, output_flag, print_json, tell_notes, write_text
from varimp_tui.cli.stored import run_argument
from varimp_tui.core.errors import UsageError
from varimp_tui.core.outputs import refuse_to_replace
from varimp_tui.core.settings.all import fields_of, make_settings
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.runs.catalog import find_run
from varimp_tui.views.reports.formats import FORMATS, implied_by
from varimp_tui.views.reports.formats import export as exported

if TYPE_CHECKING:
    import polars as pl

    from varimp_tui.api.result import Result

_DEFAULT_MODEL = "By default that of the drivers; without drivers, the forest."
file_argument = click.argument("file", type=click.Path(allow_dash=True))
reading_flags = given_flags(*(name for name in fields_of(ReadingSettings) if name not in ("kind", "column")))


@click.command(cls=GroupedHelp, short_help="Predict the target for new rows.")
@run_argument
@file_argument
@click.option("--model", type=click.Choice(["drivers", "forest", "formula"]), help=_DEFAULT_MODEL)
@click.option("--interval", type=float, metavar="SHARE", help="Add lower and upper, which hold this share of new rows.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column of FILE beside the predictions.")
@output_flag
@json_flag
@reading_flags
def predict(
    reference: str,
    file: str,
    model: str | None,
    interval: float | None,
    keep: tuple[str, ...],
    output: Path | None,
    as_json: bool,
    given: dict[str, Any],
) -> None:
    """Predict the target of RUN for each row of FILE, as CSV.

    The column outside marks rows unlike those that the run was fitted on. For a formula, low and high show how far
    other good formulas disagree. For classes, the prediction is a label, and each p_LABEL is a class's probability.
    """
    from varimp_tui.api.prediction import predict_table

    table, notes = predict_table(
        opened(reference, output, file), file, model, make_settings(given), interval, keep=keep
    )
    deliver(table, notes, output, columns_of(table) if as_json else None)


@click.command(cls=GroupedHelp, short_help="Say what each input adds to a row's prediction.")
@run_argument
@file_argument
@click.option("--model", type=click.Choice(["drivers", "forest"]), help=_DEFAULT_MODEL)
@click.option("--class", "label", metavar="LABEL", help="The class whose probability is explained.")
@output_flag
@json_flag
@reading_flags
def explain(
    reference: str,
    file: str,
    model: str | None,
    label: str | None,
    output: Path | None,
    as_json: bool,
    given: dict[str, Any],
) -> None:
    """Explain what RUN predicts for each row of FILE, as CSV.

    The baseline is the mean prediction, and each driver's column its Shapley value. A row sums to its prediction.
    """
    from varimp_tui.api.explanation import explain_table

    with counting("Explained") as count:
        table, notes = explain_table(opened(reference, output, file), file, label, make_settings(given), model, count)
    found = None
    if as_json:
        (_, baseline), *contributions = table.to_dict(as_series=False).items()
        found = {"baseline": baseline, "contributions": dict(contributions)}
    deliver(table, notes, output, found)


def opened(reference: str, output: Path | None, file: str | None = None) -> "Result":
    from varimp_tui.api.result import result_of

    folder = find_run(reference)
    if output:
        refuse_to_replace(output, [file, *folder.originals()])
    return result_of(folder)


def columns_of(table: "pl.DataFrame") -> dict[str, list[Any]]:
    """As JSON can hold them."""
    rows = json.loads(table.write_json())
    return {name: [row[name] for row in rows] for name in table.columns}


def deliver(table: "pl.DataFrame", notes: list[str], output: Path | None, as_json: dict[str, Any] | None) -> None:
    from varimp_tui.views.reports.delimited import safe_csv

    tell_notes(notes)
    if output or as_json is None:
        write_text(safe_csv(table.to_dict()), output)
    if as_json is not None:
        print_json({**as_json, "notes": notes})


@click.command(short_help="Write a run as a report, a table or a formula.")
@run_argument
@click.option("--format", "kind", type=click.Choice(list(FORMATS)), help="By default, as --output ends.")
@click.option("--rows", is_flag=True, help="Let a report show single rows. By default it holds only summaries.")
@output_flag
@json_flag
def export(reference: str, kind: str | None, rows: bool, output: Path | None, as_json: bool) -> None:
    """Write RUN as a report, a table or a formula.

    \b
    html, markdown, json           the whole report
    csv                            a row for each input: its role and importances
    python, latex, c, spreadsheet  the chosen formula
    table                          the data, reduced to the drivers
    """
    if not (kind := kind or implied_by(output) or "json" * as_json):
        raise UsageError(f"choose a --format: {', '.join(FORMATS)}.")
    text = exported(opened(reference, output), kind, rows)
    if output or not as_json or kind == "json":
        write_text(text, output)
    if as_json and (output or kind != "json"):
        print_json({"output": str(output)} if output else {"text": text})

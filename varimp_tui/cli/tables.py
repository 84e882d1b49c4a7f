"""`varimp describe` and `varimp datasets`."""

from dataclasses import asdict
from pathlib import Path

import click

from varimp_tui.cli.flags import GroupedHelp, setting_flags
from varimp_tui.cli.output import json_flag, output_flag, print_json, show, show_table, tell, write_text
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.data import PreparingSettings, ReadingSettings
from varimp_tui.core.text import count
from varimp_tui.data.examples.catalog import BUILTINS, find_builtin, make


@click.command(cls=GroupedHelp, short_help="Show how a file is read, and profile its columns.")
@click.argument("file", type=click.Path(allow_dash=True))
@json_flag
@setting_flags(ReadingSettings, PreparingSettings)
def describe(file: str, settings: Settings, as_json: bool) -> None:
    """Show how FILE is read, each column's profile, and what may mislead a ranking.

    With --target it also names inputs that are nearly the target, and says what a run would keep.
    """
    from varimp_tui.data.infer.table import read_table
    from varimp_tui.data.prepare.training_rows import prepare
    from varimp_tui.data.profile import profile

    table = read_table(file, settings)
    found = profile(table, settings.target)
    if settings.model_fields_set & (PreparingSettings.model_fields.keys() - {"target"}):
        prepared = prepare(table, settings)
        kept = f"A run would use {count(prepared.data.rows, 'row')} and {count(len(prepared.data.inputs), 'input')}."
        found.notes = list(dict.fromkeys([*found.notes, *prepared.notes, kept]))
    if as_json:
        print_json(found.to_json())
        return
    from varimp_tui.views.layout.themes import current_look
    from varimp_tui.views.table.profile import profile_view

    show(profile_view(found, current_look()))


@click.command(short_help="List the built-in datasets, or write one as CSV.")
@click.argument(
    "name", required=False, shell_complete=lambda _, __, typed: [n for n in BUILTINS if n.startswith(typed)]
)
@output_flag
@json_flag
def datasets(name: str | None, output: Path | None, as_json: bool) -> None:
    """List the built-in datasets, or write NAME as CSV. NAME@SEED is another draw of a generated one.

    --output never replaces a file that holds something else.
    """
    if name is None:
        if output:
            raise UsageError("name the dataset to write, as in: varimp datasets newton --output newton.csv")
        if as_json:
            print_json({"datasets": [asdict(builtin) for builtin in BUILTINS.values()]})
        else:
            builtins = BUILTINS.values()
            targets, summaries = [each.target for each in builtins], [each.summary for each in builtins]
            show_table({"name": list(BUILTINS), "target": targets, "what it is": summaries})
        return
    import polars as pl

    found = find_builtin(name)
    columns = make(found[0].name, found[1]) if found else make(name)
    if output or not as_json:
        frame = pl.DataFrame(columns, nan_to_null=True).with_columns(pl.selectors.string().replace("", None))
        write_text(frame.write_csv(), output, replace=False)
    if found and as_json:
        print_json(asdict(found[0]))
    elif found:
        law = f", made by {found[0].formula}" if found[0].formula else ""
        tell(f"The target is {found[0].target}{law}. Source: {found[0].credit}.")

"""`varimp run`: the main job."""

import gc
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from varimp_tui.cli.flags import FLAG_NOTES, GroupedHelp, setting_flags
from varimp_tui.cli.following import follow_run
from varimp_tui.cli.output import json_flag, print_json, tell, tell_notes
from varimp_tui.cli.study import follow_study
from varimp_tui.core.settings.all import Settings

if TYPE_CHECKING:
    from varimp_tui.runs.folder import RunFolder
    from varimp_tui.studies.folder import StudyFolder

detach_flag = click.option("--detach", is_flag=True, help="Return at once, with the run's id.")


@click.command(cls=GroupedHelp, short_help="Find which columns drive a target, and by what formula.")
@click.argument("file", type=click.Path(allow_dash=True))
@json_flag
@detach_flag
@setting_flags()
def run(file: str, settings: Settings, as_json: bool, detach: bool) -> int:
    """Run the forest, symbolic regression and the verdict on FILE.

    FILE is a path, - for standard input, or the name of a built-in dataset. Ctrl-C stops the run and keeps what
    there is. If the terminal goes away, the run goes on. --target A,B makes a study, with a run for each.
    """
    from varimp_tui.runs.folder import RunFolder
    from varimp_tui.runs.launch import start

    folder = _create(file, settings)
    # Or the collector would go through all of Polars once more at exit.
    gc.freeze()
    if not isinstance(folder, RunFolder):
        return follow_study(folder, as_json, detach)
    if detach:
        start(folder)
        return announce_detached(folder, as_json)
    return follow_run(folder, as_json, start=lambda: start(folder, detached=False))


def _create(file: str, settings: Settings) -> "RunFolder | StudyFolder":
    """Apart from `run`, so that the table is freed while the run is watched."""
    from varimp_tui.data.infer.table import read_table
    from varimp_tui.data.names import find_columns
    from varimp_tui.data.prepare.training_rows import prepare
    from varimp_tui.runs.launch import create_run

    table = read_table(file, settings)
    if settings.target and len(targets := find_columns(settings.target, table.kinds, "target")) > 1:
        from varimp_tui.studies.targets import study_of_targets

        study, notes = study_of_targets(table, targets, settings)
        tell_notes(notes)
        return study
    prepared = prepare(table, settings)
    told = click.get_current_context().meta.get(FLAG_NOTES, [])
    folder = create_run(replace(prepared, notes=[*told, *prepared.notes]), settings)
    tell_notes(prepared.notes)
    return folder


def announce_detached(folder: "RunFolder", as_json: bool) -> int:
    if as_json:
        print_json(folder.report().to_json())
    else:
        print(folder.id)
    tell(f"Follow it with: varimp watch {folder.id}")
    return 0

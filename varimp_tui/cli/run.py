"""`varimp run`: the main job."""

from typing import TYPE_CHECKING

import click

from varimp_tui.cli.flags import GroupedHelp, setting_flags
from varimp_tui.cli.following import follow_run
from varimp_tui.cli.output import json_flag, print_json, tell, tell_notes
from varimp_tui.core.settings.all import Settings

if TYPE_CHECKING:
    from varimp_tui.runs.folder import RunFolder

detach_flag = click.option("--detach", is_flag=True, help="Return at once, with the run's id.")


@click.command(cls=GroupedHelp, short_help="Find which columns drive a target, and by what formula.")
@click.argument("file", type=click.Path(allow_dash=True))
@json_flag
@detach_flag
@setting_flags()
def run(file: str, settings: Settings, as_json: bool, detach: bool) -> int:
    """Run the forest, symbolic regression and the verdict on FILE.

    FILE is a path, - for standard input, or the name of a built-in dataset. Ctrl-C stops the run and keeps what
    there is. If the terminal goes away, the run goes on.
    """
    from varimp_tui.runs.launch import start

    folder = _create(file, settings)
    if detach:
        start(folder)
        return announce_detached(folder, as_json)
    return follow_run(folder, as_json, start=lambda: start(folder, detached=False))


def _create(file: str, settings: Settings) -> "RunFolder":
    """Apart from `run`, so that the table is freed while the run is watched."""
    from varimp_tui.data.prepare.training_rows import load
    from varimp_tui.runs.launch import create_run

    prepared = load(file, settings)
    folder = create_run(prepared, settings)
    tell_notes(prepared.notes)
    return folder


def announce_detached(folder: "RunFolder", as_json: bool) -> int:
    if as_json:
        print_json(folder.report().to_json())
    else:
        print(folder.id)
    tell(f"Follow it with: varimp watch {folder.id}")
    return 0

"""`varimp [FILE]`: the app."""

import os
import sys
from typing import Any

import click

from varimp_tui.core.errors import UsageError


def app_command(with_settings: bool) -> click.Command:
    """The flags of the settings are left out unless one is given, since making them delays the first screen."""

    @click.argument("file", required=False, type=click.Path())
    @click.option("--ascii", "plain", is_flag=True, help="Draw with ASCII characters only.")
    def app(file: str | None, plain: bool, **more: Any) -> None:
        """Open the app, on FILE if one is given: a table, or a run's folder."""
        if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
            raise UsageError("the app needs a terminal. Without one, use: varimp run FILE --target NAME")
        if os.environ.get("TERM") in ("dumb", "unknown"):
            raise UsageError(
                f"the app needs a terminal that can move its cursor, and TERM is {os.environ['TERM']}. "
                "Use: varimp run FILE --target NAME"
            )
        from varimp_tui.tui.app import run_app

        run_app(file, more.get("settings"), ascii=plain)

    if not with_settings:
        return click.command()(app)
    from varimp_tui.cli.flags import GroupedHelp, setting_flags

    return click.command(cls=GroupedHelp)(setting_flags()(app))

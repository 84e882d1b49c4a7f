"""The `varimp` command: find the subcommand, run it, and turn every failure into one line and an exit status."""

import io
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

import click

from varimp_tui import __version__
from varimp_tui.cli.app import app_command
from varimp_tui.cli.output import fail
from varimp_tui.core.errors import UsageError, VarimpError, did_you_mean
from varimp_tui.core.polars_runtime import prepare_polars

# Each command and its module, in the order of the help. A module is imported only when it is needed.
COMMANDS = {
    "run": "run",
    "describe": "tables",
    "datasets": "tables",
    "runs": "stored",
    "show": "stored",
    "watch": "stored",
    "stop": "stored",
    "resume": "stored",
    "remove": "stored",
    "choose": "choose",
    "predict": "results",
    "explain": "results",
    "export": "results",
    "why": "decisions",
    "optimize": "decisions",
    "suggest": "decisions",
    "check": "decisions",
    "compare": "stored",
    "fit": "fit",
    "expr": "expr",
    "study": "study",
    "completion": "completion",
}


class Commands(click.Group):
    """Anything that is not a command opens the app."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"varimp_tui.cli.{COMMANDS[cmd_name]}"), cmd_name)


@click.group(cls=Commands, subcommand_metavar="[FILE | COMMAND ...]", options_metavar="")
@click.version_option(__version__, message="varimp %(version)s")
@click.help_option("-h", "--help")
def varimp() -> None:
    """Which columns drive a target, how sure that is, how few are enough, and by what formula.

    \b
      varimp plant.csv                      open the app, with any flags of run
      varimp run plant.csv --target yield   the same analysis, printed
      varimp run diabetes                   try it on a built-in table
    """


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    as_json = "--json" in arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with _early_runner(arguments):
            if arguments[:1] not in (["-h"], ["--help"], ["--version"]):
                prepare_polars()
            status = _command_for(arguments).main(
                arguments, "varimp", standalone_mode=False, help_option_names=["-h", "--help"]
            )
        sys.stdout.flush()
    except VarimpError as error:
        status = fail(error.kind, str(error), error.exit_status, as_json)
    except click.ClickException as error:
        status = fail("usage", error.format_message(), 2, as_json)
    except (click.Abort, KeyboardInterrupt):
        status = fail("stopped", "stopped.", 130, as_json)
    except BrokenPipeError:
        # Whoever read the output has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except MemoryError:
        status = fail("memory", "out of memory. Use fewer rows or columns, or a larger machine.", 1, as_json)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        status = fail("system", f"{place}{error.strerror or error}.", 1, as_json)
    except Exception as error:
        if os.environ.get("VARIMP_TRACEBACK"):
            raise
        message = f"a fault in varimp ({type(error).__name__}: {error}). Set VARIMP_TRACEBACK=1 to see where."
        status = fail("internal", message, 1, as_json)
    sys.exit(status or 0)


def _early_runner(arguments: list[str]) -> AbstractContextManager[None]:
    """A runner takes longer to load its engines than the command does to read its flags and its table."""
    if arguments[:1] != ["run"] or not arguments[1:] or {"-h", "--help"} & set(arguments):
        return nullcontext()
    from varimp_tui.runs.standby import standing_by

    return standing_by(detached="--detach" in arguments)


def _command_for(arguments: list[str]) -> click.Command:
    first = arguments[0] if arguments else ""
    if first in (*COMMANDS, "-h", "--help", "--version") or "_VARIMP_COMPLETE" in os.environ:
        return varimp
    if first.isalpha() and not os.path.lexists(first) and (hint := did_you_mean(first, COMMANDS)):
        from varimp_tui.data.examples.catalog import BUILTINS

        if first not in BUILTINS:
            raise UsageError(f'"{first}" is neither a command nor a file.{hint}')
    return app_command(with_settings=any(word.startswith("-") and word != "--ascii" for word in arguments))

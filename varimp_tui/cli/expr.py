"""`varimp expr`: the expression inspector. The command reads its flags here, and does its work in `inspecting`."""

from pathlib import Path
from typing import Any

import click

from varimp_tui.cli.flags import GroupedHelp, given_flags
from varimp_tui.cli.output import json_flag, output_flag
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings, fields_of, flag
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.settings.shapes import choices_of
from varimp_tui.core.settings.sources import gather_settings

_TABLE_SETTINGS = ("target", "task", "weights", "where", "impute", "impute_by", *fields_of(ReadingSettings))
class_flag = click.option(
    "--class", "label", metavar="LABEL", help="The class whose log-odds the formula gives; by default the positive one."
)


class FormulaCommand(GroupedHelp):
    """Takes a word such as -x/2 or -omega for the formula, where click would see short flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        for place, word in enumerate(args):
            if word == "--":
                break
            is_value = place > 0 and takes_value.get(args[place - 1])
            if word.startswith("-") and not (word.startswith("--") or word in takes_value or is_value):
                args = [*args[:place], *args[place + 1 :], "--", word]
                break
        return super().parse_args(ctx, args)


@click.command(cls=FormulaCommand, short_help="Derive, eliminate, measure and export any formula.")
@click.argument("words", nargs=-1, metavar="[FORMULA]")
@click.option("--data", type=click.Path(allow_dash=True), metavar="FILE", help="Measure the formula on this table.")
@click.option("--run", metavar="RUN", help="Use this run's data and, without FORMULA, its chosen formula.")
@click.option("--model", type=int, metavar="N", help="Take the Nth formula of the run's front; 1 is the simplest.")
@class_flag
@click.option("--derive", metavar="X", help="Give the partial derivative by this variable.")
@click.option("--eliminate", metavar="X", help="Give the formula without this variable.")
@click.option("--simplify", is_flag=True, help="Give the simplest form that SymPy finds within its time limit.")
@click.option("--refit", is_flag=True, help="Give the formula with its constants fitted to the data.")
@click.option(
    "--loss",
    type=click.Choice(choices_of(Settings.model_fields["loss"])),
    help="How errors count in a refit. Default: the run's, or else squared.",
)
@click.option("--along", metavar="X", help="Chart the response and the local derivative along this input.")
@click.option(
    "--error",
    type=click.Choice(["sse", "rmse", "r2", "correlation"]),
    help="The error function of the measures; r2 is 1 − R², and correlation the scale-free 1 − r². Default: sse.",
)
@click.option(
    "--format",
    "language",
    type=click.Choice(["python", "latex", "c", "spreadsheet"]),
    help="Print only code: of the formula, or of the one result asked for.",
)
@output_flag
@json_flag
@given_flags(*_TABLE_SETTINGS, "seed")
def expr(
    words: tuple[str, ...],
    given: dict[str, Any],
    language: str | None,
    output: Path | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Show FORMULA as mathematics and as a tree. With data, measure its error and the importance of its variables.

    \b
      varimp expr 'a*x^2 + sin(b)' --derive x
      varimp expr '1e-10*m1*m2/r^2' --data newton --refit
      varimp expr --run last --format c

    A name that is not a plain word stands in backticks, and a category's level is written (sex == "M").
    """
    if len(words) > 1:
        raise UsageError(f"the formula arrived as {len(words)} words. Put it in single quotes.")
    asked["formula"] = words[0] if words else None
    _check(asked, given)
    if output and not language:
        raise UsageError("--output needs --format, the language to write.")
    from varimp_tui.cli.inspecting import Inspection, Request
    from varimp_tui.core.outputs import refuse_to_replace
    from varimp_tui.runs.catalog import find_run

    if output:
        refuse_to_replace(output, [asked["data"], *(find_run(asked["run"]).originals() if asked["run"] else ())])

    inspection = Inspection(Request(**asked), gather_settings(given, None))
    if language and (output or not as_json):
        inspection.write_code(language, output)
    if as_json:
        inspection.print_json(language)
    elif not language:
        inspection.show()


def _check(asked: dict[str, Any], given: dict[str, Any]) -> None:
    if asked["formula"] is None and asked["run"] is None:
        raise UsageError("give a formula, such as 'a*x^2 + b', or take one from a run with --run last.")
    if asked["model"] is not None and (asked["run"] is None or asked["formula"] is not None):
        raise UsageError("--model picks a formula from a run: give it with --run, and without a formula.")
    if asked["loss"] and not asked["refit"]:
        raise UsageError("--loss says how to fit: give it with --refit.")
    if asked["data"] is None:
        for name in given:
            if name in _TABLE_SETTINGS:
                raise UsageError(f"{flag(name)} needs --data FILE.")
        for name, spelling in {"refit": "--refit", "along": "--along", "error": "--error", "label": "--class"}.items():
            if asked[name] and asked["run"] is None:
                raise UsageError(f"{spelling} needs data: give --data FILE --target NAME, or --run RUN.")

"""Flags made from the settings."""

import functools
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem
from pydantic.fields import FieldInfo

from varimp_tui.cli.output import tell_notes
from varimp_tui.core.messages import advice, remedy, say, setting
from varimp_tui.core.settings.all import GROUPS, fields_of, flag
from varimp_tui.core.settings.base import SettingGroup
from varimp_tui.core.settings.shapes import choices_of, default_text, is_repeatable, is_switch, placeholder
from varimp_tui.core.settings.sources import gather_settings

Command = Callable[..., Any]
# Where the context keeps the notes that were printed about the flags.
FLAG_NOTES = "varimp.notes"


class SettingFlag(click.Option):
    """Passes its text on unchecked: the settings check it, as they do for a form or a file."""

    def __init__(self, declarations: list[str], *, section: str, field: FieldInfo, **more: Any) -> None:
        self.section = section
        self.field = field
        default = default_text(field)
        text = f"{field.description} Default: {default}." if default else field.description
        is_multiple = is_repeatable(field) or "--target" in declarations
        shape: dict[str, Any] = {} if is_switch(field) else {"metavar": placeholder(field), "multiple": is_multiple}
        super().__init__(declarations, **{**more, **shape, "help": text})

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(choice) for choice in choices_of(self.field) if choice.startswith(incomplete)]


class GroupedHelp(click.Command):
    """Lists the flags under the titles of their groups."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                sections[getattr(option, "section", "Options")].append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=26)


def setting_flags(*groups: type[SettingGroup]) -> Callable[[Command], Command]:
    """Give a command `--config` and the flags of these groups, or of all. It receives them as one `settings`."""

    def decorate(command: Command) -> Command:
        @given_flags(*(name for group in groups for name in fields_of(group)))
        @click.option("--config", type=click.Path(path_type=Path), help="A TOML file of settings.")
        @functools.wraps(command)
        def gathered(given: dict[str, Any], config: Path | None, **arguments: Any) -> Any:
            return command(settings=gather_settings(given, config), **arguments)

        return gathered

    return decorate


def given_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command the flags of these settings, or of all. It receives `given`: those that were used, unchecked."""
    fields = [
        (name, group.__doc__, field)
        for group in GROUPS
        for name, field in fields_of(group).items()
        if name in names or not names
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collected(**arguments: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            values = {name: arguments.pop(name) for name, _, _ in fields}
            given = {name: value for name, value in values.items() if source(name) is ParameterSource.COMMANDLINE}
            if "target" in given:
                given["target"] = _last_target(given["target"])
            return command(given=given, **arguments)

        for name, section, field in reversed(fields):
            spelling = f"{flag(name)}/{flag('no_' + name)}" if is_switch(field) else flag(name)
            click.option(spelling, name, cls=SettingFlag, section=section, field=field)(collected)
        return collected

    return decorate


def _last_target(targets: tuple[str, ...]) -> str:
    if len(set(targets)) > 1:
        note = say('Of a repeated {} only the last counts, "{}".', setting("target"), targets[-1])
        note += advice("For a run on each, {}.", remedy("target", ",".join(dict.fromkeys(targets))))
        tell_notes([note])
        click.get_current_context().meta[FLAG_NOTES] = [note]
    return targets[-1]

"""All settings of a run as one flat, checked value."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.messages import about, setting
from varimp_tui.core.settings import data, forest, symbolic, verdict
from varimp_tui.core.settings.base import SamplingSettings, SettingGroup
from varimp_tui.core.settings.data import PreparingSettings, ReadingSettings
from varimp_tui.core.settings.running import MethodSettings, RunningSettings


class Settings(
    MethodSettings,
    PreparingSettings,
    ReadingSettings,
    forest.ForestSettings,
    symbolic.SymbolicSettings,
    verdict.VerdictSettings,
    RunningSettings,
):
    """Build one with `make_settings`, which applies the preset and explains what is wrong."""


# In the order of the help, the forms and the manual.
GROUPS: tuple[type[SettingGroup], ...] = (
    PreparingSettings,
    MethodSettings,
    forest.ForestSettings,
    symbolic.SymbolicSettings,
    verdict.VerdictSettings,
    SamplingSettings,
    ReadingSettings,
    RunningSettings,
)
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


class SettingError(UsageError):
    """One setting is wrong. `name` and `reason` let a form show it beside its field."""

    def __init__(self, name: str, reason: str, place: str | None = None) -> None:
        super().__init__(f"{place}: " + reason if place else about(name, reason))
        self.name = name
        self.reason = reason


def flag(name: str) -> str:
    return str(setting(name))


def fields_of(group: type[SettingGroup]) -> dict[str, FieldInfo]:
    """The settings that a group declares itself. The group's title is its docstring."""
    return {name: field for name, field in group.model_fields.items() if name in group.__annotations__}


def valid_range(field: FieldInfo) -> str:
    """`at least 1 and at most 1000`; empty for a setting without bounds."""
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in _BOUNDS if hasattr(rule, key)}
    return " and ".join(f"{words} {bounds[key]}" for key, words in _BOUNDS.items() if key in bounds)


def preset_values(preset: str) -> dict[str, object]:
    return data.PRESETS.get(preset, {}) | forest.PRESETS.get(preset, {}) | symbolic.PRESETS.get(preset, {})


def make_settings(given: Mapping[str, Any] | None = None, /, **more: Any) -> Settings:
    """Settings from values or their text, on top of the preset that they name."""
    values = {**(given or {}), **more}
    for name in values:
        if name not in Settings.model_fields:
            raise SettingError(name, "there is no such setting." + did_you_mean(name, Settings.model_fields), name)
    try:
        return Settings.model_validate(preset_values(str(values.get("preset"))) | values)
    except ValidationError as error:
        raise _explained(error) from None


def changed(settings: Settings) -> dict[str, Any]:
    """The fewest values from which `make_settings` gives these settings again."""
    plain = make_settings(preset=settings.preset).model_copy(update={"preset": "standard"})
    names = (name for group in GROUPS for name in fields_of(group))
    return {name: getattr(settings, name) for name in names if getattr(settings, name) != getattr(plain, name)}


def _explained(error: ValidationError) -> UsageError:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return UsageError(message)
    name = str(problem["loc"][0])
    if problem["type"].startswith(("greater_than", "less_than")):
        message = f"{problem['input']} is out of range. It must be {valid_range(Settings.model_fields[name])}"
    elif problem["type"] != "value_error":
        expected = message.removeprefix("Input should be ").split(", unable")[0]
        message = f'"{problem["input"]}" will not do. It must be {expected}'
    return SettingError(name, message if message.endswith((".", "?")) else message + ".")

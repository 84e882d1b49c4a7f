"""Settings to and from TOML files, the environment and command lines."""

import os
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import SettingError, Settings, changed, flag, make_settings


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None


def setting_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """A key may be spelt like its flag: `leaf-size` is `leaf_size`."""
    return {key.replace("-", "_"): value for key, value in table.items()}


def gather_settings(flags: Mapping[str, Any], config: Path | None = None) -> Settings:
    """A flag beats the environment, which beats the config file, which beats the preset and the defaults."""
    from_file = setting_keys(read_toml(config)) if config else {}
    from_environment = environment_settings()
    try:
        return make_settings({**from_file, **from_environment, **flags})
    except SettingError as error:
        if error.name in flags:
            raise
        place = variable(error.name) if error.name in from_environment else f'{config}, key "{error.name}"'
        raise SettingError(error.name, error.reason, place) from None


def environment_settings() -> dict[str, Any]:
    return {name: text for name in Settings.model_fields if (text := os.environ.get(variable(name)))}


def variable(name: str) -> str:
    return f"VARIMP_{name.upper()}"


def to_toml(settings: Settings) -> str:
    return tomli_w.dumps({name: value for name, value in changed(settings).items() if value is not None})


def command_line(source: str, settings: Settings) -> str:
    """The command that runs `source` with these settings."""
    return shlex.join(["varimp", "run", source, *flags_of(changed(settings))])


def flags_of(values: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in values.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif name in ("methods", "operators"):
            words += [flag(name), ",".join(value)]
        elif value is not None:
            for item in value if isinstance(value, tuple) else [value]:
                words += [flag(name), str(item)]
    return words

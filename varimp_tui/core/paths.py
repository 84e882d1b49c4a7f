"""Where varimp finds its own files and keeps the user's. Nothing here creates a folder."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# What stands for the path of a table that came from no file.
IN_MEMORY = "table"
# A folder that has this file is a run's.
MANIFEST = "varimp-run.json"


def shipped(name: str) -> Path:
    """The folder `datasets` or `themes`: inside the package once installed, beside it in a checkout."""
    installed = PACKAGE / name
    return installed if installed.is_dir() else PACKAGE.parent / name


def runs_folder() -> Path:
    chosen = os.environ.get("VARIMP_RUNS")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("varimp") / "runs"


def config_folder() -> Path:
    return platformdirs.user_config_path("varimp")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("varimp")


def typed_path(text: str) -> Path:
    """With `~` expanded. Path's own method raises for a name such as `~draft`, where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def table_path(source: str) -> str | None:
    """The full path of the file, or folder of Parquet files, that `source` names, if it does name one."""
    with suppress(OSError):
        if (path := typed_path(source)).is_file() or (path.is_dir() and any(path.rglob("*.parq*"))):
            return str(path.resolve())
    return None

"""The files opened lately."""

import json
from contextlib import suppress
from pathlib import Path

from varimp_tui.core.atomic import rewrite
from varimp_tui.core.paths import config_folder

MOST = 8


def _record() -> Path:
    return config_folder() / "recent.json"


def recent_files() -> list[Path]:
    """Those that still exist, latest first. A damaged record counts as an empty one."""
    try:
        return [path for name in json.loads(_record().read_text()) if (path := Path(name)).is_file()]
    except (OSError, ValueError, TypeError):
        return []


def remember_file(path: Path) -> None:
    """A built-in dataset's name is no file, and is passed over."""
    if not path.is_file():
        return
    names = list(dict.fromkeys(str(each) for each in [path.resolve(), *recent_files()]))[:MOST]
    # A home that cannot be written must not keep a file from opening.
    with suppress(OSError):
        _record().parent.mkdir(parents=True, exist_ok=True)
        rewrite(_record(), json.dumps(names).encode())

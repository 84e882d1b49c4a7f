"""The colour themes, ours and the user's, and which one was chosen."""

import os
import re
import tomllib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from varimp_tui.core.atomic import rewrite
from varimp_tui.core.errors import StoreError, did_you_mean
from varimp_tui.core.paths import config_folder, shipped
from varimp_tui.core.text import visible
from varimp_tui.views.layout.look import Look, Palette, look_here

DEFAULT = "dark"


@dataclass(frozen=True)
class Theme:
    name: str
    dark: bool
    palette: Palette

    def look(self, ascii: bool = False) -> Look:
        return look_here(self.palette, ascii)

    @property
    def app_colors(self) -> dict[str, str]:
        """The colours that Textual's `Theme` takes, under its names for them."""
        return {job: color for job, color in asdict(self.palette).items() if job not in ("muted", "faint")}


class Themes(NamedTuple):
    available: dict[str, Theme]
    current: Theme
    # One sentence for each theme that could not be used.
    notices: list[str]


def shipped_themes() -> dict[str, Theme]:
    return {path.stem: _read(path, {}) for path in sorted(shipped("themes").glob("*.toml"))}


def load_themes() -> Themes:
    """A user's theme replaces ours of the same name. A broken one is left out, with a notice."""
    ours = shipped_themes()
    available, notices, broken = dict(ours), [], set()
    for path in sorted((config_folder() / "themes").glob("*.toml")):
        try:
            available[path.stem] = _read(path, ours)
        except (OSError, ValueError) as error:
            broken.add(path.stem)
            cause = error.strerror if isinstance(error, OSError) else error
            notices.append(visible(f"The theme {path} was left out: {cause}"))
    name = _chosen() or DEFAULT
    if name not in available and name not in broken:
        notices.append(f'There is no theme "{visible(name)}", so "{DEFAULT}" is used.' + did_you_mean(name, available))
    return Themes(available, available.get(name, available[DEFAULT]), notices)


def remember_theme(name: str) -> None:
    path = config_folder() / "theme"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        rewrite(path, f"{name}\n".encode(errors="replace"))
    except OSError as error:
        raise StoreError(f"The theme cannot be remembered in {path}: {error.strerror}.") from None


def current_look(ascii: bool = False) -> Look:
    """For a command's output. Its background is the terminal's, so until a theme is chosen its colours are too."""
    look = look_here(Palette(), ascii)
    if not look.gradients or not _chosen():
        return look
    themes = load_themes()
    return replace(look, palette=themes.current.palette) if themes.current.name == _chosen() else look


def _chosen() -> str:
    try:
        return os.environ.get("VARIMP_THEME") or (config_folder() / "theme").read_text(encoding="utf-8").strip()
    except (OSError, UnicodeDecodeError):
        return ""


def _read(path: Path, ours: dict[str, Theme]) -> Theme:
    """Colours that the file leaves out are those of the dark or the light theme among `ours`."""
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    dark, colors = table.pop("dark", True), table.pop("colors", {})
    if table:
        raise ValueError(f'there is no key "{next(iter(table))}"; a theme has "dark" and a [colors] table.')
    if not isinstance(dark, bool) or not isinstance(colors, dict):
        raise ValueError('"dark" must be true or false, and [colors] a table.')
    base = ours["dark" if dark else "light"].palette if ours else Palette()
    for job, color in colors.items():
        if job not in asdict(base):
            raise ValueError(f'there is no colour "{job}".' + did_you_mean(job, asdict(base)))
        if not isinstance(color, str) or not re.fullmatch("#[0-9a-fA-F]{6}", color):
            raise ValueError(f'{job} must be a colour such as "#5fb0f0", not "{color}".')
    return Theme(path.stem, dark, replace(base, **colors))

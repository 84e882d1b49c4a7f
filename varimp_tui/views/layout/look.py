"""How things are drawn: in which colours, and with which characters."""

import os
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    """Colours by their job. The defaults are the terminal's own, which suit its background whatever that is."""

    background: str = "default"
    surface: str = "default"
    panel: str = "default"
    foreground: str = "default"
    # Labels and asides.
    muted: str = "dim"
    # Axes and rules.
    faint: str = "dim"
    # The forest, and any chart of one series.
    primary: str = "blue"
    # Symbolic regression and its formulas.
    secondary: str = "magenta"
    # The cursor, and the other methods.
    accent: str = "cyan"
    # Drivers.
    success: str = "green"
    # Stand-ins and warnings.
    warning: str = "yellow"
    error: str = "red"


# Each stand-in is one cell wide like its original, so a layout holds in both modes.
_STAND_INS = {
    "#": "█▇▓▆■",
    "*": "●▅",
    "+": "◐┼┬┴└▒▄",
    "-": "─−–—▂·",
    "=": "━▃",
    ".": "○░•",
    "_": "▁",
    "|": "│┤├▏",
    ":": "┊",
    "@": "◆",
    "O": "◉",
    "^": "▲↑",
    "v": "↓",
    ">": "▸→≥",
    "<": "≤",
    "~": "…≈",
    "x": "×",
    "2": "²",
    "'": "‘’",
    '"': "“”",
}
_ASCII = str.maketrans({glyph: plain for plain, glyphs in _STAND_INS.items() for glyph in glyphs})


@dataclass(frozen=True)
class Look:
    palette: Palette = Palette()
    ascii: bool = False
    # Whether the terminal has colours enough to show a quantity as a shade.
    gradients: bool = True

    def style(self, color: str, is_strong: bool = False) -> str:
        """For a colour that is named by its job; an empty one is that of plain text."""
        return f"{'bold ' * is_strong}{getattr(self.palette, color) if color else ''}".strip()

    def spell(self, text: str) -> str:
        """`text` with our own signs and drawing characters replaced, in ASCII mode."""
        return text.translate(_ASCII) if self.ascii else text


def look_here(palette: Palette, ascii: bool = False) -> Look:
    """`palette` within what this terminal can show."""
    encoding = (getattr(sys.__stdout__, "encoding", None) or "utf-8").lower()
    terminal = os.environ.get("TERM", "")
    # The Linux console's fonts have no Braille or partial blocks.
    unable = not encoding.startswith("utf") or terminal in ("linux", "vt100", "vt220")
    plain = ascii or unable or os.environ.get("VARIMP_ASCII", "0") not in ("", "0")
    many_colors = os.environ.get("COLORTERM") in ("truecolor", "24bit") or any(
        sign in terminal for sign in ("256color", "kitty", "direct")
    )
    return Look(palette, plain, gradients=many_colors and not os.environ.get("NO_COLOR"))

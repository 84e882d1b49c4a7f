"""Grids of values as shades: heat maps and pictures. Without the colours for that, denser characters stand for more."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len
from rich.color import Color, blend_rgb
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.text import visible
from varimp_tui.views.layout import Lines, View, less, pad, shorten_all
from varimp_tui.views.look import Look

_DENSITIES = " ░▒▓█"
_ASCII_DENSITIES = " .:-=+*#%@"


def heat_map(names: Sequence[str], values: Array, look: Look) -> View:
    """A square of correlations, from −1 to 1. Rows are numbered, and columns carry those numbers.

    Cells show their values if there is room; if there are too many names, the first of them are shown.
    """

    def draw(width: int, height: int | None) -> Lines:
        name_width = min(width // 4, max((cell_len(visible(name)) for name in names), default=0))
        digits = len(str(min(len(names), width // 2)))
        room = width - name_width - digits - 2
        shown = max(0, min(len(names), room // 2, less(height, 2) or len(names)))
        cell = min(6, max(2, room // max(1, shown)))
        every = 1 if cell > len(str(shown)) else 2
        heads = "".join(f"{column + 1:^{cell}}".ljust(cell * every) for column in range(0, shown, every))
        lines = [Text(" " * (name_width + digits + 2) + heads, look.palette.muted)]
        for row, name in enumerate(shorten_all(names[:shown], name_width)):
            label = pad(Text(name), name_width)
            cells = (_cell(value, cell, look) for value in values[row, :shown].tolist())
            lines.append(Text.assemble(label, (f" {row + 1:>{digits}} ", look.palette.muted), *cells))
        key = Text.assemble("−1 ", *(_cell(step / 4, 2, look) for step in range(-4, 5)), " +1")
        if shown < len(names):
            key.append(f"   {shown} of {len(names):,} shown", look.palette.muted)
        return [*lines, Text.assemble(" " * (name_width + digits + 2), key)]

    return View(look, draw)


def _cell(value: float, width: int, look: Look) -> Text:
    if not math.isfinite(value):
        return Text(" " * width)
    strength, color = min(abs(value), 1.0), look.palette.primary if value >= 0 else look.palette.secondary
    figure = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").rjust(4).center(width) if width >= 5 else ""
    if look.gradients and look.palette.background != "default":
        weak, strong = (Color.parse(end).get_truecolor() for end in (look.palette.surface, color))
        # In steps, so that neighbours share a style and the terminal is sent less.
        shade = blend_rgb(weak, strong, round(strength**1.5 * 12) / 12).hex
        ink = look.palette.background if strength > 0.75 else look.palette.foreground
        return Text(figure or " " * width, f"{ink} on {shade}")
    if figure:
        return Text(figure, f"bold {color}" if strength >= 0.7 else "" if strength >= 0.3 else look.palette.muted)
    marks = (" .+*#" if look.ascii else _DENSITIES) if value >= 0 else " ,-~="
    return Text(marks[round(strength * 4)] * width, color)


def picture(values: Array, look: Look, limits: tuple[float, float] | None = None, height: int = 24) -> View:
    """A grey-scale picture in square pixels, its first row on top, as large as fits in `height` or the given lines.

    `limits` are the values of black and white; by default the picture's own least and greatest.
    """
    known = values[np.isfinite(values)]
    low, high = limits or ((known.min(), known.max()) if known.size else (0.0, 1.0))
    brightness = np.clip(np.nan_to_num((values - low) / ((high - low) or 1.0)), 0, 1)

    def draw(width: int, given: int | None) -> Lines:
        zoom = min(width / values.shape[1], 2 * (given or height) / values.shape[0])
        zoom = math.floor(zoom) or zoom
        columns, rows = max(1, round(values.shape[1] * zoom)), max(1, round(values.shape[0] * zoom / 2))
        pixels = _resampled(_resampled(brightness, 2 * rows).T, columns).T
        if look.gradients and not look.ascii:
            greys = (np.rint(pixels * 31) * 255 / 31).astype(int).tolist()
            return [_half_blocks(upper, lower) for upper, lower in zip(greys[::2], greys[1::2], strict=True)]
        marks = _ASCII_DENSITIES if look.ascii else _DENSITIES
        levels = np.rint((pixels[::2] + pixels[1::2]) / 2 * (len(marks) - 1)).astype(int)
        return [Text("".join(marks[level] for level in row)) for row in levels]

    return View(look, draw)


def _resampled(pixels: Array, rows: int) -> Array:
    """Rows repeated, or averaged, to make `rows` of them."""
    starts = np.arange(rows) * len(pixels) // rows
    return np.add.reduceat(pixels, starts) / np.maximum(1, np.diff(starts, append=len(pixels)))[:, None]


def _half_blocks(upper: list[int], lower: list[int]) -> Text:
    pairs = zip(upper, lower, strict=True)
    return Text.assemble(*(("▀", f"#{f'{top:02x}' * 3} on #{f'{bottom:02x}' * 3}") for top, bottom in pairs))

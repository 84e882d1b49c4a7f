"""Grids of values as shades: heat maps and pictures. Without the colours for that, denser characters stand for more."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len
from rich.color import Color, blend_rgb
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.text import visible
from varimp_tui.views.layout.lines import Lines, View, less, pad, shorten_all
from varimp_tui.views.layout.look import Look

_DENSITIES = " ░▒▓█"
_ASCII_DENSITIES = " .:-=+*#%@"


def heat_map(names: Sequence[str], values: Array, look: Look) -> View:
    """A square of correlations, from −1 to 1. Rows are numbered, and columns carry those numbers.

    Cells show their values if there is room. Short of lines, each holds two rows; past that, the first names are shown.
    """

    def draw(width: int, height: int | None) -> Lines:
        lines_left = less(height, 2) or len(names)
        per_line = 2 if len(names) > lines_left and _shaded(look) and not look.ascii else 1
        longest = max((cell_len(visible(name)) for name in names), default=0)
        name_width, digits = min(width // (2 + 2 * per_line), longest), len(str(min(len(names), width)))
        margin = per_line * (name_width + digits + 2)
        shown = max(0, min(len(names), (width - margin) * per_line // 2, lines_left * per_line))
        cell = min(6 // per_line, max(1, (width - margin) // max(1, shown)))
        every = -(-(len(str(shown)) + 1) // cell)
        heads = "".join(f"{column + 1:^{cell}}".ljust(cell * every) for column in range(0, shown, every))
        labels = [
            Text.assemble((f"{row:>{digits}} ", look.palette.muted), pad(Text(name), name_width), " ")
            for row, name in enumerate(shorten_all(names[:shown], name_width), 1)
        ]
        lines = [Text(" " * margin + heads, look.palette.muted)]
        for row in range(0, shown, per_line):
            label = pad(Text.assemble(*labels[row : row + per_line]), margin)
            columns = values[row : min(row + per_line, shown), :shown].T.tolist()
            cells = (
                _cell(column[0], cell, look) if per_line == 1 else _halves(column, cell, look) for column in columns
            )
            lines.append(Text.assemble(label, *cells))
        key = Text.assemble("−1 ", *(_cell(step / 4, 2, look) for step in range(-4, 5)), " +1")
        if shown < len(names):
            key.append(f"   {shown} of {len(names):,} shown", look.palette.muted)
        return [*lines, Text.assemble(" " * max(0, min(margin, width - key.cell_len)), key)]

    return View(look, draw)


def _shaded(look: Look) -> bool:
    """Shades are blends with the surface, so its colour must be known."""
    return look.gradients and look.palette.surface != "default"


def _hue(value: float, look: Look) -> str:
    return look.palette.primary if value >= 0 else look.palette.secondary


def _shade(value: float, look: Look) -> str:
    weak, strong = (Color.parse(end).get_truecolor() for end in (look.palette.surface, _hue(value, look)))
    strength = min(abs(value), 1.0) if math.isfinite(value) else 0.0
    # In steps, so that neighbours share a style and the terminal is sent less.
    return blend_rgb(weak, strong, round(strength**1.5 * 12) / 12).hex


def _halves(values: list[float], width: int, look: Look) -> Text:
    return Text("▀" * width, " on ".join(_shade(value, look) for value in values))


def _cell(value: float, width: int, look: Look) -> Text:
    if not math.isfinite(value):
        return Text(" " * width)
    strength, color = min(abs(value), 1.0), _hue(value, look)
    figure = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").rjust(4).center(width) if width >= 5 else ""
    if _shaded(look):
        ink = look.palette.background if strength > 0.75 else look.palette.foreground
        return Text(figure or " " * width, f"{ink} on {_shade(value, look)}")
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

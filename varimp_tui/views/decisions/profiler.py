"""The profiler: a small curve for each setting, all on one scale. It is drawn in blocks, to keep up with a key."""

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from varimp_tui.core.results.decisions import Profile, Trace
from varimp_tui.core.results.report import Report
from varimp_tui.views.decisions.optimum import expectation
from varimp_tui.views.layout.figures import brief
from varimp_tui.views.layout.lines import Lines, View, flow, pad, remainder, shorten, spread
from varimp_tui.views.layout.look import Look

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_NARROWEST, _WIDEST, _GAP = 16, 40, 2
# Beside a name, a title needs room for its mark and its value. A longer name than this is cut.
_BESIDE_NAME, _LONGEST_NAME = 8, 14
# Of a curve; its title, its axis and a blank line come on top.
_LOWEST, _TALLEST, _FRAME = 3, 10, 3


def profiler_view(report: Report, profile: Profile, cursor: int, look: Look) -> View:
    expected, interval = expectation(report, profile.label, profile.prediction, *profile.interval)
    head = [Text(expected, f"bold {look.palette.primary}"), Text(interval)]
    head += [Text("! unlike any row", look.palette.warning)] * profile.is_outside
    bottom, top = (brief(end) for end in profile.scale)
    margin, traces = max(len(bottom), len(top)) + 1, profile.traces
    least = max(_NARROWEST, min(max(cell_len(trace.name) for trace in traces), _LONGEST_NAME) + _BESIDE_NAME)

    def draw(width: int, height: int | None) -> Lines:
        lines = flow(head, width)
        room, most = (height or 24) - len(lines), max((width - margin + _GAP) // (least + _GAP), 1)
        bands = -(-len(traces) // most)
        across = -(-len(traces) // bands)
        shown = min(bands, max((room - (bands * (_LOWEST + _FRAME) > room)) // (_LOWEST + _FRAME), 1))
        tall = int(np.clip((room - (shown < bands)) // shown - _FRAME, 1, _TALLEST))
        wide, first = min((width - margin + _GAP) // across - _GAP, _WIDEST), max(cursor // across - shown + 1, 0)
        seen = range(first * across, min((first + shown) * across, len(traces)))
        for start in seen[::across]:
            panels = [
                _panel(traces[at], profile.scale, at == cursor, wide, tall, look)
                for at in seen[start - seen.start :][:across]
            ]
            labels = ["", top, *[""] * (tall - 2), bottom, ""][: tall + 2]
            lines.append(Text())
            for label, *parts in zip(labels, *panels, strict=True):
                lines.append(
                    Text.assemble((f"{label} ".rjust(margin), look.palette.muted), Text(" " * _GAP).join(parts))
                )
        return lines + remainder(len(traces), seen, look)

    return View(look, draw)


def _panel(trace: Trace, scale: tuple[float, float], is_current: bool, wide: int, tall: int, look: Look) -> Lines:
    palette, count = look.palette, len(trace.predictions)
    points = np.arange(wide) * count // wide
    values = np.array(trace.predictions)
    # A few labels are drawn as blocks, and anything else as a curve from end to end.
    is_blocked = isinstance(trace.value, str) and count < wide / 2
    values = values[points] if is_blocked else np.interp(np.linspace(0, count - 1, wide), range(count), values)
    eighths = np.clip(np.rint(1 + (values - scale[0]) / (scale[1] - scale[0] or 1.0) * (8 * tall - 1)), 1, 8 * tall)
    inset = wide / count / 2 if is_blocked else 0
    here = min(int(inset + trace.place * (wide - 2 * inset)), wide - 1)
    styles = [palette.faint if trace.is_outside[point] else palette.primary for point in points]
    styles[here] = palette.accent
    value = (
        shorten(trace.value, wide // 2) if isinstance(trace.value, str) else brief(trace.value, 4)
    ) + " held" * trace.is_held
    name = shorten(trace.name, max(wide - cell_len(value) - 1 - 2 * is_current, 3))
    title = Text(f"{'▸ ' * is_current}{name} {value}", f"bold {palette.accent}" if is_current else "")
    rows = [
        Text.assemble(*zip((_EIGHTHS[int(each)] for each in np.clip(eighths - 8 * level, 0, 8)), styles, strict=True))
        for level in reversed(range(tall))
    ]
    low, high = (shorten(end, wide // 2 - 1) if isinstance(end, str) else brief(end) for end in trace.ends)
    axis = pad(spread(Text(low, palette.muted), Text(high, palette.muted), wide), wide)
    if axis.plain.isascii():
        # The mark takes the place of an end that it would cut.
        left, right = low * (here > len(low)), high * (here < wide - len(high) - 1)
        axis = Text.assemble(
            (left.ljust(here), palette.muted), ("▲", palette.accent), (right.rjust(wide - here - 1), palette.muted)
        )
    return [pad(title, wide), *rows, axis]

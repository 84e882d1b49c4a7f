"""Views, and the arranging of their lines. A view is drawn afresh for the space that it is given."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.layout.look import Look

Lines = list[Text]
GUTTER = 4
_NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?")
_WRAPPER = Console(color_system=None, force_jupyter=False)


class View:
    """A Rich renderable. `draw(width, height)` gives its lines; the height is None when it may take what it needs."""

    def __init__(self, look: Look, draw: Callable[[int, int | None], Lines], may_overflow: bool = False) -> None:
        """Lines beyond the height are dropped, unless the view `may_overflow` and be scrolled."""
        self._look = look
        self._may_overflow = may_overflow
        self._draw = draw
        self._latest: tuple[tuple[int, int | None], Lines] | None = None

    def lines(self, width: int, height: int | None = None) -> Lines:
        latest = self._latest
        if latest is None or latest[0] != (width, height):
            drawn = self._draw(max(width, 8), height)[: None if self._may_overflow else height]
            latest = self._latest = (width, height), [clip(line, width) for line in drawn]
        return list(latest[1])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.lines(options.max_width, options.height):
            # Copied into a plain line, since `render` applies a line's own style only to its spans.
            trimmed = Text.assemble(line)
            if not any(" on " in str(span.style) for span in trimmed.spans[-1:]):
                trimmed.rstrip()
            for segment in trimmed.render(console):
                yield Segment(self._look.spell(segment.text), segment.style)
            yield Segment.line()


def as_text(view: View, width: int) -> str:
    return "\n".join(line.plain.rstrip() for line in view.lines(width))


def message(text: str, look: Look) -> View:
    """What stands in place of a view that has nothing to show."""
    return View(look, lambda width, height: wrap(Text(visible(text), look.palette.muted), width))


def clip(line: Text, width: int) -> Text:
    """`line`, or its start and an ellipsis."""
    if line.cell_len <= width:
        return line
    short = line[: len(start_of(line.plain, width - 1))]
    short.append("…")
    return short


def start_of(text: str, width: int) -> str:
    """As much as fits, less any number that would be cut: 11 is not the start of 111.4."""
    start = set_cell_size(text, max(width, 0))
    start = start if text.startswith(start) else start[:-1]
    split = (number.start() for number in _NUMBER.finditer(text) if number.start() < len(start) < number.end())
    return text[: next(split, len(start))]


def cut(lines: Lines, most: int | None, width: int) -> Lines:
    """No more than `most` lines, with an ellipsis if there were more."""
    if most is None or len(lines) <= most:
        return lines
    return [*lines[: most - 1], clip(lines[most - 1] + " …", width)]


def shorten(name: str, width: int, tail: float = 0.5) -> str:
    """A user's name made safe and, if it must be, cut in the middle: long names tend to differ at their ends."""
    name = visible(name)
    if cell_len(name) <= width:
        return name
    end = set_cell_size(name[::-1], max(0, int((width - 1) * tail))).rstrip()[::-1]
    return set_cell_size(name, max(0, width - 1 - cell_len(end))).rstrip() + "…" + end


def shorten_all(names: Sequence[str], width: int) -> list[str]:
    """Each name shortened, cut at the place that leaves the most of them different."""
    best = [shorten(name, width) for name in names]
    for tail in (0.25, 0.75, 0.0, 1.0):
        if len(set(best)) == len(names):
            break
        best = max(best, [shorten(name, width, tail) for name in names], key=lambda short: len(set(short)))
    return best


def as_many_as_fit(members: Sequence[str], room: int, longest: int = 40, is_counted: bool = True) -> str:
    """`a, b and 7 more`; unless the rest `is_counted`, `a, b, …`."""
    short = [shorten(name, longest) for name in members[: max(room, 0) // 3 + 1]]
    for shown in range(len(short), 0, -1):
        rest = len(members) - shown
        said = ", ".join(short[:shown]) + (f" and {rest:,} more" if is_counted else ", …") * bool(rest)
        if cell_len(said) <= room or shown == 1:
            return said
    return ""


def pad(line: Text, width: int, right: bool = False) -> Text:
    """Exactly `width` cells wide."""
    line = clip(line, width)
    space = " " * (width - line.cell_len)
    return Text.assemble(space, line) if right else Text.assemble(line, space)


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` at the end of the line, if there is room for it beside `left`."""
    room = width - left.cell_len - right.cell_len
    return Text.assemble(left, " " * room, right) if room >= 2 else left


def wrap(text: Text, width: int, lead: Text | None = None) -> Lines:
    """`text` over as many lines as it needs, the first after `lead` and the others under it."""
    lead = lead or Text()
    if lead.cell_len + text.cell_len <= width:
        return [Text.assemble(lead, text)]
    indent = Text(" " * lead.cell_len)
    lines = text.wrap(_WRAPPER, max(1, width - lead.cell_len), overflow="fold")
    for line in lines:
        line.rstrip()
    return [Text.assemble(indent if index else lead, line) for index, line in enumerate(lines)]


def flow(pieces: Iterable[Text], width: int, gap: str = "   ") -> Lines:
    """As many whole pieces on each line as fit."""
    lines: Lines = []
    for piece in pieces:
        if lines and lines[-1].cell_len + len(gap) + piece.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], gap, piece)
        else:
            lines.append(piece)
    return lines


def stack(*blocks: Lines) -> Lines:
    """One block under another, with an empty line between them."""
    return [line for block in blocks if block for line in (Text(), *block)][1:]


def beside(left: Lines, right: Lines, left_width: int) -> Lines:
    rows = zip_longest(left, right, fillvalue=Text())
    return [Text.assemble(pad(first, left_width), " " * GUTTER, second) for first, second in rows]


def less(height: int | None, *taken: Sequence[Text] | int) -> int | None:
    """What is left of `height` after these lines, or numbers of lines."""
    if height is None:
        return None
    return max(1, height - sum(part if isinstance(part, int) else len(part) for part in taken))


def window(count: int, room: int | None, cursor: int | None = None) -> range:
    """Which of `count` rows to show in `room` lines, one of which goes to `remainder` if any row is left out."""
    if room is None or count <= room:
        return range(count)
    shown = max(1, room - 1)
    first = min(max(0, (cursor or 0) - shown // 2), count - shown)
    return range(first, first + shown)


def remainder(count: int, shown: range, look: Look) -> Lines:
    if len(shown) == count:
        return []
    words = f"{shown.start + 1:,}–{shown.stop:,} of {count:,}" if shown.start else f"and {count - shown.stop:,} more"
    return [Text(words, look.palette.muted)]


def titled(title: str, aside: str, look: Look) -> Text:
    return Text.assemble((visible(title), "bold"), (f"  {visible(aside)}" if aside else "", look.palette.muted))


def warning_lines(warnings: Iterable[str], width: int, look: Look) -> Lines:
    lead = Text("! ", f"bold {look.palette.warning}")
    return [line for warning in warnings for line in wrap(Text(visible(warning)), width, lead)]


def bullets(notes: Sequence[str], look: Look) -> View:
    lead = Text("• ", look.palette.muted)
    return View(look, lambda width, height: [line for note in notes for line in wrap(Text(visible(note)), width, lead)])

"""A page in a terminal, for the commands and the app."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ParamSpec

from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.charts.plots import Ranking
from varimp_tui.views.charts.terminal import bar_chart, chart, chart_with_table, level_chart
from varimp_tui.views.layout import lines as layout
from varimp_tui.views.layout.formulas import between_values, broken
from varimp_tui.views.layout.lines import GUTTER, Lines, View, less, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page import blocks as page
from varimp_tui.views.page.blocks import Block, Blocks
from varimp_tui.views.page.terminal_table import cell_text, table_lines

Arguments = ParamSpec("Arguments")

# Past these widths, lines of text are too long to take in and a chart is too flat.
_WIDEST, _WIDEST_CHART = 120, 100
_CHART_HEIGHT, _SMALL_WIDTH = 12, 36
_LABEL = len("Stand-ins  ")
# With fewer lines than this, a page goes without empty ones and a table without its notes.
_CRAMPED = 12


@dataclass(frozen=True)
class _Room:
    """How much of each kind of block is shown."""

    # Empty lines, from the top down.
    gaps: int = 10**6
    rows: int | None = None
    formula_lines: int | None = None
    remark_lines: int = 99
    notes: bool = True
    whole_text: bool = True


def _rooms() -> Iterator[_Room]:
    """Each gives up more than the one before."""
    steps: tuple[tuple[str, Sequence[Any]], ...] = (
        ("rows", range(30, 9, -1)),
        ("gaps", (4, 3, 2, 1, 0)),
        ("formula_lines", (3,)),
        ("rows", (9, 8, 7)),
        ("remark_lines", (1,)),
        ("rows", (6,)),
        ("notes", (False,)),
        ("whole_text", (False,)),
        ("rows", (5,)),
        ("formula_lines", (2, 1)),
        ("rows", (4,)),
    )
    room = _Room()
    for part, values in steps:
        for value in values:
            yield (room := replace(room, **{part: value}))


def page_view(blocks: Blocks, look: Look) -> View:
    """Given a height, its first table or chart takes the lines that the other blocks leave."""

    def draw(width: int, height: int | None) -> Lines:
        room = _Room(gaps=0) if height and height < _CRAMPED else _Room()
        return _Pen(look, room, height).parted(blocks, width, height)

    return View(look, draw)


def drawing(
    build: Callable[Arguments, Blocks], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Callable[[Look], View]:
    """For a page that is to be built only when it is drawn."""
    return lambda look: page_view(build(*arguments, **named), look)


def summary_view(blocks: Blocks, look: Look) -> View:
    """It gives up what matters least until it fits the height. What cannot be made to fit is drawn nearly whole."""

    def draw(width: int, height: int | None) -> Lines:
        def within(room: _Room) -> Lines:
            return _Pen(look, room).parted(blocks, min(width, _WIDEST))

        if height is None:
            return within(_Room(rows=40))
        rooms = [*_rooms(), _Room(gaps=2, rows=10)]
        return within(rooms[bisect_left(rooms, True, hi=len(rooms) - 1, key=lambda room: len(within(room)) <= height)])

    return View(look, draw, may_overflow=True)


@dataclass(frozen=True)
class _Pen:
    look: Look
    room: _Room
    # The height of the whole page, if that is limited.
    screen: int | None = None

    def parted(self, blocks: Blocks, width: int, height: int | None = None) -> Lines:
        elastic = [at for at, each in enumerate(blocks) if isinstance(each, page.Table | page.Figure | page.Row)]
        elastic = elastic[: height is not None]
        drawn = [[] if at in elastic else self.lines(block, width) for at, block in enumerate(blocks)]
        for at in elastic:
            drawn[at] = self.lines(blocks[at], width, less(height, *drawn, min(sum(map(bool, drawn)), self.room.gaps)))
        parts = enumerate(filter(None, drawn))
        return [line for at, part in parts for line in [Text()] * (0 < at <= self.room.gaps) + part]

    def lines(self, block: Block, width: int, height: int | None = None) -> Lines:
        look, palette = self.look, self.look.palette
        match block:
            case str():
                return self._paragraph(page.Paragraph(block), width)
            case page.Paragraph():
                return self._paragraph(block, width)
            case page.Heading(text, aside, corner) if corner:
                title = layout.titled(layout.shorten(text, width // 2), aside, look)
                return [layout.spread(title, Text(visible(corner), palette.muted), width)]
            case page.Heading(text, aside):
                return wrap(layout.titled(text, aside, look), width)
            case page.Names(names, before, after, most):
                room = most * width - len(before + after) - 20 * (most - 1)
                return self.lines(before + layout.as_many_as_fit(names, room, max(32, width * 2 // 3)) + after, width)
            case page.Bullets(items):
                return [line for item in items for line in self._paragraph(item, width, Text("• ", palette.muted))]
            case page.Code(text):
                return wrap(Text(visible(text), palette.secondary), width)
            case page.Key(cells):
                return layout.flow([cell_text(cell, look) for cell in cells], width)
            case page.Formula():
                return self._formula(block, width)
            case page.Table():
                notes = [line for note in block.notes for line in self.lines(page.muted(note), width)]
                notes *= self.room.notes and (height is None or height - len(notes) >= _CRAMPED // 2)
                return (
                    table_lines(block, width, less(height, notes), look, self.room.rows) + notes if block.size else []
                )
            case page.Figure():
                return self._figure(block, width, height)
            case page.Row():
                return self._row(block, width, height)
            case page.Group(blocks):
                return [line for each in blocks for line in self.lines(each, width)]
            case page.Labelled(label, blocks, color):
                lines = enumerate(self.lines(page.Group(blocks), width - _LABEL))
                style = look.style(color, is_strong=True)
                return [Text.assemble((("" if at else label).ljust(_LABEL), style), line) for at, line in lines]
            case page.Folded(title, blocks) | page.Section(title, blocks):
                color = "primary" * isinstance(block, page.Section)
                inside = self.parted(blocks, width)
                return inside and [Text(visible(title), look.style(color, is_strong=True)), *inside]
            case page.Selected(said, longest):
                if self.screen is None:
                    return self.lines(said, width)
                most = min(len(self.lines(longest, width)), max(2, self.screen // 4 + 1))
                pen = replace(self, room=replace(self.room, formula_lines=max(1, most - 1)))
                return [*layout.cut(pen.lines(said, width), most, width), *[Text()] * most][:most]

    def _paragraph(self, block: page.Paragraph, width: int, lead: Text | None = None) -> Lines:
        text = block.text if self.room.whole_text else block.shorter or block.text
        style = self.look.style("muted" if block.tone == "muted" else block.color, block.tone == "strong")
        lead = Text("! ", self.look.style("warning", is_strong=True)) if block.tone == "warning" else lead
        return wrap(Text(visible(text), style), width, lead) if text else []

    def _formula(self, block: page.Formula, width: int) -> Lines:
        shown = layout.window(len(block.equations), self.room.rows)
        lines = [line for at in shown for line in self._equation(block.equations[at], width)]
        drawn = "".join("".join(line.plain for line in lines).split())
        is_whole = all("".join(visible(each.formula).split()) in drawn for each in block.equations)
        change = "" if is_whole else "Cut short here." if lines[-1].plain.endswith("…") else "Rounded here."
        lines += layout.remainder(len(block.equations), shown, self.look)
        lines += between_values(visible(block.constants), width) * self.room.notes
        remarks = [] if block.remarks is None else [*filter(None, [*block.remarks, change])]
        options = [self.lines(" ".join(remarks[:kept]), width) for kept in range(len(remarks), 0, -1)] or [[]]
        return lines + next((each for each in options if len(each) <= self.room.remark_lines), options[-1])

    def _equation(self, equation: page.Equation, width: int) -> Lines:
        """With fewer digits, if that saves a line."""
        lead, most = f"{layout.shorten(equation.target, width // 3)} = ", self.room.formula_lines
        lines = min((broken(lead, each, width, self.look) for each in equation.roundings), key=len)
        for note in equation.notes:
            lines += between_values(visible(note.shorter or note.text), width, "  ")
        if most is not None and len(lines) > most:
            # The last line takes as much of the rest as fits, or a long first term would leave only `y = …`.
            last, *rest = lines[most - 1 :]
            rest = [line[1 + line.plain.startswith(("  *", "  /")) :] for line in rest]
            lines[most - 1 :] = [layout.clip(Text.assemble(last, *rest), width)]
        return lines

    def _figure(self, figure: page.Figure, width: int, height: int | None) -> Lines:
        """In the app a plot's pane bears its title."""
        look, shown, cursor = self.look, figure.chart, figure.cursor
        head = self.lines(page.strong(figure.finding), width)
        if not head and (self.screen is None or isinstance(shown, Ranking)):
            head = self.lines(page.Heading(figure.title, figure.key), width) * bool(figure.title)
        if isinstance(shown, Ranking):
            drawn = bar_chart(
                shown.bars, look, look.style(shown.color), "%", cursor if isinstance(cursor, int) else None
            )
        elif shown.x.is_ranked and len(shown.series) == 1:
            drawn = level_chart(shown, look)
        else:
            drawn = chart(shown, look, cursor if isinstance(cursor, tuple) else None, _CHART_HEIGHT)
        return [*head, *drawn.lines(width if height else min(width, _WIDEST_CHART), less(height, head))]

    def _row(self, row: page.Row, width: int, height: int | None) -> Lines:
        if row.is_extra or not row.blocks:
            return []
        if isinstance(row.blocks[-1], page.Table):
            drawn, listed = map(self._view, row.blocks)
            return chart_with_table(drawn, listed, self.look).lines(width, height)
        if height is None:
            return self.parted([page.muted(row.key), *row.blocks], width)
        # Only the charts, and only the first.
        plots = [each.chart for each in row.blocks if isinstance(each, page.Figure)][: max(1, width // _SMALL_WIDTH)]
        each, lines = (width + GUTTER) // max(2, len(plots)) - GUTTER, list[Text]()
        for at, plot in enumerate(plot for plot in plots if not isinstance(plot, Ranking)):
            small = chart(plot, self.look).lines(each, min(height, _CHART_HEIGHT))
            lines = layout.beside(lines, small, at * (each + GUTTER) - GUTTER) if at else small
        return lines

    def _view(self, block: Block) -> View:
        return View(self.look, lambda width, height: self.lines(block, width, height))

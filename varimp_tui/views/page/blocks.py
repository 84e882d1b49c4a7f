"""What a page is made of. Blocks hold all its words and figures, and users' text as it is: each renderer escapes that.

A colour is the name of a job in the palette. Whatever is `shorter` stands in only where there is no room for the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from varimp_tui.core.text import count, listing
from varimp_tui.views.charts.plots import Plot, Ranking

# Of a table in a file.
_MOST_ROWS = 300


class Paragraph(NamedTuple):
    text: str
    tone: Literal["", "strong", "muted", "warning"] = ""
    color: str = ""
    shorter: str = ""


class Heading(NamedTuple):
    text: str
    aside: str = ""
    corner: str = ""


class Names(NamedTuple):
    """A sentence around a list, of which a terminal gives as many as fit in so many `lines`."""

    names: Sequence[str]
    before: str = ""
    after: str = "."
    lines: int = 1

    @property
    def text(self) -> str:
        return self.before + listing(list(self.names), 12 * self.lines) + self.after


class Bullets(NamedTuple):
    items: Sequence[Paragraph]


class Code(NamedTuple):
    text: str


class Cell(NamedTuple):
    text: str
    color: str = ""
    is_strong: bool = False
    # How much of the cell a bar or a shade fills, from 0 to 1.
    size: float = 0.0
    # Heights from 0 to 1, of a small curve before the text.
    curve: Sequence[float] = ()
    shorter: Sequence[str] = ()


class Key(NamedTuple):
    """Marks with their meanings, along a line."""

    cells: Sequence[Cell]


@dataclass(frozen=True)
class Column:
    title: str
    # A reason is a sentence about its row. Marks are a cell's characters, each as wide as there is room for.
    kind: Literal["name", "word", "phrase", "role", "number", "bar", "formula", "marks", "reason"]
    entries: Sequence[Cell | str]
    color: str = ""
    shorter: str = ""
    totals: Sequence[str] = ()
    # In a terminal: whether it may be left out, and the fewest and the most characters that it is given.
    optional: bool = False
    least: int = 0
    most: int = 60

    def cells(self, rows: range) -> list[Cell]:
        return [Cell(each) if isinstance(each, str) else each for each in self.entries[rows.start : rows.stop]]


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    # The row to stress, and to keep in sight.
    marked: int | None = None
    # Beyond so many rows a file folds the rest away, and a terminal leaves them out unless the table `is_whole`.
    first: int | None = None
    is_whole: bool = False
    # A table that is too wide goes on below, where so many of its first columns are repeated.
    labels: int = 0

    @property
    def size(self) -> int:
        return len(self.columns[0].entries)

    def rows(self) -> list[tuple[Cell, ...]]:
        """With the totals."""
        columns = (
            [*each.cells(range(self.size)), *(Cell(total, is_strong=True) for total in each.totals)]
            for each in self.columns
        )
        return list(zip(*columns, strict=True))

    def folded(self) -> tuple[Table, Block]:
        """The first rows, and the rest unless they are very few."""
        if (first := self.first) is None or self.size <= first + 3:
            return self, ""
        head = [replace(each, entries=each.entries[:first]) for each in self.columns]
        tail = [replace(each, entries=each.entries[first:_MOST_ROWS], totals=()) for each in self.columns]
        beyond = [f"The CSV export also has the other {self.size - _MOST_ROWS:,}."] * (self.size > _MOST_ROWS)
        title = count(self.size - first, f"more {self.columns[0].title.lower()}")
        return replace(self, columns=head, first=None), Folded(title, [Table(tail, beyond)])


class Figure(NamedTuple):
    title: str
    chart: Plot | Ranking
    # How to read it, which goes with the chart; and what it shows, which is said even without.
    key: str = ""
    finding: str = ""
    # A point of a plot, or the place of a bar.
    cursor: tuple[float, float] | int | None = None


class Equation(NamedTuple):
    target: str
    formula: str
    # The same with ever fewer digits, and the significant digits that it needs if the usual ones are too few.
    roundings: Sequence[str]
    digits: int | None = None
    # What its names and numbers stand for.
    notes: Sequence[Paragraph] = ()


class Formula(NamedTuple):
    equations: Sequence[Equation]
    constants: str = ""
    # The weightiest first. A terminal adds one if it rounds or cuts an equation, unless they are None.
    remarks: Sequence[str] | None = None


class Row(NamedTuple):
    """Figures, or a figure and its table, which stand side by side where there is room."""

    blocks: Sequence[Figure | Table]
    across: int = 2
    # Of its figures, and left out with them.
    key: str = ""
    # Whether a terminal goes without, since it has the figures from a table or they are seldom wanted.
    is_extra: bool = False


class Group(NamedTuple):
    """Blocks with no space between them."""

    blocks: Blocks


class Labelled(NamedTuple):
    label: str
    blocks: Blocks
    color: str = ""


class Folded(NamedTuple):
    """Detail that a reader opens if they want it."""

    title: str
    blocks: Blocks


class Section(NamedTuple):
    title: str
    blocks: Blocks


class Selected(NamedTuple):
    """What is said of the row under a cursor. It takes the room of the `longest`, so that the page keeps still."""

    block: Block
    longest: Block


# Plain text is a paragraph, and empty text is nothing.
Prose: TypeAlias = str | Paragraph | Heading | Names | Bullets | Code | Key | Formula
Block: TypeAlias = Prose | Table | Figure | Row | Group | Labelled | Folded | Section | Selected
Blocks: TypeAlias = Sequence[Block]


def strong(text: str) -> Paragraph:
    return Paragraph(text, "strong")


def muted(text: str) -> Paragraph:
    return Paragraph(text, "muted")


def warnings(texts: Sequence[str]) -> Group:
    return Group([Paragraph(text, "warning") for text in texts])


def bullets(texts: Sequence[str]) -> Bullets:
    return Bullets([*map(Paragraph, texts)])


def bar_cells(texts: Sequence[str], values: Sequence[float], top: float | None = None) -> list[Cell]:
    """A bar is full at `top`; by default that is the largest value."""
    top = top or max((value for value in values if value > 0), default=1.0)
    return [Cell(text, size=min(value / top, 1) if value > 0 else 0) for text, value in zip(texts, values, strict=True)]

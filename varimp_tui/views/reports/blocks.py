"""The parts that a report is made of. They hold users' text as it is: each writer escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from varimp_tui.core.text import count
from varimp_tui.views.charts.plots import Plot
from varimp_tui.views.charts.terminal import Bar

# Of a table of inputs. The CSV export has them all.
_MOST_ROWS = 300


class Cell(NamedTuple):
    text: str
    kind: Literal["text", "name", "word", "number", "role", "code"] = "text"
    # How much of the cell a bar or a shade fills, from 0 to 1.
    bar: float | None = None
    shade: float | None = None
    # Heights from 0 to 1, which take the text's place where a line can be drawn.
    curve: Sequence[float] = ()


@dataclass(frozen=True)
class Sheet:
    heads: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    # The position of the row to stress.
    marked: int | None = None


@dataclass(frozen=True)
class Ranking:
    bars: Sequence[Bar]
    # The name of one of the palette's colours.
    color: str


@dataclass(frozen=True)
class Figure:
    title: str
    chart: Plot | Ranking
    caption: str = ""


@dataclass(frozen=True)
class Equation:
    target: str
    formula: str
    # The significant digits that it needs, if the usual ones are too few.
    digits: int | None = None


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Row:
    """Blocks that stand side by side, where there is room."""

    blocks: Sequence["Block"]
    across: int = 2
    # Of its figures, and left out with them.
    note: str = ""


@dataclass(frozen=True)
class Folded:
    """Detail that a reader opens if they want it."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Labelled:
    label: str
    blocks: Sequence["Block"]


# Plain text is a paragraph.
Block = str | Sheet | Figure | Equation | Code | Bullets | Row | Folded | Labelled


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


def numeral(text: str) -> Cell:
    return Cell(text, "number")


def long_sheet(heads: Sequence[str], rows: Sequence[Sequence[Cell]], first: int, note: str = "") -> list[Block]:
    """The first rows, with the rest folded away unless they are very few."""
    if len(rows) <= first + 3:
        return [Sheet(heads, rows, note)]
    beyond = f"The CSV export also has the other {len(rows) - _MOST_ROWS:,}." if len(rows) > _MOST_ROWS else ""
    rest = Folded(count(len(rows) - first, "more input"), [Sheet(heads, rows[first:_MOST_ROWS], beyond)])
    return [Sheet(heads, rows[:first], note), rest]

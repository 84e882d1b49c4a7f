"""The parts that a report is made of. They hold users' text as it is: each writer escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from varimp_tui.views.charts.plots import Plot
from varimp_tui.views.charts.terminal import Bar


class Cell(NamedTuple):
    text: str
    kind: Literal["text", "name", "number", "role", "code"] = "text"
    # How much of the cell a bar or a shade fills, from 0 to 1.
    bar: float | None = None
    shade: float | None = None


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


# Plain text is a paragraph.
Block = str | Sheet | Figure | Equation | Code | Bullets | Row | Folded


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]

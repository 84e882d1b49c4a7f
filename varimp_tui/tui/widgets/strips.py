"""Sending the terminal less. Every change of style costs some forty bytes, which adds up over a slow link."""

from collections.abc import Iterable
from itertools import takewhile

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip


def _shows_on_blanks(style: Style | None) -> bool:
    return style is not None and bool(style.bgcolor or style.reverse or style.underline)


def economical(segments: Iterable[Segment]) -> Strip:
    """The same line in fewer segments: blanks join the text before them, whose colour they cannot show."""
    joined: list[Segment] = []
    for segment in segments:
        last = joined[-1] if joined else None
        blank = not segment.text.strip(" ") and not _shows_on_blanks(segment.style)
        if last is not None and (last.style == segment.style or (blank and not _shows_on_blanks(last.style))):
            joined[-1] = Segment(last.text + segment.text, last.style)
        else:
            joined.append(segment)
    return Strip(joined)


def changed_cells(old: Strip, new: Strip) -> tuple[int, int]:
    """The start and end of the part of a line that must be painted again."""
    width = max(old.cell_length, new.cell_length)
    before, after = (_marks(line.adjust_cell_length(width)) for line in (old, new))
    start, end = _cells_in_common(before, after), width - _cells_in_common(before[::-1], after[::-1])
    return start, end


def _marks(line: Strip) -> list[tuple[str, Style | None]]:
    return [
        (mark, style if mark != " " or _shows_on_blanks(style) else None) for text, style, _ in line for mark in text
    ]


def _cells_in_common(first: list[tuple[str, Style | None]], second: list[tuple[str, Style | None]]) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return cell_len("".join(mark for (mark, _), _ in same))

"""What commands print: results on stdout, everything else on stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from varimp_tui.core.outputs import write_whole
from varimp_tui.core.text import visible

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from varimp_tui.views.page.blocks import Blocks

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
output_flag = click.option(
    "--output", "-o", type=click.Path(path_type=Path), help="Write to this file in place of standard output."
)


def console(stderr: bool = False) -> "Console":
    """Reads nothing as markup, since names and formulas are users' text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def show(renderable: "RenderableType") -> None:
    console().print(renderable)


def show_page(blocks: "Blocks") -> None:
    from varimp_tui.views.layout.themes import current_look
    from varimp_tui.views.page.terminal import page_view

    show(page_view(blocks, current_look()))


def show_table(columns: dict[str, list[str]], flexible: int = 1, asides: Sequence[str] = ()) -> None:
    """Columns of text under their titles. The last `flexible` of them give way in a narrow terminal.

    A row's aside stands under it.
    """
    from rich.text import Text

    from varimp_tui.views.layout.lines import Lines, View, wrap
    from varimp_tui.views.layout.tables import table, words
    from varimp_tui.views.layout.themes import current_look

    look, fixed = current_look(), len(columns) - flexible
    shown = [words(title, cells, None if at < fixed else 8) for at, (title, cells) in enumerate(columns.items())]

    def draw(width: int, height: int | None) -> Lines:
        lines = []
        for row, aside in zip_longest(table(shown, width, look), ["", *asides]):
            lines += [row, *(wrap(Text(visible(aside), look.palette.muted), width, Text("  ")) if aside else ())]
        return lines

    show(View(look, draw))


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))


def tell(message: str) -> None:
    """One line on stderr. A terminal that has gone is no reason to fail."""
    with suppress(OSError):
        print(visible(message), file=sys.stderr, flush=True)


def tell_notes(notes: Iterable[str]) -> None:
    for note in notes:
        tell(f"note: {note}")


def fail(kind: str, message: str, status: int, as_json: bool) -> int:
    for number, line in enumerate(message.splitlines()):
        tell(line if number else f"varimp: {line}")
    if as_json:
        with suppress(OSError):
            print_json({"error": {"kind": kind, "message": message}})
    return status


def write_text(text: str, output: Path | None, replace: bool = True) -> None:
    """To stdout, or to a file. `replace` is as for `write_whole`."""
    sys.stdout.flush()
    if output is None:
        sys.stdout.buffer.write(text.encode("utf-8", errors="replace"))
    else:
        write_whole(output, text, replace)
        tell(f"Wrote {output}.")

"""Sentences as a list."""

from collections.abc import Sequence

from rich.text import Text

from varimp_tui.core.text import visible
from varimp_tui.views.layout.lines import View, wrap
from varimp_tui.views.layout.look import Look


def bullets(notes: Sequence[str], look: Look) -> View:
    lead = Text("• ", look.palette.muted)
    return View(look, lambda width, height: [line for note in notes for line in wrap(Text(visible(note)), width, lead)])

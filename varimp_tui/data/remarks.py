"""Notes on how a table was read. Each knows its column, so that nothing is kept of a column that a run leaves out."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from varimp_tui.core.messages import say
from varimp_tui.data.names import quoted_list

_MOST_OF_A_KIND = 5


class Remark(NamedTuple):
    """In `text`, "{}" stands for the names of all columns that have it. A text for one column alone has `briefly`."""

    text: str
    # None if it is about the whole table, and then it quotes no cell.
    column: str | None = None
    # What is said instead, with "{}", once several columns have had their own text.
    briefly: str = ""


def worded(remarks: Iterable[Remark]) -> list[str]:
    """So that a wide table says little."""
    kinds: dict[str, list[Remark]] = defaultdict(list)
    for remark in dict.fromkeys(remarks):
        kinds[remark.briefly or remark.text].append(remark)
    notes = []
    for text, alike in kinds.items():
        own = alike if alike[0].column is None else alike[: _MOST_OF_A_KIND * bool(alike[0].briefly)]
        notes += [remark.text for remark in own]
        if rest := [remark.column or "" for remark in alike[len(own) :]]:
            notes.append(say(text, quoted_list(rest)))
    return list(dict.fromkeys(notes))

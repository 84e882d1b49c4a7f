"""One tree as text (thesis Fig. 3.3)."""

from collections.abc import Callable, Sequence

import numpy as np

from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Input
from varimp_tui.forest.trees import LEAF, Trees

ON_PATH = "*"
_LEVELS_SHOWN = 4


def draw_tree(
    tree: Trees, inputs: Sequence[Input], predicted: Callable[[float], float], leaf: int | None, depth: int
) -> str:
    """A line for each node, in ASCII, with the test that leads to it. Lines on the way to `leaf` start with a star."""
    lines = []
    # A node, where its subtree ends, its depth, its own line so far, and how the lines below it start.
    pending = [(int(tree.roots[0]), int(tree.roots[1]), 0, "all rows", "")]
    while pending:
        node, end, level, line, indent = pending.pop()
        on_path = leaf is not None and node <= leaf < end
        if tree.column[node] == LEAF:
            line += f"  -> {predicted(tree.value[node]):.6g}"
        elif level >= depth and not on_path:
            line += f"  ... {count((end - node) // 2, 'more split')}"
        else:
            left, right = _tests(tree, node, inputs[tree.column[node]])
            middle = int(tree.right[node])
            pending.append((middle, end, level + 1, f"{indent}`- {right}", indent + "   "))
            pending.append((node + 1, middle, level + 1, f"{indent}|- {left}", indent + "|  "))
        lines.append(line if leaf is None else f"{ON_PATH if on_path else ' '} {line}")
    return "\n".join(lines)


def _tests(tree: Trees, node: int, column: Input) -> tuple[str, str]:
    """What holds for the rows that go left, and for those that go right."""
    name, value = visible(column.name), tree.value[node]
    if column.kind == "category":
        bits = np.unpackbits(tree.level_sets[int(value) :], count=len(column.levels), bitorder="little")
        levels = [visible(column.levels[level]) for level in np.flatnonzero(bits)]
        if len(levels) > _LEVELS_SHOWN:
            levels[_LEVELS_SHOWN - 1 :] = [count(len(levels) - _LEVELS_SHOWN + 1, "other")]
        return f"{name} is {' or '.join(levels)}", f"{name} is {'any other' if levels[1:] else 'not ' + levels[0]}"
    threshold = visible(column.levels[int(np.ceil(value))]) if column.levels else f"{value:.10g}"
    return f"{name} < {threshold}", f"{name} >= {threshold}"

"""One tree as text (thesis Fig. 3.3)."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.forest.aspects import ASPECTS, FAR, GAP_HIGH, GAP_LOW, ITSELF
from varimp_tui.forest.coding import Coding, NumberCoding
from varimp_tui.forest.trees import LAST_CLASS, LEAF, Trees

ON_PATH = "*"
_LEVELS_SHOWN = 4


def draw_tree(tree: Trees, data: Dataset, aspects: Array, coding: Coding, leaf: int | None, depth: int) -> str:
    """A line for each node, in ASCII, with the test that leads to it. Lines on the way to `leaf` start with a star."""
    lines = []
    # A node, where its subtree ends, its depth, its own line so far, and how the lines below it start.
    pending = [(int(tree.roots[0]), int(tree.roots[1]), 0, "all rows", "")]
    while pending:
        node, end, level, line, indent = pending.pop()
        on_path = leaf is not None and node <= leaf < end
        if tree.column[node] == LEAF:
            line += f"  -> {_prediction(tree, tree.value[node], coding, data.classes)}"
        elif level >= depth and not on_path:
            line += f"  ... {count((end - node) // 2, 'more split')}"
        else:
            left, right = _tests(tree, node, data.inputs, aspects)
            middle = int(tree.right[node])
            pending.append((middle, end, level + 1, f"{indent}`- {right}", indent + "   "))
            pending.append((node + 1, middle, level + 1, f"{indent}|- {left}", indent + "|  "))
        lines.append(line if leaf is None else f"{ON_PATH if on_path else ' '} {line}")
    return "\n".join(lines)


def _prediction(tree: Trees, value: float, coding: Coding, labels: Sequence[str]) -> str:
    if isinstance(coding, NumberCoding):
        return f"{coding.centre + coding.scale * value:.6g}"
    held = [(0, 1 - value), (1, value)]
    if coding.classes:
        places = range(
            int(value), int(value) + int((tree.classes[int(value) :][:LAST_CLASS] >= LAST_CLASS).argmax()) + 1
        )
        held = [(int(tree.classes[place]) % LAST_CLASS, float(tree.shares[place])) for place in places]
    held.sort(key=lambda pair: -pair[1])
    return ", ".join(
        f"{visible(labels[coding.order[rank]])} {share:.0%}" for rank, share in held[:_LEVELS_SHOWN] if share
    )


def _tests(tree: Trees, node: int, inputs: Sequence[Input], aspects: Array) -> tuple[str, str]:
    """What holds for the rows that go left, and for those that go right."""
    at = int(tree.column[node])
    owner, aspect = (at, ITSELF) if at < len(inputs) else aspects[at - len(inputs)].tolist()
    column = inputs[owner]
    name, value = visible(column.name), tree.value[node]
    if aspect > GAP_HIGH:
        name = f"{ASPECTS[aspect]}({name})"
    elif aspect != ITSELF and abs(value) > FAR / 4:
        left, right = (f"{name} is missing", f"{name} is known")[:: 1 if aspect == GAP_LOW else -1]
        return left, right
    if column.kind == "category":
        bits = np.unpackbits(tree.level_sets[int(value) :], count=len(column.levels), bitorder="little")
        levels = [visible(column.levels[level]) for level in np.flatnonzero(bits)]
        if len(levels) > _LEVELS_SHOWN:
            levels[_LEVELS_SHOWN - 1 :] = [count(len(levels) - _LEVELS_SHOWN + 1, "other")]
        return f"{name} is {' or '.join(levels)}", f"{name} is {'any other' if levels[1:] else 'not ' + levels[0]}"
    threshold = visible(column.levels[int(np.ceil(value))]) if column.levels else f"{value:.10g}"
    return (
        f"{name} < {threshold}{' or missing' * (aspect == GAP_LOW)}",
        f"{name} >= {threshold}{' or missing' * (aspect == GAP_HIGH)}",
    )

"""The records that the kernels of Pareto GP share. A tree is a list of nodes in postfix order."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.kernels.layout import URN

CAPACITY = 200
# Rows evaluated at a time.
BLOCK = 256
# A node's code is the number of a column, one of the fast search's FUNCTIONS, or one of these.
CONSTANT, SQRT, SQUARE, ADD, SUB, MUL, DIV = -1, -13, -14, -15, -16, -17, -18

Tree: TypeAlias = Any
TREE = np.dtype(
    [
        ("length", "i8"),
        # 1 − the squared correlation with the target; infinite if the tree is too large, or undefined on a row.
        ("error", "f8"),
        # The sum of the sizes of all subtrees.
        ("complexity", "i8"),
        # Generations since it was born.
        ("age", "i8"),
        ("value", "f8", CAPACITY),
        ("code", "i4", CAPACITY),
    ],
    align=True,
)

Rules: TypeAlias = Any
RULES = np.dtype(
    [
        ("stream", "u8"),
        ("max_length", "i8"),
        # Nodes times rows.
        ("evaluated", "f8"),
        # To draw from: each operator and column appears in proportion to its chance.
        ("unary_count", "i8"),
        ("binary_count", "i8"),
        ("unary", "i4", 64),
        ("binary", "i4", 64),
        ("urn", "i4", URN),
        ("required_count", "i8"),
        ("required", "i4", CAPACITY),
        ("rejects_poles", "?"),
        # Room for a pass over a tree.
        ("stack", "i8", CAPACITY),
        ("signs", "i8", CAPACITY),
    ],
    align=True,
)


class Table(NamedTuple):
    """The rows that trees are scored on."""

    # One column after another, and then two blocks of room for each depth of the stack.
    cells: Array
    y: Array
    weights: Array
    # For each column, its input.
    inputs: Array
    # Room for a tree's values.
    values: Array


def new_table(x: Array, y: Array, weights: Array, inputs: Array) -> Table:
    """`x` is columns × rows."""
    cells = np.concatenate([x.ravel(), np.empty(2 * BLOCK * CAPACITY)])
    return Table(cells, np.array(y), np.array(weights), np.array(inputs), np.empty(len(y)))


def new_trees(count: int) -> Array:
    trees = np.zeros(count, dtype=TREE)
    trees["error"] = np.inf
    return trees

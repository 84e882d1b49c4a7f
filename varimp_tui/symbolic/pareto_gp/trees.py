"""Trees as Python sees them: evaluated, packed for storage, and written as formulas."""

from functools import partial

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.symbolic import genomes
from varimp_tui.symbolic.codec import in_search_units
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.kernels.layout import FUNCTIONS, Sample
from varimp_tui.symbolic.pareto_gp.fitness import evaluate
from varimp_tui.symbolic.pareto_gp.layout import (
    ADD,
    CONSTANT,
    DIV,
    MUL,
    SQRT,
    SQUARE,
    SUB,
    Rules,
    Tree,
    new_table,
    new_trees,
)
from varimp_tui.symbolic.presence import Probed
from varimp_tui.syntax.tree import Constant, Expression, apply

# The nodes that a scale and an offset add.
SCALING = 4
_NAMES = {
    code: name for name, code in (FUNCTIONS | {"sqrt": SQRT, "add": ADD, "sub": SUB, "mul": MUL, "div": DIV}).items()
}
_FIELDS = genomes.Fields(("length", "error", "complexity", "age"), ("value", "code"), new_trees)


def packed(trees: Array, name: str) -> Arrays:
    return genomes.packed(trees, name, _FIELDS)


def unpacked(arrays: Arrays, name: str) -> Array:
    return genomes.unpacked(arrays, name, _FIELDS)


def joined(*groups: Array) -> Array:
    return genomes.joined(*groups, fields=_FIELDS)


def probed(trees: Array, rules: Rules, probe: Sample) -> list[Probed]:
    table = new_table(probe.x, probe.y, probe.weight, probe.columns["input"])

    def values(tree: Tree, scale: float, rows: Sample) -> Array:
        cells, used = table.cells[: rows.x.size].reshape(rows.x.shape), genomes.columns_in(tree)
        cells[used] = rows.x[used]
        evaluate(tree, table, 0, len(rows.y), rules)
        with np.errstate(all="ignore"):
            return scale * table.values

    def scale_of(tree: Tree) -> float:
        """What gives it the target's spread. One that explains nothing depends on nothing."""
        with np.errstate(all="ignore"):
            scale = probe.y.std() / values(tree, 1.0, probe).std()
        return float(scale) if np.isfinite(scale) and tree["error"] != 1 else 0.0

    return [
        Probed(tree["error"], tree["complexity"], genomes.columns_in(tree), partial(values, tree, scale_of(tree)))
        for tree in trees
    ]


def written(tree: Tree, features: Features) -> Expression:
    """In the data's units, and without its scale and offset."""
    stack: list[Expression] = []
    for code, value in zip(tree["code"][: tree["length"]].tolist(), tree["value"].tolist(), strict=False):
        if code >= 0:
            stack.append(in_search_units(features.leaves[code], features.units[code]))
        elif code == CONSTANT:
            stack.append(Constant(float(f"{value:.4g}")))
        elif code == SQUARE:
            stack[-1] = apply("pow", stack[-1], Constant(2.0))
        else:
            operands = 1 + (code <= ADD)
            stack[-operands:] = [apply(_NAMES[code], *stack[-operands:])]
    return stack[0]

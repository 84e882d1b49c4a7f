"""The records that the kernels share.

A genome holds a formula in a normal form, in which two kinds of node alternate:

    sum    = term + term + ...
    term   = weight * factor * factor * ...          with no factor, a constant
    factor = column ** exponent  |  function(sum) ** exponent

Node 0 is the outermost sum, and its value is the intercept. Every other node has one number, its weight or its
exponent. Nodes name their parents, so an edit is an append or a change of parent; `arrange` then restores prefix
order. Records with arrays of fixed size inside reach a kernel as one pointer, which keeps calls cheap.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from varimp_tui.core.arrays import Array

CAPACITY = 256
# Rows evaluated at a time. The padding keeps the rows of a tape out of each other's cache sets.
BLOCK = 128
_PADDED = BLOCK + 8
# 1 − R² below which a fit counts as exact, and only its size can still improve.
EXACT = 1e-21

# A node's code is the number of a column, or one of these. GROUP is a sum in brackets.
TERM, GROUP, EXP, LOG, SIN, COS, TAN, TANH, ABS, ARCSIN, ARCCOS, ARCTAN = range(-1, -13, -1)
FUNCTIONS = {
    "exp": EXP, "log": LOG, "sin": SIN, "cos": COS, "tan": TAN, "tanh": TANH, "abs": ABS,
    "arcsin": ARCSIN, "arccos": ARCCOS, "arctan": ARCTAN,
}  # fmt: skip
# The parent of the root, and of a node that has been cut off.
NOWHERE = -1

# The state of a node's number. A TRIAL term competes for a place. The value of a SIZED or SPREAD term is the root
# mean square or the deviation that the term should have, until `calibrate` turns it into a weight.
FIXED, FITTED, TRIAL, SIZED, SPREAD = range(5)

Genome: TypeAlias = Any
GENOME = np.dtype(
    [
        ("length", "i8"),
        # 1 − R² under the sample's weights; the nats that it takes to describe the formula; and the two combined.
        ("error", "f8"),
        ("cost", "f8"),
        ("loss", "f8"),
        # Of the formula as it would be printed.
        ("size", "i8"),
        ("complexity", "i8"),
        # When its oldest ancestor entered the population.
        ("born", "i8"),
        ("value", "f8", CAPACITY),
        # A hash of the subtree, apart from the node's own number.
        ("key", "u8", CAPACITY),
        ("code", "i4", CAPACITY),
        ("parent", "i2", CAPACITY),
        # Nodes in the subtree.
        ("span", "i2", CAPACITY),
        ("state", "i1", CAPACITY),
    ],
    align=True,
)

COLUMN = np.dtype(
    [("low", "f8"), ("high", "f8"), ("mean_log", "f8"), ("input", "i8"), ("is_level", "?"), ("avoids_zero", "?")],
    align=True,
)


class Sample(NamedTuple):
    """The rows that genomes are fitted to."""

    # Columns × rows, and their logarithms.
    x: Array
    logs: Array
    y: Array
    # Multiplies each row's residual; scaled so that the squares add up to 1 − R².
    weight: Array
    columns: Array
    # Part of every error. Where least squares stands for another loss, it makes the error's logarithm track that.
    slack: float = 0.0


URN = 4096
Rules: TypeAlias = Any
RULES = np.dtype(
    [
        ("stream", "u8"),
        ("max_size", "i8"),
        # Functions within functions.
        ("max_nesting", "i8"),
        # What a node must take off the logarithm of the loss to be worth having, in a tournament.
        ("parsimony", "f8"),
        # How much of its cost a genome pays in its loss: 1 makes that the whole description length.
        ("price", "f8"),
        ("function_count", "i8"),
        ("required_count", "i8"),
        # To draw from: each function and column appears in proportion to its chance.
        ("functions", "i4", 64),
        ("urn", "i4", URN),
        # A column of each input that must be used.
        ("required", "i4", CAPACITY),
        ("sums", "?"),
        ("products", "?"),
        ("quotients", "?"),
        ("powers", "?"),
        ("roots", "?"),
        ("variable_powers", "?"),
        ("rejects_poles", "?"),
        ("cross_validates", "?"),
    ],
    align=True,
)

_WIDTH = CAPACITY + 8
SHAPES = 1 << 16
Bench: TypeAlias = Any
BENCH = np.dtype(
    [
        # For each node and row of a block: a term's product or a factor's sum; the function of that sum; and
        # the derivative of the outermost term by the sum, or by the logarithm of the product.
        ("inner", "f8", (CAPACITY, _PADDED)),
        ("base", "f8", (CAPACITY, _PADDED)),
        ("slope", "f8", (CAPACITY, _PADDED)),
        ("spare", "f8", (1, _PADDED)),
        # The columns of a least-squares problem, and the upper triangles of their products.
        ("design", "f8", (_WIDTH, _PADDED)),
        ("gram", "f8", (_WIDTH, _WIDTH)),
        ("best_gram", "f8", (_WIDTH, _WIDTH)),
        ("norm", "f8", _WIDTH),
        ("best_pivot", "f8", _WIDTH),
        ("solution", "f8", _WIDTH),
        ("best_value", "f8", CAPACITY),
        # Which node each design column belongs to, and the reverse; -1 for none.
        ("node_of", "i8", _WIDTH),
        ("column_of", "i8", CAPACITY),
        # The design has outermost terms, the intercept, inner numbers, the residual and trials, in this order.
        ("linear_count", "i8"),
        ("residual_column", "i8"),
        ("column_count", "i8"),
        # Work done, in units of roughly a nanosecond, and the nodes times rows evaluated.
        ("spent", "f8"),
        ("evaluated", "f8"),
        # Room for passes over a genome.
        ("numbers", "f8", (2, CAPACITY)),
        ("counts", "i8", (6, CAPACITY)),
        ("marked", "u1", CAPACITY),
        # How often a genome of each shape, by hash, has been fitted.
        ("visits", "u1", SHAPES),
    ],
    align=True,
)


def new_bench() -> Bench:
    """Room for one search to work in, starting on a cache line."""
    memory = np.zeros(BENCH.itemsize + 64, dtype=np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + BENCH.itemsize].view(BENCH)[0]


def new_genomes(count: int) -> Array:
    """Empty places, which any fitted genome beats."""
    genomes = np.zeros(count, dtype=GENOME)
    genomes["error"] = genomes["loss"] = np.inf
    return genomes

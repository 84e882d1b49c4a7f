"""Whether a genome is undefined at some of a set of points, or has a pole between them (thesis §4.5)."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step
from varimp_tui.symbolic.kernels.evaluation import forward
from varimp_tui.symbolic.kernels.layout import (
    ABS,
    BLOCK,
    COS,
    EXP,
    GROUP,
    LOG,
    SIN,
    TAN,
    TANH,
    TERM,
    Bench,
    Genome,
    Sample,
)


@fused_step
def _is_suspect(genome: Genome, columns: Array) -> bool:
    for node in range(1, genome.length):
        code, exponent = genome.code[node], genome.value[node]
        is_polynomial = exponent >= 0.0 and exponent == np.rint(exponent)
        if code >= 0:
            is_safe = exponent >= 0.0 or columns[code].avoids_zero
        else:
            is_safe = code in (TERM, EXP) or (is_polynomial and code in (GROUP, SIN, COS, TANH, ABS))
        if not is_safe:
            return True
    return False


@fused_step
def _is_divisor(genome: Genome, node: int) -> bool:
    """Whether the factor divides: itself, or as part of the only term within a factor that does, or a logarithm."""
    while genome.value[node] > 0.0:
        term = genome.parent[node]
        node = genome.parent[term]
        if node == 0 or genome.span[node] != genome.span[term] + 1 or genome.code[node] not in (GROUP, ABS, LOG):
            return False
        if genome.code[node] == LOG:
            return True
    return True


@fused_step
def has_pole(genome: Genome, points: Sample, bench: Bench) -> bool:
    """A pole shows as a denominator that changes sign, other than a column that keeps clear of zero."""
    if not _is_suspect(genome, points.columns):
        return False
    # For each factor, the branch that the first point is on.
    branches = bench.numbers[0]
    for start in range(0, len(points.y), BLOCK):
        count = min(BLOCK, len(points.y) - start)
        forward(genome, 0, points, start, count, bench)
        for node in range(1, genome.length):
            code, divides = genome.code[node], genome.code[node] != TERM and _is_divisor(genome, node)
            if code == TERM:
                for row in range(count):
                    if not abs(bench.inner[node, row]) < np.inf:
                        return True
            elif (divides or code in (TAN, LOG)) and not (code >= 0 and points.columns[code].avoids_zero):
                values = points.x[code, start:] if code >= 0 else bench.base[node]
                if code == ABS or (code == LOG and not divides):
                    values = bench.inner[node]
                for row in range(count):
                    branch = np.rint(bench.inner[node, row] / math.pi) if code == TAN else np.sign(values[row])
                    if start + row == 0:
                        branches[node] = branch
                    elif branch != branches[node]:
                        return True
    return False


@fused_kernel
def shows_a_pole(genome: Genome, points: Sample, bench: Bench) -> bool:
    """For Python to call."""
    return has_pole(genome, points, bench)

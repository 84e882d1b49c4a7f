"""Whether a genome has a pole, or is undefined, somewhere in the box that the data span (thesis §4.5).

Interval arithmetic clears most genomes. It overestimates, so a suspect is condemned only by witnesses: points of
the box at which it is undefined, or between which a denominator changes sign.
"""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step
from varimp_tui.symbolic.kernels.evaluation import forward
from varimp_tui.symbolic.kernels.layout import (
    ABS,
    ARCCOS,
    ARCSIN,
    ARCTAN,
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
def _function_range(code: int, low: float, high: float) -> tuple[float, float]:
    """NaN where the function may be undefined."""
    if code == GROUP:
        return low, high
    if code == EXP:
        return math.exp(low), math.exp(high)
    if code == LOG and low > 0.0:
        return math.log(low), math.log(high)
    if code in (SIN, COS):
        return -1.0, 1.0
    if code == TANH:
        return math.tanh(low), math.tanh(high)
    if code == ARCTAN:
        return math.atan(low), math.atan(high)
    if code == ABS:
        return max(low, -high, 0.0), max(-low, high)
    if code in (ARCSIN, ARCCOS) and low >= -1.0 and high <= 1.0:
        return (math.asin(low), math.asin(high)) if code == ARCSIN else (math.acos(high), math.acos(low))
    return np.nan, np.nan


@fused_step
def _is_suspect(genome: Genome, columns: Array, bench: Bench) -> bool:
    lows, highs = bench.numbers[0], bench.numbers[1]
    for node in range(genome.length):
        lows[node] = highs[node] = genome.value[node] if genome.code[node] == TERM else 0.0
    for node in range(genome.length - 1, 0, -1):
        code, exponent, parent = genome.code[node], genome.value[node], genome.parent[node]
        if code == TERM:
            lows[parent] += lows[node]
            highs[parent] += highs[node]
            continue
        if code >= 0:
            low, high = columns[code].low, columns[code].high
        else:
            low, high = _function_range(code, lows[node], highs[node])
        crosses_zero = low <= 0.0 <= high
        left, right = low**exponent, high**exponent
        if (crosses_zero and exponent < 0.0) or not abs(left) + abs(right) < np.inf:
            return True
        low, high = min(left, right), max(left, right)
        low = min(low, 0.0) if crosses_zero else low
        a, b, c, d = lows[parent] * low, lows[parent] * high, highs[parent] * low, highs[parent] * high
        lows[parent], highs[parent] = min(a, b, c, d), max(a, b, c, d)
    return False


@fused_kernel
def has_pole(genome: Genome, witnesses: Sample, bench: Bench) -> bool:
    bench.spent += 30 * genome.length
    if not _is_suspect(genome, witnesses.columns, bench):
        return False
    # For each factor, the branch that the first witness is on.
    branches = bench.numbers[0]
    for start in range(0, len(witnesses.y), BLOCK):
        count = min(BLOCK, len(witnesses.y) - start)
        forward(genome, 0, witnesses, start, count, bench)
        for node in range(1, genome.length):
            code, divides = genome.code[node], genome.value[node] < 0.0
            if code == TERM:
                for row in range(count):
                    if not abs(bench.inner[node, row]) < np.inf:
                        return True
            elif divides or code in (TAN, LOG):
                values = witnesses.x[code, start:] if code >= 0 else bench.base[node]
                if code == ABS or (code == LOG and not divides):
                    values = bench.inner[node]
                for row in range(count):
                    branch = np.rint(bench.inner[node, row] / math.pi) if code == TAN else np.sign(values[row])
                    if start + row == 0:
                        branches[node] = branch
                    elif branch != branches[node]:
                        return True
    return False

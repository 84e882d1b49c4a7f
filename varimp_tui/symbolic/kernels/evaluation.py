"""Values of a genome, and its derivatives in reverse mode, a block of rows at a time."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step
from varimp_tui.symbolic.kernels.elementary import derivative_into, exp_into, function_into, log_into
from varimp_tui.symbolic.kernels.layout import BLOCK, FITTED, TERM, TRIAL, Bench, Genome, Sample


@fused_step
def _is_plain(exponent: float) -> bool:
    """Whether multiplying, dividing and one square root give this power."""
    return 2.0 * exponent == np.rint(2.0 * exponent) and abs(exponent) <= 64.0


@fused_step
def _multiply_by_power(product: Array, base: Array, exponent: float, spare: Array, count: int) -> float:
    """Returns the work for one row."""
    if not _is_plain(exponent):
        log_into(spare, base, count)
        for row in range(count):
            spare[row] *= exponent
        exp_into(spare, spare, count)
        for row in range(count):
            product[row] *= spare[row]
        return 4.0
    if exponent < 0.0:
        for row in range(count):
            spare[row] = 1.0 / base[row]
        base = spare
    whole = int(abs(exponent))
    for _ in range(whole):
        for row in range(count):
            product[row] *= base[row]
    if whole != abs(exponent):
        for row in range(count):
            product[row] *= math.sqrt(base[row])
    return 0.15 * whole + 0.4 * (exponent < 0.0) + 0.7 * (whole != abs(exponent))


@fused_step
def forward(genome: Genome, top: int, sample: Sample, start: int, count: int, bench: Bench) -> None:
    """Fill `bench.inner` and `bench.base` for the subtree at `top`. The outermost terms are not added up."""
    end, work = top + genome.span[top], 0.0
    # A term is marked once its `base` holds a logarithm: all its odd powers of columns share one exponential.
    for node in range(top, end):
        bench.marked[node] = False
        if genome.code[node] < 0:
            inner, neutral = bench.inner[node], 1.0 if genome.code[node] == TERM else 0.0
            for row in range(count):
                inner[row] = neutral
    for node in range(end - 1, max(top, 1) - 1, -1):
        code, value, parent = genome.code[node], genome.value[node], genome.parent[node]
        inner, base, above = bench.inner[node], bench.base[node], bench.inner[parent]
        if code == TERM:
            if bench.marked[node]:
                exp_into(bench.spare[0], base, count)
                work += 1.8 + _multiply_by_power(inner, bench.spare[0], 1.0, base, count)
            if parent > 0 and genome.state[node] != TRIAL:
                for row in range(count):
                    above[row] += value * inner[row]
        elif code >= 0 and not _is_plain(value):
            logs, total, begun = sample.logs[code, start:], bench.base[parent], bench.marked[parent]
            for row in range(count):
                total[row] = value * logs[row] + (total[row] if begun else 0.0)
            bench.marked[parent] = True
        else:
            if code >= 0:
                base = sample.x[code, start:]
            else:
                work += function_into(base, code, inner, count)
            work += _multiply_by_power(above, base, value, bench.spare[0], count)
    bench.evaluated += (end - top) * count
    bench.spent += (end - top) * (12 + 0.15 * count) + work * count


@fused_step
def pivot_of(genome: Genome, factor: int, columns: Array) -> float:
    """The logarithm of the value at which a change of exponent leaves the term as it is, by moving its weight."""
    movable = genome.code[factor] >= 0 and genome.state[genome.parent[factor]] == FITTED
    return columns[genome.code[factor]].mean_log if movable else 0.0


@fused_step
def set_exponent(genome: Genome, factor: int, exponent: float, columns: Array) -> None:
    change = exponent - genome.value[factor]
    genome.value[genome.parent[factor]] *= math.exp(-change * pivot_of(genome, factor, columns))
    genome.value[factor] = exponent


@fused_step
def backward(genome: Genome, sample: Sample, start: int, count: int, bench: Bench) -> None:
    """After `forward`, fill the design column of each node that has one.

    It is the derivative of the node's outermost term, without that term's weight, by the node's number.
    """
    spare, work = bench.spare[0], 0.0
    # Marked here: the nodes with a design column somewhere below them.
    for node in range(genome.length):
        bench.marked[node] = False
    for node in range(genome.length - 1, 0, -1):
        if bench.marked[node] or bench.column_of[node] >= 0:
            bench.marked[genome.parent[node]] = True
    for node in range(1, genome.length):
        code, value, parent = genome.code[node], genome.value[node], genome.parent[node]
        above = bench.slope[parent] if parent else sample.weight[start:]
        inner, base, slope = bench.inner[node], bench.base[node], bench.slope[node]
        if bench.column_of[node] >= 0:
            column = bench.design[bench.column_of[node]]
            work += 0.25
            if code == TERM:
                for row in range(count):
                    column[row] = above[row] * inner[row]
            else:
                if code < 0:
                    log_into(spare, base, count)
                    work += 1.8
                logs, pivot = spare if code < 0 else sample.logs[code, start:], pivot_of(genome, node, sample.columns)
                for row in range(count):
                    column[row] = above[row] * (logs[row] - pivot) if above[row] != 0.0 else 0.0
        if bench.marked[node] and code == TERM:
            weight = value if parent else 1.0
            work += 0.25
            for row in range(count):
                slope[row] = above[row] * inner[row] * weight
        elif bench.marked[node]:
            derivative_into(spare, code, inner, base, count)
            work += 1.5
            for row in range(count):
                change = above[row] * value * spare[row] / base[row]
                slope[row] = change if abs(change) < np.inf else 0.0
    bench.spent += work * (count + 40)


@fused_kernel
def predict(genome: Genome, sample: Sample, bench: Bench, out: Array) -> None:
    for start in range(0, len(out), BLOCK):
        count, block = min(BLOCK, len(out) - start), out[start:]
        forward(genome, 0, sample, start, count, bench)
        for row in range(count):
            block[row] = genome.value[0]
        for term in range(1, genome.length):
            if genome.parent[term] == 0:
                for row in range(count):
                    block[row] += genome.value[term] * bench.inner[term, row]

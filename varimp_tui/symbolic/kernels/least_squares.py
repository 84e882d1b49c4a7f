"""Fitting a genome's numbers: variable projection with Levenberg–Marquardt steps.

One pass over the rows gives the products of the terms, the derivatives and the residual. Eliminating the terms
from those solves the outermost weights exactly and leaves the Gauss–Newton problem for the inner numbers.
"""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import compact_step, fused_step, fused_summing_step
from varimp_tui.symbolic.kernels.description import digit_nats, shape_nats
from varimp_tui.symbolic.kernels.evaluation import backward, forward, set_exponent
from varimp_tui.symbolic.kernels.layout import (
    BLOCK,
    EXACT,
    FITTED,
    NOWHERE,
    SIZED,
    SPREAD,
    TERM,
    TRIAL,
    Bench,
    Genome,
    Sample,
)

# A column of which the earlier ones leave less than this share adds nothing.
_DEPENDENT = 1e-11
# Beyond these squared lengths, products of columns underflow or overflow.
_SHORTEST, _LONGEST = 1e-200, 1e200
# Twice the nats that a doubtful intercept costs.
_INTERCEPT = 14.0


@compact_step
def _lay_out(genome: Genome, bench: Bench) -> None:
    """Give a design column to each number that is to be fitted."""
    count = 0
    for node in range(genome.length):
        bench.column_of[node] = -1
    for part in range(3):
        node = 1
        while node < genome.length:
            state = genome.state[node]
            if (state == TRIAL and part == 2) or (state == FITTED and part == (genome.parent[node] != 0)):
                bench.node_of[count], bench.column_of[node] = node, count
                count += 1
            node += genome.span[node] if state == TRIAL else 1
        if part == 0:
            bench.node_of[count] = 0
            bench.linear_count = count + 1
        elif part == 1:
            bench.residual_column = count
        else:
            bench.column_count = count
        count += 1


@fused_summing_step
def _add_products(bench: Bench, count: int) -> None:
    """Add a block's products to the Gram matrix, two by four at a time. Trials are not multiplied with each other.

    Some land just outside the triangle, where nothing reads them.
    """
    design, gram, total = bench.design, bench.gram, bench.column_count
    for left in range(0, total, 2):
        end = total if left <= bench.residual_column else left + 2
        for right in range(left, end, 4):
            own, mate = design[left], design[left + 1]
            a, b, c, d = design[right], design[right + 1], design[right + 2], design[right + 3]
            own_a = own_b = own_c = own_d = mate_a = mate_b = mate_c = mate_d = 0.0
            for row in range(count):
                own_a, mate_a = own_a + own[row] * a[row], mate_a + mate[row] * a[row]
                own_b, mate_b = own_b + own[row] * b[row], mate_b + mate[row] * b[row]
                own_c, mate_c = own_c + own[row] * c[row], mate_c + mate[row] * c[row]
                own_d, mate_d = own_d + own[row] * d[row], mate_d + mate[row] * d[row]
            _add_four(gram[left], right, own_a, own_b, own_c, own_d)
            _add_four(gram[left + 1], right, mate_a, mate_b, mate_c, mate_d)
            bench.spent += 15 + 0.47 * count


@fused_step
def _add_four(line: Array, start: int, a: float, b: float, c: float, d: float) -> None:
    line[start] += a
    line[start + 1] += b
    line[start + 2] += c
    line[start + 3] += d


@fused_step
def _eliminate(bench: Bench, first: int, last: int) -> None:
    """Project these columns out of the later ones. A dependent column gets an infinite pivot, and so no weight."""
    gram, total = bench.gram, bench.column_count
    for pivot in range(first, last):
        if not gram[pivot, pivot] > max(_DEPENDENT * bench.norm[pivot], _SHORTEST):
            gram[pivot, pivot] = np.inf
            continue
        inverse = 1.0 / gram[pivot, pivot]
        for left in range(pivot + 1, total):
            share = gram[pivot, left] * inverse
            end = total if left <= bench.residual_column else left + 1
            # Unsigned, so numba skips its negative-index check.
            for right in range(np.uint64(left), np.uint64(end)):
                gram[left, right] -= share * gram[pivot, right]
        bench.spent += 6 * (total - pivot)


@compact_step
def _substitute(bench: Bench, first: int, last: int, known: int) -> None:
    """Solve for the eliminated columns `first` to `last`, given the solution from there up to `known`."""
    for column in range(last - 1, first - 1, -1):
        rest = bench.gram[column, bench.residual_column]
        for later in range(column + 1, known):
            rest -= bench.gram[column, later] * bench.solution[later]
        bench.solution[column] = rest / bench.gram[column, column]


@fused_step
def _fill_design(genome: Genome, sample: Sample, with_intercept: bool, start: int, count: int, bench: Bench) -> None:
    forward(genome, 0, sample, start, count, bench)
    backward(genome, sample, start, count, bench)
    # Fitting the residual rather than the target keeps tiny errors accurate.
    y, weight = sample.y[start:], sample.weight[start:]
    ones, residual = bench.design[bench.linear_count - 1], bench.design[bench.residual_column]
    for row in range(count):
        ones[row] = weight[row] if with_intercept else 0.0
        residual[row] = weight[row] * (y[row] - genome.value[0])
    for column in range(bench.linear_count - 1):
        term, value = bench.design[column], genome.value[bench.node_of[column]]
        if value != 0.0:
            for row in range(count):
                residual[row] -= value * term[row]


@fused_step
def _project(genome: Genome, sample: Sample, with_intercept: bool, bench: Bench) -> float:
    """One pass over the rows. Returns the error under the best outermost weights, or NaN."""
    last, rows = bench.residual_column, len(sample.y)
    for left in range(bench.column_count):
        for right in range(left, bench.column_count + 3):
            bench.gram[left, right] = 0.0
    for start in range(0, rows, BLOCK):
        count = min(BLOCK, rows - start)
        _fill_design(genome, sample, with_intercept, start, count, bench)
        _add_products(bench, count)
        if not bench.gram[last, last] < np.inf:
            return np.nan
    for column in range(bench.column_count):
        bench.norm[column] = bench.gram[column, column]
        if column < last and not bench.norm[column] < _LONGEST:
            return np.nan
    _eliminate(bench, 0, bench.linear_count)
    # Weights that cancel make the error uncertain, and the search would soon learn to exploit that.
    _substitute(bench, 0, bench.linear_count, bench.linear_count)
    doubt = bench.norm[last]
    for column in range(bench.linear_count):
        doubt += bench.solution[column] ** 2 * bench.norm[column]
    return abs(bench.gram[last, last]) + 1e-14 * doubt + sample.slack


@compact_step
def _take_weights(genome: Genome, error: float, rows: int, bench: Bench) -> float:
    """Adopt the solved weights, without an intercept if it does not earn its place. Returns their error."""
    intercept = bench.linear_count - 1
    pivot = bench.gram[intercept, intercept]
    gain = (genome.value[0] + bench.solution[intercept]) ** 2 * pivot if pivot < np.inf else 0.0
    if intercept > 0 and gain <= error * min(math.log(rows) / rows, 0.1) + 0.01 * EXACT:
        bench.solution[intercept] = -genome.value[0]
        error += gain
        _substitute(bench, 0, intercept, intercept + 1)
    for column in range(intercept + 1):
        genome.value[bench.node_of[column]] += bench.solution[column]
    return error


@compact_step
def _forget_weights(genome: Genome, bench: Bench) -> None:
    """After an edit the old weights can be so wrong that the residual would drown the target."""
    for column in range(bench.linear_count):
        genome.value[bench.node_of[column]] = 0.0


@compact_step
def _outermost_weight(genome: Genome, node: int) -> float:
    while genome.parent[node] != 0:
        node = genome.parent[node]
    return genome.value[node]


@compact_step
def _take_step(genome: Genome, damping: float, columns: Array, bench: Bench) -> float:
    """Move the inner numbers from the best point so far. Returns the error that the linear model expects."""
    first, last = bench.linear_count, bench.residual_column
    for left in range(first, last + 1):
        for right in range(left, last + 1):
            bench.gram[left, right] = bench.best_gram[left, right]
        if left < last:
            bench.gram[left, left] *= 1.0 + damping
    _eliminate(bench, first, last)
    _substitute(bench, first, last, last)
    for column in range(first, last):
        node = bench.node_of[column]
        weight = _outermost_weight(genome, node)
        bench.solution[column] = bench.solution[column] / weight if weight != 0.0 else 0.0
    # Weights come before their factors, so a factor's exponent adjusts a weight that has already moved.
    for column in range(first, last):
        node = bench.node_of[column]
        if genome.code[node] == TERM:
            genome.value[node] += bench.solution[column]
        else:
            set_exponent(genome, node, genome.value[node] + min(max(bench.solution[column], -2.0), 2.0), columns)
    return bench.gram[last, last]


@compact_step
def _numbers_nats(genome: Genome, rows: int, bench: Bench) -> float:
    """At the best point. The pivots multiply to the determinant of the Fisher information."""
    first, last = bench.linear_count, bench.residual_column
    for left in range(first, last + 1):
        for right in range(left, last + 1):
            bench.gram[left, right] = bench.best_gram[left, right]
    _eliminate(bench, first, last)
    nats, variance = 0.0, max(genome.error, EXACT) / max(rows - last, 1)
    for column in range(last):
        node = bench.node_of[column]
        pivot = bench.best_pivot[column]
        if column >= first:
            pivot = bench.gram[column, column] * _outermost_weight(genome, node) ** 2
        nats += digit_nats(genome, node, pivot / variance)
    bench.spent += 20 * last
    return nats


@compact_step
def _descend(
    genome: Genome, sample: Sample, with_intercept: bool, passes: int, bar: float, price: float, bench: Bench
) -> None:
    _lay_out(genome, bench)
    _forget_weights(genome, bench)
    first, last, rows = bench.linear_count, bench.residual_column, len(sample.y)
    best, damping, failures = np.inf, 1e-3, 0
    genome.error = genome.loss = np.inf
    genome.cost = shape_nats(genome, len(sample.columns))
    bar *= math.exp(-2.0 * price * genome.cost / rows)
    for done in range(passes + 6):
        error = _project(genome, sample, with_intercept, bench)
        leapt = error < 0.2 * best
        if error < best:
            best, damping = error, damping * 0.1
            genome.error = _take_weights(genome, error, rows, bench)
            for node in range(genome.length):
                bench.best_value[node] = genome.value[node]
            for column in range(first):
                bench.best_pivot[column] = bench.gram[column, column]
            for left in range(first, last + 1):
                for right in range(left, last + 1):
                    bench.best_gram[left, right] = bench.gram[left, right]
        elif done == 0:
            return
        else:
            damping, failures = max(damping * 30.0, 1e-3), failures + 1
            for node in range(genome.length):
                genome.value[node] = bench.best_value[node]
        # A fit that still leaps may be on its way to being exact, so it gets extra passes.
        if best < 1e-8 * EXACT or 2 * failures > passes or (done + 1 >= passes and not leapt):
            break
        expected = _take_step(genome, damping, sample.columns, bench)
        rounded = leapt and best < 1e-9
        if not rounded and (expected > best * (1.0 - 0.1 / rows) or expected * (expected / best) > bar):
            break
    for node in range(genome.length):
        genome.value[node] = bench.best_value[node]
    genome.cost = shape_nats(genome, len(sample.columns)) + _numbers_nats(genome, rows, bench)
    genome.loss = max(genome.error, EXACT) * math.exp(min(2.0 * price * genome.cost / rows, 600.0))


@fused_step
def fit(
    genome: Genome, sample: Sample, with_intercept: bool, passes: int, bar: float, price: float, bench: Bench
) -> None:
    """Set the numbers, `error`, `cost` and `loss`. Gives up early once the loss is not expected to get under `bar`.

    A contender is tried without its intercept too, for which the inner numbers may make up.
    """
    saved, error, cost, loss = bench.numbers[1], np.inf, np.inf, np.inf
    for keeps_intercept in (with_intercept, False):
        _descend(genome, sample, keeps_intercept, passes, min(bar, loss), price, bench)
        if loss <= genome.loss and loss < np.inf:
            for node in range(genome.length):
                genome.value[node] = saved[node]
            genome.error, genome.cost, genome.loss = error, cost, loss
            return
        error, cost, loss = genome.error, genome.cost, genome.loss
        if (
            genome.value[0] == 0.0
            or genome.length == 1
            or not loss * math.exp(-_INTERCEPT * price / len(sample.y)) < bar
        ):
            return
        for node in range(genome.length):
            saved[node] = genome.value[node]


@fused_step
def cross_validate(genome: Genome, sample: Sample, bench: Bench) -> None:
    """Scale the loss by how much the error grows when each row in turn is left out of the fit, to first order.

    A term that exists to fit a few outliers, and would blow up near them, loses its gain this way.
    """
    _lay_out(genome, bench)
    last, rows, design, gram = bench.residual_column, len(sample.y), bench.design, bench.gram
    with_intercept = genome.value[0] != 0.0
    _project(genome, sample, with_intercept, bench)
    _eliminate(bench, bench.linear_count, last)
    own_share, left_out = bench.spare[0], sample.slack
    for start in range(0, rows, BLOCK):
        count = min(BLOCK, rows - start)
        if rows > BLOCK:
            _fill_design(genome, sample, with_intercept, start, count, bench)
        for row in range(count):
            own_share[row] = 0.0
        for pivot in range(last):
            axis, inverse = design[pivot], 1.0 / gram[pivot, pivot]
            for later in range(pivot + 1, last):
                column, share = design[later], gram[pivot, later] * inverse
                for row in range(count):
                    column[row] -= share * axis[row]
            for row in range(count):
                own_share[row] += axis[row] * axis[row] * inverse
        for row in range(count):
            # A row that a number is spent on entirely is charged as much as a bad miss.
            spare = max(1.0 - own_share[row], 0.01)
            left_out += (design[last, row] / spare) ** 2 + (spare < 0.1) * 30.0 * genome.error / rows
        bench.spent += count * (2 + 0.08 * last * last)
    genome.loss *= max(left_out / genome.error, 1.0) if left_out < np.inf else np.inf


@compact_step
def audition(genome: Genome, sample: Sample, with_intercept: bool, bench: Bench) -> None:
    """Keep the one trial term that, to first order, lowers the error most, and cut off the others."""
    _lay_out(genome, bench)
    _forget_weights(genome, bench)
    last, gram = bench.residual_column, bench.gram
    error = _project(genome, sample, with_intercept, bench)
    winner, best = -1, 0.0
    if error > 0.0:
        _take_weights(genome, error, len(sample.y), bench)
        _eliminate(bench, bench.linear_count, last)
        for column in range(last + 1, bench.column_count):
            if gram[column, column] > 1e3 * _DEPENDENT * bench.norm[column]:
                gain = gram[last, column] ** 2 / gram[column, column] / (4 + genome.span[bench.node_of[column]])
                if gain > best:
                    winner, best = column, gain
    for column in range(last + 1, bench.column_count):
        node = bench.node_of[column]
        if column != winner:
            genome.parent[node] = NOWHERE
            continue
        # A short first step: the other numbers have yet to make room for it.
        outer = _outermost_weight(genome, node) if genome.parent[node] else 1.0
        genome.value[node] = 0.1 * gram[last, column] / gram[column, column] / outer
        genome.state[node] = FITTED


@compact_step
def calibrate(genome: Genome, sample: Sample, bench: Bench) -> None:
    """Give new terms the weights that bring them to their intended size, whatever the units of the data."""
    count = min(32, len(sample.y))
    for term in range(genome.length - 1, 0, -1):
        state = genome.state[term]
        if state not in (SIZED, SPREAD):
            continue
        forward(genome, term, sample, 0, count, bench)
        mean = square = 0.0
        for row in range(count):
            mean += bench.inner[term, row] / count
            square += bench.inner[term, row] ** 2 / count
        scale = square - mean * mean if state == SPREAD else square
        genome.value[term] /= math.sqrt(scale) if scale > 0.0 else 1.0
        genome.state[term] = FITTED
        if state == SPREAD:
            for sibling in range(1, genome.length):
                if genome.parent[sibling] == genome.parent[term] and genome.span[sibling] == 1:
                    genome.value[sibling] -= genome.value[term] * mean

"""The loops in which a model of terms spends its time. A basis is terms × rows, orthonormal under the weights."""

import math
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import compact_step, fused_kernel, fused_step, fused_summing_step

_U = np.uint64
_ROUNDING = 8 * float(np.finfo(float).eps)


class Offer(NamedTuple):
    """Candidates for `take_terms`."""

    # Candidates × rows.
    values: Array
    costs: Array
    # Candidates × terms: their weighted products with the basis.
    overlaps: Array
    # Scratch space, 3 × candidates.
    spare: Array
    # Filled with the candidates that are taken.
    taken: Array


class Limits(NamedTuple):
    # The rows that can tell terms apart, and the most terms that they can bear.
    telling: int
    most: float
    # The mean squared residual counts as no less than the first, and at the second the fit may be exact.
    least_dispersion: float
    exact: float


@fused_summing_step
def _dot(first: Array, second: Array, weights: Array) -> float:
    total = 0.0
    for row in range(len(weights)):
        total += first[row] * second[row] * weights[row]
    return total


@fused_step
def _add_multiple(values: Array, times: float, other: Array) -> None:
    for row in range(len(values)):
        values[row] += times * other[row]


@compact_step
def _extend(basis: Array, count: int, values: Array, weights: Array, residual: Array) -> bool:
    """By Gram and Schmidt, twice over if little is left: the rounding of the rest would spoil that."""
    new = basis[count]
    for row in range(len(new)):
        new[row] = values[row]
    whole = size = _dot(new, new, weights)
    for _ in range(2):
        for term in range(count):
            _add_multiple(new, -_dot(new, basis[term], weights), basis[term])
        size = _dot(new, new, weights)
        if size > 0.01 * whole:
            break
    if not size > 1e-14 * max(whole, 1e-9):
        return False
    _take_out(new, 1 / math.sqrt(size), _dot(new, residual, weights) / size, weights, residual)
    return True


@fused_step
def _take_out(new: Array, scale: float, slope: float, weights: Array, residual: Array) -> None:
    for row in range(len(new)):
        residual[row] -= slope * new[row] * (weights[row] > 0)
        new[row] *= scale


@fused_kernel
def take_terms(
    basis: Array, count: int, weights: Array, residual: Array, offer: Offer, limits: Limits, takes_all: bool
) -> tuple[int, int]:
    """Add the candidates that pay their cost, best first. Returns the terms in all, and how many were taken."""
    values, sizes, least, pulls = offer.values, offer.spare[0], offer.spare[1], offer.spare[2]
    if takes_all:
        for candidate in range(len(values)):
            count += count < limits.most and _extend(basis, count, values[candidate], weights, residual)
        return count, 0
    for candidate in range(len(values)):
        sizes[candidate] = _dot(values[candidate], values[candidate], weights)
        least[candidate] = 1e-10 * sizes[candidate] + 1e-20
        pulls[candidate] = _dot(values[candidate], residual, weights)
        for overlap in offer.overlaps[candidate]:
            sizes[candidate] -= overlap * overlap
    first, taken = 0.0, 0
    while taken < len(values) and count <= limits.telling / 2:
        squares = max(_dot(residual, residual, weights), limits.least_dispersion * limits.telling, 1e-300)
        best, profit = 0, -np.inf
        for candidate in range(len(values)):
            share = pulls[candidate] ** 2 / sizes[candidate] / squares if sizes[candidate] > least[candidate] else 0.0
            own = (count - limits.telling) / 2 * math.log1p(-min(share, 1 - 1e-15)) - offer.costs[candidate]
            if own > profit:
                best, profit = candidate, own
        # A term far weaker than the round's first waits for a new shortlist, which may hold a better one.
        if profit <= first / 5 or (taken and squares <= limits.exact * limits.telling):
            break
        first, offer.taken[taken], taken = first or profit, best, taken + 1
        if count < limits.most and _extend(basis, count, values[best], weights, residual):
            slope = pulls[best] / math.sqrt(sizes[best])
            for candidate in range(len(values)):
                overlap = _dot(values[candidate], basis[count], weights)
                sizes[candidate] -= overlap * overlap
                pulls[candidate] -= overlap * slope
            count += 1
        sizes[best] = 0.0
    return count, taken


@fused_kernel
def huber_step(
    basis: Array, weights: Array, target: Array, fitted: Array, limit: float, gram: Array, spare: Array
) -> None:
    """Move `fitted` to the least squares in which errors past the limit weigh less.

    Only those few rows keep the Gram matrix from being the identity. `gram` has a line more than there are terms.
    """
    count, steps = len(basis), gram[len(basis)]
    for term in range(count):
        for other in range(count):
            gram[term, other] = (term == other) * (1 + 1e-14)
    for row in range(len(target)):
        spare[row] = min(max(target[row] - fitted[row], -limit), limit)
    for row in range(len(target)):
        if abs(spare[row]) == limit and weights[row] > 0:
            lost = weights[row] * (1 - limit / abs(target[row] - fitted[row]))
            for term in range(count):
                steps[term] = basis[term, row]
            for term in range(count):
                _add_multiple(gram[term], -lost * steps[term], steps)
    for term in range(count):
        steps[term] = _dot(basis[term], spare, weights)
    _solve(gram, steps)
    for term in range(count):
        _add_multiple(fitted, steps[term], basis[term])


@compact_step
def _solve(matrix: Array, values: Array) -> None:
    """In place, by elimination. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(len(values)):
        matrix[pivot, pivot] = max(matrix[pivot, pivot], 1e-14)
        for later in range(pivot + 1, len(values)):
            share = matrix[pivot, later] / matrix[pivot, pivot]
            _add_multiple(matrix[later, later:], -share, matrix[pivot, later:])
            values[later] -= share * values[pivot]
    for pivot in range(len(values) - 1, -1, -1):
        for later in range(pivot + 1, len(values)):
            values[pivot] -= matrix[pivot, later] * values[later]
        values[pivot] /= matrix[pivot, pivot]


@fused_kernel
def best_cut(
    terms: Array, order: Array, rises: Array, factor: Array, weights: Array, residual: Array, held: Array
) -> int:
    """After how many rows in this order a step in `factor` adds most to a basis.

    `held` has, for each place, how much of such a step the basis holds. What these `terms` hold is added to it.
    """
    last = len(terms) - 1
    for first in range(0, len(terms), 4):
        # Four at a time, since each sum waits for its last addition.
        a, b, c, d = terms[first], terms[min(first + 1, last)], terms[min(first + 2, last)], terms[min(first + 3, last)]
        has_b, has_c, has_d = 1.0 * (first + 1 <= last), 1.0 * (first + 2 <= last), 1.0 * (first + 3 <= last)
        in_a = in_b = in_c = in_d = 0.0
        for place in range(len(order)):
            row = _U(order[place])
            pull = factor[row] * weights[row]
            in_a, in_b, in_c, in_d = (
                in_a + a[row] * pull,
                in_b + b[row] * pull,
                in_c + c[row] * pull,
                in_d + d[row] * pull,
            )
            held[place] += in_a * in_a + has_b * in_b * in_b + has_c * in_c * in_c + has_d * in_d * in_d
    size, total, top, best = 0.0, 0.0, -1.0, 0
    for place in range(len(rises)):
        row = _U(order[place])
        pull = factor[row] * weights[row]
        size, total = size + pull * factor[row], total + pull * residual[row]
        spare = max(size - held[place], 0.5)
        if rises[place] & (total * total > top * spare):
            top, best = total * total / spare, place
    return best + 1


@fused_summing_step
def _sums(values: Array, scale: float, centre: float) -> tuple[float, float]:
    total = squares = 0.0
    for row in range(len(values)):
        total += values[row] * scale - centre
        squares += (values[row] * scale - centre) ** 2
    return total, squares


@fused_kernel
def standardise(lines: Array, sizes: Array) -> None:
    """In place. `sizes` has each line's largest value, by which it is scaled first so that no square overflows."""
    for index in range(len(lines)):
        line, scale = lines[index], 1 / max(sizes[index], 1e-300)
        mean = _sums(line, scale, 0.0)[0] / len(line)
        spread = math.sqrt(_sums(line, scale, mean)[1] / len(line))
        inverse = 1 / spread if spread > _ROUNDING else 0.0
        for row in range(len(line)):
            line[row] = (line[row] * scale - mean) * inverse

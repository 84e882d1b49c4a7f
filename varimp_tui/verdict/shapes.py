"""The shapes that one input's effect may take: a line, curves, steps, bends, or a value for each level."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import ranks_of
from varimp_tui.verdict.kernels import standardise

# How likely each shape is held to be before the target is seen. A shape's p-value is divided by its share of
# these, so that trying many shapes costs the common ones little.
LINE, RANK_LINE, LOGARITHM, STEP, BEND = 0.45, 0.05, 0.03, 0.012, 0.01
CURVES = (0.12, 0.03, 0.015, 0.01, 0.01, 0.005, 0.005)
ANY_GENTLE_CURVE, ANY_CURVE = 0.08, 0.04
ANY_LEVELS = 0.7
# Of a date, the share of its cycles.
CYCLES = 0.5
MOST_LEVELS = 60


class Shapes(NamedTuple):
    # Shapes × rows, each with mean 0 and mean square 1.
    values: Array
    # Minus the logarithm of each shape's share of the prior.
    costs: Array
    # Which shapes are steps, whose place a fit may still move.
    steps: Array
    # Shapes that are also tested together, with the cost of that test.
    blocks: list[tuple[slice, float]]
    # The shapes that every model with this input holds.
    basic: list[int]
    # The rows in rising order of the input, and after which of them the input rises.
    order: Array
    rises: Array


def standardised(values: Array) -> Array:
    """Mean 0 and mean square 1 along the last axis; all 0 where the values are constant."""
    result = np.array(values, dtype=float, order="C")
    lines = result.reshape(-1, result.shape[-1])
    standardise(lines, np.abs(lines).max(axis=1))
    return result.astype(np.float32) if values.dtype == np.float32 else result


def wave(ranks: Array, half_periods: int) -> Array:
    return standardised(np.cos(np.pi * half_periods * ranks))


def has_long_tail(lines: Array) -> Array:
    """Whether a few rows would decide a fit to these values, along the last axis."""
    least, low, high, most = np.quantile(lines, [0, 0.25, 0.75, 1], axis=-1)
    return most - least > 7 * (high - low)


def orthonormal(vectors: Array) -> Array:
    """Orthonormal rows that span the rows of `vectors`."""
    strengths, mixes = np.linalg.eigh(vectors @ vectors.T)
    kept = strengths > 1e-9 * max(strengths[-1], 1e-3)
    return (mixes[:, kept] / np.sqrt(strengths[kept])).T @ vectors


def of_number(values: Array) -> Shapes:
    line, order = standardised(values), np.argsort(values, kind="stable")
    rises = np.diff(values[order]) > 0
    distinct = int(rises.sum()) + 1
    if distinct <= 2:
        return Shapes(line[None], np.zeros(1), np.zeros(1, bool), [], [0], order, rises)

    long_tail = has_long_tail(line)
    curves = _polynomials(ranks_of(values) if long_tail else np.tanh(line / 2.5), min(distinct - 1, 8))
    cuts = values[order[np.arange(1, 8) * len(values) // 8]]
    steps = [values > cut for cut in np.unique([*cuts, values.min()] if long_tail else cuts) if cut < values.max()]
    bends = [np.maximum(values, cut) for cut in np.unique(cuts[1::2]) if values.min() < cut < values.max()]
    logarithms = [np.log(values)] if values.max() > 1.01 * values.min() > 0 else []
    lines = [(LINE + RANK_LINE) / 2] * 2 if long_tail else [LINE, RANK_LINE]
    weights = [*lines, *CURVES[: len(curves) - 1], *[STEP] * len(steps), *[BEND] * len(bends)]
    weights += [LOGARITHM] * len(logarithms)

    total = sum(weights) + ANY_GENTLE_CURVE + ANY_CURVE
    blocks = [
        (slice(1, 1 + min(degree, len(curves))), np.log(total / weight))
        for degree, weight in ((4, ANY_GENTLE_CURVE), (8, ANY_CURVE))
    ]
    is_step = np.zeros(len(weights), bool)
    is_step[1 + len(curves) :][: len(steps)] = True
    shapes = standardised(np.array([line, *curves, *steps, *bends, *logarithms]))
    return Shapes(shapes, np.log(total / np.array(weights)), is_step, blocks, [0], order, rises)


def with_cycles(shapes: Shapes, cycles: list[Array]) -> Shapes:
    """With a date's cycles, which are tried one by one and together."""
    count, rest, half = len(shapes.costs), -np.log(1 - CYCLES), np.log(2 / CYCLES)
    return shapes._replace(
        values=np.vstack([shapes.values, standardised(np.array(cycles, dtype=float))]),
        costs=np.append(shapes.costs + rest, [half + np.log(len(cycles))] * len(cycles)),
        steps=np.append(shapes.steps, [False] * len(cycles)),
        blocks=[*((block, cost + rest) for block, cost in shapes.blocks), (slice(count, None), half)],
    )


def of_category(codes: Array) -> Shapes:
    """One shape for each of the most common levels."""
    levels, counts = np.unique(codes, return_counts=True)
    if len(levels) <= 2:
        return of_number(codes)
    common = levels[np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, max(len(codes) // 4, 2))]]
    shapes = standardised((codes == common[:, None]).astype(float))
    costs = np.full(len(common), np.log(len(common) / (1 - ANY_LEVELS)))
    every, unordered = slice(0, len(common)), np.empty(0, int)
    return Shapes(
        shapes,
        costs,
        np.zeros(len(common), bool),
        [(every, -np.log(ANY_LEVELS))],
        [*range(len(common))],
        unordered,
        unordered,
    )


def _polynomials(positions: Array, degree: int) -> Array:
    """Of degrees 1 to `degree`, uncorrelated with one another on these rows."""
    positions = 2 * (positions - positions.min()) / np.ptp(positions) - 1
    return np.linalg.qr(np.polynomial.legendre.legvander(positions, degree))[0].T[1:]

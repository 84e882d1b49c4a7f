"""Choosing among constants that give the same curve: a width of either sign, two like terms, a phase a turn away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.squares import Point, Squares
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Apply, subtrees

_MOST_ROWS = 200


def plainest(squares: Squares, point: Point, start: Array) -> Point:
    """The nearest to `start`. Where that is NaN: positive, with the least phase, and like terms in rising order."""
    if point.error == np.inf:
        return point
    sample = squares.thinned(_MOST_ROWS)
    curve = Squares(
        sample.form, sample.columns, sample.y - sample.residuals(point.values) / sample.weights, sample.weights
    )
    same = 1e-9 * sample.point(point.values).error + 1e4 * sample.rounding
    values, swaps = point.values, _swaps(squares.form)
    for _ in range(2 * len(values)):
        tries = np.array([*_images(squares.form, values, swaps)])
        images = [curve.projected(each).values for each in tries[curve.errors(tries) <= same]]
        plainer = min([values, *images], key=lambda each: _oddness(each, start, swaps))
        if plainer is values:
            break
        values = plainer
    if values is point.values:
        return point
    mirrored = squares.settled(values)
    return point if squares.is_deeper(point, mirrored) else mirrored


def _swaps(form: Form) -> list[tuple[list[int], list[int]]]:
    """The places of the constants, not linear, of each two subtrees that have one shape."""
    shapes = defaultdict[str, dict[tuple[int, ...], None]](dict)
    for node in subtrees(form.tree):
        places = dict.fromkeys(form.constants.index(constant) for constant in form.constants_in(node))
        if own := tuple(place for place in places if not form.is_linear[place]):
            shapes[to_text(Form(node, form.constants).filled(np.ones(len(form.constants))))][own] = None
    pairs = (pair for alike in shapes.values() for pair in combinations(alike, 2))
    return [([*a], [*b]) for a, b in dict.fromkeys(pairs) if len(a) == len(b) and not set(a) & set(b)]


def _images(form: Form, values: Array, swaps: list[tuple[list[int], list[int]]]) -> Iterator[Array]:
    def changed(places: list[int], new: Array) -> Array:
        image = values.copy()
        image[places] = new
        return image

    curved = np.flatnonzero(~form.is_linear).tolist()
    for places in map(list, [*combinations(curved, 1), *combinations(curved, 2)]):
        yield changed(places, -values[places])
    for first, second in swaps:
        yield changed(first + second, values[second + first])
    if any(isinstance(node, Apply) and node.operator in ("sin", "cos", "tan") for node in subtrees(form.tree)):
        for place in curved:
            for turn in np.pi, 2 * np.pi:
                near = values[[place]] - turn * np.round(values[place] / turn)
                yield from (changed([place], each) for each in (near, near - np.sign(near) * np.pi))


def _oddness(values: Array, start: Array, swaps: list[tuple[list[int], list[int]]]) -> tuple[float, ...]:
    given = ~np.isnan(start) & (start != 0)
    ratios = values[given] / start[given]
    distance = float(np.sum(np.log(np.abs(ratios) + 1e-300) ** 2 + 10 * (ratios < 0)))
    turns = int(np.count_nonzero(np.abs(values) > np.pi * (1 + 1e-9)))
    negative = [float(value < 0) for value in values]
    disorder = sum(values[first].tolist() > values[second].tolist() for first, second in swaps)
    return round(distance, 6), turns, *negative, disorder

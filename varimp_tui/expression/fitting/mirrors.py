"""Choosing among constants that give the same curve: a width of either sign, two like terms, a phase a turn away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import values_of
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.squares import Point, Squares
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Expression, subtrees

_MOST_ROWS = 200
# An angle of Unix time loses so many digits that equal fits can differ by this share of their error.
_BLUR = 1e-4


def plainest(squares: Squares, point: Point, start: Array) -> Point:
    """The nearest to `start`. Where that is NaN: positive, with the least phase, and like terms in rising order."""
    if point.error == np.inf:
        return point
    for wave in squares.form.waves:
        point = _slowest(squares, point, wave)
    sample = squares.thinned(_MOST_ROWS)
    curve = Squares(
        sample.form, sample.columns, sample.y - sample.residuals(point.values) / sample.weights, sample.weights
    )
    same = 1e-3 * _BLUR * sample.point(point.values).error + 1e4 * sample.rounding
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
    return mirrored if _is_as_good(squares, mirrored, point) else point


def _is_as_good(squares: Squares, image: Point, point: Point) -> bool:
    return not squares.is_deeper(point, image._replace(error=image.error * (1 - _BLUR)))


def _slowest(squares: Squares, point: Point, angle: Expression) -> Point:
    """On evenly spaced rows, a wave that turns by more than half between neighbours is the alias of a slower one."""
    form = squares.form
    angles = values_of(angle, form.bound(squares.columns, point.values), squares.rows)
    if (turn := np.diff(np.unique(angles)).min(initial=np.inf)) <= np.pi or turn == np.inf:
        return point
    slower = abs(turn - 2 * np.pi * np.round(turn / (2 * np.pi))) / turn
    for constant, factor in product(form.constants_in(angle), (slower, 1 / slower)):
        values = point.values.copy()
        values[form.constants.index(constant)] *= factor
        angles = values_of(angle, form.bound(squares.columns, values), squares.rows)
        is_slower = np.diff(np.unique(angles)).min(initial=np.inf) <= np.pi
        if is_slower and _is_as_good(squares, found := squares.settled(values), point):
            return found
    return point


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
    for angle in form.waves:
        own = list(dict.fromkeys(map(form.constants.index, form.constants_in(angle))))
        for image, place, turn in product((values, changed(own, -values[own])), own, (np.pi, 2 * np.pi)):
            near = image[place] - turn * np.round(image[place] / turn)
            yield from (
                np.where(np.arange(len(values)) == place, each, image) for each in (near, near - np.sign(near) * np.pi)
            )


def _oddness(values: Array, start: Array, swaps: list[tuple[list[int], list[int]]]) -> tuple[float, ...]:
    given = ~np.isnan(start) & (start != 0)
    ratios = values[given] / start[given]
    distance = float(np.sum(np.log(np.abs(ratios) + 1e-300) ** 2 + 10 * (ratios < 0)))
    turns = int(np.count_nonzero(np.abs(values) > np.pi * (1 + 1e-9)))
    negative = [float(value < 0) for value in values]
    disorder = sum(values[first].tolist() > values[second].tolist() for first, second in swaps)
    return round(distance, 6), turns, *negative, disorder

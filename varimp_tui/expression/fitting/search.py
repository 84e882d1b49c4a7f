"""The best valley of a least-squares problem: many guesses are scored, and the best of each batch is descended from."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.fitting.guesses import guesses
from varimp_tui.expression.fitting.mirrors import plainest
from varimp_tui.expression.fitting.squares import Point, Squares

# The valleys are found on a sample of the rows, and only the deepest few are followed on all.
_MOST_ROWS, _FOLLOWED = 400, 3
# Each round has batches of these sizes. A large one starts lower, and a small one in more varied places.
_BATCHES = (10, 30, 100, 300, 600)
# The share of the batches that keep half of the best fit so far.
_KEEPING = 0.4
# A search that ends in a valley without a bottom is made once more.
_MOST_ROUNDS, _SEARCHES = 20, 2
# Of the short descents.
_EVALUATIONS, _TOLERANCE = 30, 1e-6
_error = attrgetter("error")


def deepest(squares: Squares, start: Array, effort: float = 1.0) -> Point:
    """`start` has NaN where it is open. It is followed first, and of equal fits the one most like it is taken.

    `effort` scales the search, and at 0 there is none unless the start needs filling.
    """
    form = squares.form
    is_whole = not np.isnan(start[~form.is_linear]).any()
    points = [squares.settled(np.nan_to_num(start))] if is_whole else []
    is_exact = is_whole and points[0].error <= 1e4 * squares.rounding
    if form.is_linear.all() or is_exact or (is_whole and not effort):
        return points[0]
    sample, random = _sample(squares), np.random.default_rng(0)
    for _ in range(_SEARCHES):
        points += [squares.settled(point.values) for point in _valleys(sample, start, effort, random)]
        if squares.is_settled((best := min(points, key=_error)).values):
            break
    if is_whole and not squares.is_deeper(best, points[0]):
        best = points[0]
    return plainest(squares, best, start)


def _sample(squares: Squares) -> Squares:
    """With the ends of each column, which decide where a root or a logarithm is defined."""
    if squares.rows <= _MOST_ROWS:
        return squares
    ends = [end(values) for values in (squares.y, *squares.columns.values()) for end in (np.argmin, np.argmax)]
    return squares.take(np.union1d(np.random.default_rng(0).choice(squares.rows, _MOST_ROWS, replace=False), ends))


def _valleys(squares: Squares, start: Array, effort: float, random: np.random.Generator) -> list[Point]:
    found, is_linear = list[Point](), squares.form.is_linear
    # The search ends after one round without a gain for each constant that is not linear.
    patience, idle = max(1, round(effort * np.count_nonzero(~is_linear))), 0
    spread = float(np.sum((squares.weights * (squares.y - np.median(squares.y))) ** 2))
    for _ in range(_MOST_ROUNDS):
        before = min(found, key=_error, default=Point(start, np.inf))
        found += _round(squares, start, before, random)
        best = min(found, key=_error)
        idle = 0 if best.error < 0.999 * before.error else idle + 1
        # The valley of a frequency is as narrow as its wave has turns, and nothing outside it points the way.
        is_lost = bool(squares.form.waves) and effort >= 1 and best.error > spread / 2
        if (idle >= patience and not is_lost) or best.error <= 1e4 * squares.rounding:
            break
    distinct: list[Point] = []
    for point in sorted(found, key=_error):
        if not distinct or point.error > 1.001 * distinct[-1].error:
            distinct.append(point)
    return distinct[:_FOLLOWED]


def _round(squares: Squares, start: Array, best: Point, random: np.random.Generator) -> list[Point]:
    """Some batches keep a part of the best fit so far or, until there is one, the start. All look where it misses."""
    is_known, found = best.error < np.inf, []
    misses = squares.residuals(best.values) if is_known else squares.weights * (squares.y - np.median(squares.y))
    for place, size in enumerate(_BATCHES):
        if is_known:
            source = np.where((random.random() < _KEEPING) & (random.random(len(start)) < 0.5), best.values, np.nan)
        else:
            source = start if place % 2 == 0 else np.full(len(start), np.nan)
        pinned = np.tile(np.where(squares.form.is_linear, np.nan, source), (size, 1))
        tries = guesses(squares, pinned, misses**2, random)
        found.append(squares.descended(tries[squares.errors(tries).argmin()], _EVALUATIONS, _TOLERANCE))
    return found

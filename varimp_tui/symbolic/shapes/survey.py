"""Trying the whole vocabulary on some rows: each shape alone and on a baseline, and then sums of the best."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from varimp_tui.expression.evaluation import Columns, Traced, traced
from varimp_tui.symbolic.shapes.curves import Curve, Points, fitted, started, values_of
from varimp_tui.symbolic.shapes.levels import name_nats
from varimp_tui.symbolic.shapes.vocabulary import BACKGROUNDS, BASELINE, HUMPS, LINE, OTHER_TERM, PAIRS, SHAPES, Shape
from varimp_tui.syntax.tree import Apply, Variable

# Shapes are compared on at most this many rows.
_ROWS = 384
# A fit is given up once it cannot come within this many nats of the best.
_HOPELESS = 12.0
# So many sums are each given one more shape, up to so many shapes.
_BEAM, _MOST_SHAPES = 3, 4
_EXCHANGES = 3
# The constants of a shape that is no rational function, at most.
_SHORT = 4
# In standard errors.
_LIKENESS = 1.0
# Points along the axis at which a curve must be defined.
_WITNESSES = 400


class Survey:
    def __init__(self, points: Points, operators: Collection[str], has_levels: bool) -> None:
        """With `has_levels`, much of the error may lie between the levels, and no sum is sought."""
        self._points, self._others = points.first(_ROWS), (OTHER_TERM,) * len(points.others)
        self._shapes = [shape for shape in SHAPES if shape.operators <= set(operators)]
        self._may_add = "add" in operators
        self._rounding = 1e-24 * float(np.sum((self._points.y * self._points.emphasis) ** 2))
        self._found: list[Curve] = []
        self._least = math.inf
        sums = [curve for shape in self._shapes for curve in self._with_and_without([shape]) if shape.adds]
        if has_levels or not self._may_add:
            return
        # A long rational function leaves no curve in anything.
        short = (curve for curve in self.ranked() if len(curve.shapes[0].constants) <= _SHORT)
        if (best := next(short, None)) and self._leaves_a_curve(best):
            for pair in filter(set(self._shapes).issuperset, PAIRS):
                self._with_and_without(pair)
        for _ in range(_MOST_SHAPES - 1):
            if not (sums := self._extended(sums)):
                break

    def ranked(self) -> list[Curve]:
        return sorted(self._found, key=self._nats)

    def _nats(self, curve: Curve) -> float:
        """With a rough figure for the digits."""
        rows, count = len(self._points.y), len(curve.constants)
        fit = rows / 2 * math.log(max(curve.error, self._rounding, 1e-300) / (rows - count))
        return fit + name_nats(curve) + count * math.log(rows) / 2

    def _extended(self, sums: list[Curve]) -> list[Curve]:
        """The best sums with one more shape; none if that was no better."""
        if not sums or not self._leaves_a_curve(min(sums, key=self._nats)):
            return []
        best: dict[frozenset[Shape], Curve] = {}
        for curve in sorted(sums, key=self._nats):
            best.setdefault(frozenset(curve.shapes) - {BASELINE}, curve)
        longer = []
        for known in list(best.values())[:_BEAM]:
            own = [shape for shape in known.shapes if shape.adds]
            for shape in self._shapes:
                if shape.adds and _is_a_known_sum([*own, shape]):
                    longer += self._with_and_without([*own, shape], known)
        if not longer:
            return []
        leader = min(longer, key=self._nats)
        if self._nats(leader) > min(map(self._nats, sums)) + _HOPELESS / 2:
            return []
        for _ in range(_EXCHANGES):
            longer += self._exchanged(leader)
            last, leader = leader, min(longer, key=self._nats)
            if self._nats(leader) > self._nats(last) - 1:
                break
        return longer if min(map(self._nats, longer)) < min(map(self._nats, sums)) else []

    def _leaves_a_curve(self, curve: Curve) -> bool:
        """Whether neighbours along the input have like residuals, by von Neumann's ratio."""
        points = self._points
        misses = ((points.y - values_of(curve, points)) * points.emphasis)[np.argsort(points.x)]
        return bool(misses[1:] @ misses[:-1] * math.sqrt(len(misses)) > _LIKENESS * (misses @ misses))

    def _exchanged(self, curve: Curve) -> list[Curve]:
        """A shape that was fitted before the others were there may be in the wrong place, or stand for a background."""
        own, found = [shape for shape in curve.shapes if shape.adds], []
        for place, shape in enumerate(own):
            for new in dict.fromkeys([shape, *own, *(each for each in BACKGROUNDS if each in self._shapes)]):
                if _is_a_known_sum(shapes := [*own[:place], *own[place + 1 :], new]):
                    found += self._with_and_without(shapes, curve.without(place))
        for old, new in product(dict.fromkeys(own), self._shapes):
            if new.adds and new is not old and new.starts == old.starts:
                # Such as a peak of another profile, in the same places.
                shapes = [new if shape is old else shape for shape in own]
                found += self._with_and_without(shapes, curve)
        return found

    def _with_and_without(self, shapes: Sequence[Shape], known: Curve | None = None) -> list[Curve]:
        """A baseline."""
        tried = (
            self._tried([*shapes, *[BASELINE] * count, *self._others], known) for count in range(1 + self._may_add)
        )
        return [curve for curve in tried if curve]

    def _tried(self, shapes: Sequence[Shape], known: Curve | None) -> Curve | None:
        points, count = self._points, sum(len(shape.constants) for shape in shapes)
        is_too_many = count > len(points.y) - 2 or count - len(self._others) > len(points.axis.distinct) - 1
        if is_too_many or not (starts := started(shapes, points, known)):
            return None
        room = self._least + _HOPELESS - self._nats(starts[0]._replace(error=1.0))
        # The way to a sum leads through shapes that fit poorly alone.
        bar = math.inf if shapes[0].adds or tuple(shapes[:2]) in PAIRS else np.exp(2 * room / len(points.y))
        curve = min((fitted(start, points, bar) for start in starts), key=lambda each: each.error)
        is_upside_down = shapes[0] in HUMPS and BASELINE in shapes and curve.constants[len(curve.ranges)] < 0
        if curve.error == math.inf or is_upside_down:
            return None
        if (nats := self._nats(curve)) < self._least:
            if not is_sound(curve, points):
                return None
            self._least = nats
        self._found.append(curve)
        return curve


def _is_a_known_sum(shapes: list[Shape]) -> bool:
    rests = [shapes, *(shapes[:at] + shapes[at + 1 :] for at, shape in enumerate(shapes) if shape in BACKGROUNDS)]
    return shapes.count(LINE) < 2 and any(len(set(rest)) == 1 for rest in rests)


def is_sound(curve: Curve, points: Points) -> bool:
    """Whether every step of its computation is finite along the whole axis, and no divisor passes zero."""
    axis = points.axis
    x = np.linspace(axis.low, axis.high, _WITNESSES)

    def is_finite(part: Traced) -> bool:
        is_quotient = isinstance(part.node, Apply) and part.node.operator == "div"
        has_pole = is_quotient and np.min(part.operands[1].value) <= 0 <= np.max(part.operands[1].value)
        return not has_pole and bool(np.isfinite(part.value).all()) and all(map(is_finite, part.operands))

    for place, shape in enumerate(curve.shapes):
        own: Columns = {
            Variable(name): value for (at, name), value in zip(curve.names, curve.constants, strict=True) if at == place
        }
        columns: Columns = {**own, Variable("x"): x, Variable("t"): x - axis.origin, Variable("z"): np.ones(1)}
        if not is_finite(traced(shape.tree, columns)):
            return False
    return True

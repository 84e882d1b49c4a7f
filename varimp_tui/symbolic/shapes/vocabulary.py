"""The shapes that a scientist tries first, in one table.

In a formula, `x` is the input and `t` is the input from its origin. Each constant stands in it once. Those with a start
are searched for, and the formula must be linear in the others, its weights.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from varimp_tui.symbolic.shapes import starts as s
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, fold, subtrees, variables

# What stands for a column: the input, the input from its origin, and a term in other inputs.
SYMBOLS = ("x", "t", "z")
# The nats that it takes to name a shape.
_COMMON, _KNOWN, _RARE = 2.5, 4.0, 6.0
# A rational function can draw anything, so each of its terms pays as it would in a bred formula.
_TERM = 2.5

Function = Callable[[Mapping[str, Any]], Any]


class Shape:
    """One with no `title` is too plain to name. One that `adds` may be a term in a sum of such shapes."""

    def __init__(self, title: str, formula: str, nats: float, adds: bool = False, **starts: s.Start) -> None:
        self.title, self.tree, self.nats, self.adds, self.starts = title, parse(formula), nats, adds, starts
        self.constants = [name for name in variables(self.tree) if name not in SYMBOLS]
        self.weights = [name for name in self.constants if name not in starts]
        self.operators = {node.operator for node in subtrees(self.tree) if isinstance(node, Apply)} - {"neg"}

    @cached_property
    def function(self) -> Function:
        """Of the symbols' and the constants' values, which broadcast."""
        return _compiled(self.tree)


def _compiled(tree: Expression) -> Function:
    def leaf(node: Leaf) -> Function:
        if isinstance(node, Constant):
            return lambda _: np.float64(node.value)
        return lambda values: values[node.name]

    def branch(node: Apply, operands: list[Function]) -> Function:
        function, first, last = OPERATORS[node.operator].function, operands[0], operands[-1]
        if len(operands) == 1:
            return lambda values: function(first(values))
        return lambda values: function(first(values), last(values))

    return fold(tree, leaf, branch)


BASELINE = Shape("", "baseline", 0.7)
# A term of the search's own formula, which has paid for it.
OTHER_TERM = Shape("", "weight*z", 0.0)
LINE = Shape("", "slope*t", _KNOWN, adds=True)
DECAY = Shape("exponential decay", "size*exp(-rate*t)", _COMMON, adds=True, rate=s.rate)
# A sum repeats one shape, on at most one of these.
BACKGROUNDS = (LINE, DECAY)
LOGISTIC = Shape(
    "logistic curve", "ceiling/(1 + exp(-rate*(x - midpoint)))", _COMMON, rate=s.signed_rate, midpoint=s.midpoint
)
# Sums that go no further. Enough steps would draw anything, and crowd out the peaks that are there.
PAIRS = ((LOGISTIC, LOGISTIC), (LOGISTIC, LINE))

_B1, _B2 = s.divisor_weight(1, -3, -1, 0.3, 3, 10, 50), s.divisor_weight(2, 0.3, 1.5, 4, 15, 60, 250, 1000)

# They rise from zero and fall back. Hung upside down from a baseline, they are not these shapes.
HUMPS = (
    Shape("Bateman curve", "size*(exp(-fall*t) - exp(-rise*t))", _KNOWN, fall=s.rate, rise=s.rate),
    Shape("Ricker curve", "slope*x*exp(-rate*x)", _KNOWN, rate=s.rate),
    Shape("gamma curve", "factor*x**exponent*exp(-rate*x)", _RARE, exponent=s.power, rate=s.rate),
    Shape("Haldane curve", "Vmax*x/(K + x + x**2/Ki)", _KNOWN, K=s.level_of_input, Ki=s.level_of_input),
)

# fmt: off
SHAPES = (
    # The plain ones are here so that a name is never the cheaper way to draw them.
    LINE,
    Shape("", "a*x**2", _KNOWN),
    Shape("", "a*sqrt(x)", _KNOWN),
    Shape("", "a*log(x)", _KNOWN),
    Shape("", "a/x", _KNOWN),
    Shape("", "a/sqrt(x)", _KNOWN),
    Shape("", "a/x**2", _KNOWN),
    Shape("", "a*x**3", _KNOWN),
    Shape("", "a*t**2 + b*t", _KNOWN),
    Shape("power law", "factor*x**exponent", _COMMON, exponent=s.power),
    Shape("shifted power law", "factor*(x + offset)**exponent", _RARE, offset=s.offset, exponent=s.power),
    Shape("hyperbola", "factor/(x + offset)", _KNOWN, offset=s.offset),

    DECAY,
    Shape("exponential growth", "size*exp(rate*t)", _COMMON, rate=s.rate),
    Shape("stretched exponential", "size*exp(-(x/scale)**shape)", _RARE, scale=s.level_of_input, shape=s.steepness),
    Shape("Arrhenius curve", "factor*exp(-activation/x)", _KNOWN, activation=s.activation),
    Shape("Antoine curve", "A*exp(-B/(x + C))", _RARE, B=s.activation, C=s.offset),

    Shape("rise to a ceiling", "ceiling*(1 - exp(-rate*t))", _COMMON, rate=s.rate),
    Shape("Michaelis–Menten curve", "Vmax*x/(K + x)", _COMMON, K=s.level_of_input),
    Shape("Elovich curve", "size*log(1 + x/scale)", _KNOWN, scale=s.level_of_input),
    Shape("hyperbolic tangent", "ceiling*tanh(x/scale)", _KNOWN, scale=s.level_of_input),
    LOGISTIC,
    Shape("Gompertz curve", "ceiling*exp(-exp(-rate*(x - inflection)))", _KNOWN,
          rate=s.signed_rate, inflection=s.midpoint),
    Shape("Richards curve", "ceiling/(1 + exp(-rate*(x - location)))**shape", _RARE,
          rate=s.signed_rate, location=s.midpoint, shape=s.steepness),
    Shape("Chapman–Richards curve", "ceiling*(1 - exp(-rate*x))**shape", _RARE, rate=s.rate, shape=s.steepness),
    Shape("Weibull curve", "ceiling*(1 - exp(-(x/scale)**shape))", _RARE, scale=s.level_of_input, shape=s.steepness),
    Shape("Hill curve", "ceiling/(1 + (x/half)**steepness)", _COMMON, half=s.level_of_input, steepness=s.steepness),
    Shape("Hill curve", "ceiling/(1 + (half/x)**steepness)", _COMMON, half=s.level_of_input, steepness=s.steepness),
    # The same, for an input that is 0 on some rows.
    Shape("Hill curve", "ceiling*(1 - 1/(1 + (x/half)**steepness))", _RARE,
          half=s.level_of_input, steepness=s.steepness),

    *HUMPS,
    Shape("Gaussian peak", "height*exp(-((x - centre)/width)**2)", _COMMON, adds=True, centre=s.centre, width=s.width),
    Shape("Lorentzian peak", "height/(1 + ((x - centre)/width)**2)", _KNOWN, adds=True, centre=s.centre, width=s.width),
    Shape("log-normal peak", "height*exp(-(log(x/centre)/width)**2)", _RARE,
          centre=s.positive_centre, width=s.steepness),

    Shape("wave", "amplitude*sin(2*pi*t/period + phase)", _KNOWN, adds=True, period=s.period, phase=s.phase),
    Shape("damped wave", "amplitude*exp(-rate*t)*sin(2*pi*t/period + phase)", _RARE,
          rate=s.rate, period=s.period, phase=s.phase),

    Shape("hinge", "slope*max(x - knee, 0)", _KNOWN, adds=True, knee=s.knee),
    Shape("hinge", "slope*max(knee - x, 0)", _KNOWN, knee=s.knee),
    Shape("line up to a plateau", "slope*min(x, knee)", _KNOWN - 0.5, knee=s.knee),
    Shape("parabola up to a plateau", "curvature*max(knee - x, 0)**2", _KNOWN, knee=s.knee),
    Shape("delayed rise", "ceiling*(1 - exp(-rate*max(x - start, 0)))", _KNOWN, rate=s.rate, start=s.knee),

    Shape("rational function", "(a0 + a1*t)/(1 + b1*t + b2*t**2)", _RARE + 4 * _TERM, b1=_B1, b2=_B2),
    Shape("rational function", "(a0 + a1*t + a2*t**2)/(1 + b1*t + b2*t**2)", _RARE + 5 * _TERM,
          b1=_B1, b2=_B2),
    Shape("rational function", "(a0 + a1*t + a2*t**2 + a3*t**3)/(1 + b1*t + b2*t**2 + b3*t**3)", _RARE + 7 * _TERM,
          b1=_B1, b2=_B2, b3=s.divisor_weight(3, 0.01, 3)),
)
# fmt: on

# Those that the search breeds from. It has no corners, and its own first guesses are the powers.
SEEDS = tuple(
    shape
    for shape in SHAPES
    if shape.nats <= _KNOWN
    and len(shape.weights) == 1
    and not shape.operators & {"min", "max"}
    and shape.operators & {"add", "exp", "log", "tanh"}
)

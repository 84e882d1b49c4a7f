"""The operator table. Parsing, printing, evaluation, calculus, intervals, SymPy and export all read it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from varimp_tui.core import calendar
from varimp_tui.syntax import interval_rules as rules


class Binding(IntEnum):
    """How tightly an operator holds its operands, as in Python."""

    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Operator:
    """`slopes` and `without` are formulas in the operands `a` and `b`."""

    name: str
    function: Callable[..., Any]
    # The partial derivative by each operand.
    slopes: tuple[str, ...]
    # The LaTeX around the operands, which stand for each %s.
    latex: str
    # What is left when that operand is eliminated (§4.3.2.3); None if the whole operation goes with it.
    without: tuple[str | None, ...] = (None,)
    # Empty for an operator that is written as a call.
    symbol: str = ""
    binding: Binding = Binding.ATOM
    # Needed unless the function is monotone in each operand.
    interval: rules.Rule | None = None
    # The function's name in C, a spreadsheet and SymPy, where it is not `name`.
    c: str = ""
    spreadsheet: str = ""
    sympy: str = ""
    # Other names that the parser accepts.
    aliases: tuple[str, ...] = ()
    parity: Literal["even", "odd"] | None = None
    # The function g for which f(g(a)) is a wherever it is defined.
    undoes: str = ""
    # Of a function that other languages lack: how it is made of their `mod` and `floor`.
    recipe: str = ""

    @property
    def arity(self) -> int:
        return len(self.slopes)

    def bounds(self, *operands: rules.Interval) -> rules.Interval | None:
        """Bounds on the result; None if it may be undefined or have a pole."""
        with np.errstate(all="ignore"):
            return (self.interval or rules.at_corners(self.function))(*operands)


def _of_date(function: Callable[..., Any], low: float, high: float, recipe: str) -> Operator:
    name = function.__name__
    latex = rf"\operatorname{{{name}}}\left(%s\right)"
    return Operator(name, function, ("0",), latex, interval=lambda _: rules.Interval(low, high), recipe=recipe)


# 1 where a is less, or more, than b, and 0 on the other side.
_IF_LESS, _IF_MORE = "0.5 - 0.5*(a - b)/abs(a - b)", "0.5 + 0.5*(a - b)/abs(a - b)"

# fmt: off
_TABLE = (
    Operator("add", np.add, ("1", "1"), "%s + %s", ("b", "a"), "+", Binding.SUM),
    Operator("sub", np.subtract, ("1", "-1"), "%s - %s", ("-b", "a"), "-", Binding.SUM),
    Operator("mul", np.multiply, ("b", "a"), r"%s \cdot %s", ("b", "a"), "*", Binding.PRODUCT),
    Operator("div", np.divide, ("1/b", "-a/b**2"), r"\frac{%s}{%s}", ("1/b", "a"), "/", Binding.PRODUCT, rules.divide),
    Operator("pow", np.power, ("b*a**(b - 1)", "a**b*log(a)"), "{%s}^{%s}", (None, "a"), "**", Binding.POWER,
             rules.power, c="pow"),
    Operator("neg", np.negative, ("-1",), "-%s", symbol="-", binding=Binding.SIGN),
    Operator("sqrt", np.sqrt, ("0.5/sqrt(a)",), r"\sqrt{%s}"),
    Operator("exp", np.exp, ("exp(a)",), r"\exp\left(%s\right)", undoes="log"),
    Operator("log", np.log, ("1/a",), r"\ln\left(%s\right)", interval=rules.logarithm,
             spreadsheet="ln", aliases=("ln",), undoes="exp"),
    Operator("sin", np.sin, ("cos(a)",), r"\sin\left(%s\right)", interval=rules.wave(np.sin, math.pi / 2),
             parity="odd", undoes="arcsin"),
    Operator("cos", np.cos, ("-sin(a)",), r"\cos\left(%s\right)", interval=rules.wave(np.cos, 0),
             parity="even", undoes="arccos"),
    Operator("tan", np.tan, ("1/cos(a)**2",), r"\tan\left(%s\right)", interval=rules.tangent,
             parity="odd", undoes="arctan"),
    Operator("tanh", np.tanh, ("1 - tanh(a)**2",), r"\tanh\left(%s\right)", parity="odd"),
    Operator("abs", np.abs, ("a/abs(a)",), r"\left|%s\right|", interval=rules.absolute,
             c="fabs", sympy="Abs", parity="even"),
    Operator("arcsin", np.arcsin, ("1/sqrt(1 - a**2)",), r"\arcsin\left(%s\right)",
             c="asin", spreadsheet="asin", sympy="asin", aliases=("asin",), parity="odd"),
    Operator("arccos", np.arccos, ("-1/sqrt(1 - a**2)",), r"\arccos\left(%s\right)",
             c="acos", spreadsheet="acos", sympy="acos", aliases=("acos",)),
    Operator("arctan", np.arctan, ("1/(1 + a**2)",), r"\arctan\left(%s\right)",
             c="atan", spreadsheet="atan", sympy="atan", aliases=("atan",), parity="odd"),
    Operator("min", np.minimum, (_IF_LESS, _IF_MORE), r"\min\left(%s, %s\right)", ("b", "a"), c="lesser", sympy="Min"),
    Operator("max", np.maximum, (_IF_MORE, _IF_LESS), r"\max\left(%s, %s\right)", ("b", "a"), c="greater", sympy="Max"),
    _of_date(calendar.season, 0, math.tau, f"{math.tau / calendar.YEAR!r}*{{mod}}({{a}}, {calendar.YEAR})"),
    _of_date(calendar.weekday, 1, 7, "{mod}({floor}({a}) + 3, 7) + 1"),
    _of_date(calendar.weekend, 0, 1, "{floor}({mod}({floor}({a}) + 3, 7)/5)"),
    _of_date(calendar.hour, 0, 24, "24*{mod}({a}, 1)"),
)
# fmt: on

OPERATORS = {operator.name: operator for operator in _TABLE}
# The operators written as calls, under every name that they answer to.
FUNCTIONS = {name: op for op in _TABLE if not op.symbol for name in (op.name, *op.aliases)}
CALENDAR = {op.name for op in _TABLE if op.recipe}
# A variable of such a name needs backticks. Columns are too often called "hour" or "max" for those to be among them.
RESERVED = {name for name, op in FUNCTIONS.items() if name not in CALENDAR and op.arity == 1}
# A column of the same name wins over these.
CONSTANTS = {"pi": math.pi, "π": math.pi}

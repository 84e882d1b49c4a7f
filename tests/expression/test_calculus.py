import random

import numpy as np
import pytest
import sympy
from hypothesis import given

from tests.expression.strategies import columns, points, random_tree, trees
from tests.expression.test_simplify import tame_rows
from varimp_tui.core.errors import FormulaError
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.behaviour import bounds, ranges_of
from varimp_tui.expression.calculus import derive, eliminate
from varimp_tui.expression.evaluation import evaluate, gradient
from varimp_tui.expression.sympy_bridge import to_sympy
from varimp_tui.syntax.operators import CALENDAR, OPERATORS
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Variable, apply

EACH_OPERATOR = [
    apply(name, *map(parse, ["x/3", "x*y"][: op.arity])) for name, op in OPERATORS.items() if name not in CALENDAR
]


def check_derivative(tree):
    """Returns on how many rows the derivative could be compared."""
    data = points(12)
    data = data.take(tame_rows(tree, data))
    ours = evaluate(derive(tree, "x"), data.x, data.inputs)

    def difference(step):
        up, down = (evaluate(tree, data.x + np.array([shift, 0, 0]), data.inputs) for shift in (step, -step))
        return (up - down) / (2 * step)

    # Where two step sizes disagree, the difference itself cannot be trusted.
    smooth = np.isclose(difference(1e-5), difference(2e-5), rtol=1e-6, atol=1e-7)
    assert np.allclose(ours[smooth], difference(1e-5)[smooth], rtol=1e-4, atol=1e-4)
    slopes = gradient(tree, columns(tree, data), data.rows).get(Variable("x"), np.zeros(data.rows))
    smooth &= np.isfinite(slopes)
    assert np.allclose(ours[smooth], slopes[smooth], rtol=1e-6, atol=1e-6)
    symbols = sympy.symbols("x y z", real=True)
    for row in np.flatnonzero(smooth)[:2]:
        theirs = sympy.diff(to_sympy(tree), symbols[0]).subs(dict(zip(symbols, data.x[row], strict=True))).evalf()
        assert theirs is sympy.nan or complex(theirs) == pytest.approx(ours[row], rel=1e-6, abs=1e-6)
    return smooth.sum()


@pytest.mark.parametrize("tree", EACH_OPERATOR, ids=to_text)
def test_each_operators_derivative(tree):
    assert check_derivative(tree) >= 4


@given(trees(most=6, without=CALENDAR))
def test_derivatives_match_sympys_and_finite_differences(tree):
    check_derivative(tree)


@pytest.mark.parametrize(
    ("formula", "derivative"),
    [
        ("a*x**3 + b*x", "3*a*x**2 + b"),
        ("G*m/x**2", "-2*G*m/x**3"),
        ("sin(2*x)", "2*cos(2*x)"),
        ("log(-y)", "0"),
        ("2*x + cos(season(x))", "2"),
    ],
)
def test_derivatives_are_simplified(formula, derivative):
    assert to_text(derive(parse(formula), "x")) == derivative


def test_what_cannot_be_derived_is_explained():
    with pytest.raises(FormulaError, match="category"):
        derive(parse('(sex == "M")'), "sex")
    with pytest.raises(FormulaError, match="limit"):
        derive(parse("*".join(f"sin(x + {shift})" for shift in range(90))), "x")


@pytest.mark.parametrize(
    ("formula", "name", "rest"),
    [
        ("a + b", "a", "b"),
        ("a * b", "a", "b"),
        ("sin(a) + b", "a", "b"),
        ("a^b + c", "a", "c"),
        ("a^b + c", "b", "a + c"),
        ("a - b", "a", "-b"),
        ("a - b", "b", "a"),
        ("a / b", "a", "1/b"),
        ("a / b", "b", "a"),
        ("10*a + b", "a", "10 + b"),
        ("(a - 3)^2", "a", "(-3)**2"),
        ("b*(a + a) + b", "a", "b + b"),
        ('2*(a == "M") + b', "a", "2 + b"),
        ("sin(a)", "a", "0"),
        ("b + 0*b", "a", "b + 0*b"),
    ],
)
def test_elimination(formula, name, rest):
    assert to_text(eliminate(parse(formula), name)) == rest


def test_bounds_hold_every_value():
    draw, known = random.Random(2), 0
    x = np.random.default_rng(0).uniform([0.2, -1, -7], [0.9, 2, -3], (300, 3))
    data = Dataset.of(x, np.zeros(300), ["x", "y", "z"])
    for tree in (random_tree(draw, draw.randint(2, 9)) for _ in range(500)):
        if (found := bounds(tree, ranges_of(data))) and np.isfinite(found).all():
            values, slack = evaluate(tree, data.x, data.inputs), 1e-9 * np.abs(found).max()
            assert found.low - slack <= values.min() <= values.max() <= found.high + slack, to_text(tree)
            known += 1
    assert known > 200


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("x**2", (0, 4)), ("cos(x)", (np.cos(2), 1)), ("1/(x + 2)", (0.25, 1))]
    + [(text, None) for text in ("1/x", "x**-2", "log(x + 1)", "sqrt(x)", "tan(x)", "arcsin(x)", "sin(1/x)")],
)
def test_bounds_are_tight_and_find_poles(formula, expected):
    assert bounds(parse(formula), ranges_of(Dataset.of([[-1], [2]], [0, 0], ["x"]))) == expected

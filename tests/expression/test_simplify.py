import random
import threading

import numpy as np
import pytest

from tests.expression.strategies import columns, points, random_tree
from varimp_tui.expression import algebra
from varimp_tui.expression import simplify as simplifying
from varimp_tui.expression.algebra import agrees, simplify_deeply
from varimp_tui.expression.evaluation import traced, values_of
from varimp_tui.expression.simplify import simplify
from varimp_tui.expression.terms import write_sum
from varimp_tui.syntax.parser import MAX_NESTING, parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import size, subtrees


@pytest.mark.parametrize(
    ("written", "simplest"),
    [
        ("m2/r*6.674e-11*m1/r", "6.674e-11*m1*m2/r**2"),
        ("x4 + x3*5 + 10*x2 + 10*x1", "10*x1 + 10*x2 + 5*x3 + x4"),
        ("x10 + x2", "x2 + x10"),
        ("x + -3", "x - 3"),
        ("3 + -2*(x + y)", "3 - 2*(x + y)"),
        ("x**-2 + -3", "x**(-2) - 3"),
        ("x - x + 0*y + z", "z"),
        ("0.1*x + 0.2*x", "0.3*x"),
        ("2*(3*x + 1)", "6*x + 2"),
        ("2*(x + y) - 2*x", "2*y"),
        ("x + x*x*x + x*x", "x**3 + x**2 + x"),
        ("a/b/c*d", "a*d/(b*c)"),
        ("x/3", "x/3"),
        ("a/r + b/r + 1", "(a + b)/r + 1"),
        ("(2*a*x - 2*y*a)*z", "2*a*z*(x - y)"),
        ("-(a - b)", "b - a"),
        ("-(a + b)*c", "-c*(a + b)"),
        ("-c*(a - b)", "c*(b - a)"),
        ("(x + y)*(y + x)", "(x + y)**2"),
        ("6/(2*x + 4)", "3/(x + 2)"),
        ("sqrt(x**2)", "abs(x)"),
        ("abs(x)**2", "x**2"),
        ("2*sqrt(g)*sqrt(h)", "2*sqrt(g*h)"),
        ("exp(a)*exp(b)/exp(a)", "exp(b)"),
        ("exp(2*log(x))", "x**2"),
        ("cos(-x) + sin(-x)", "cos(x) - sin(x)"),
        ('(s == "M")*(s == "M")', '(s == "M")'),
        ("2*exp(x - 1000)", "2*exp(x - 1000)"),
        ("1e200*x*1e200", "1e200*x*1e200"),
        ("x/0", "x/0"),
        ("sin(-2 - z) + -1", "sin(-2 - z) - 1"),
    ],
)
def test_it_writes_what_a_person_would(written, simplest):
    assert to_text(simplify(parse(written))) == simplest


def tame_rows(tree, data):
    """Those on which no subtree is undefined, huge, or zero only by rounding."""
    tame = np.ones(data.rows, dtype=bool)
    with np.errstate(all="ignore"):
        for part in subtrees(tree):
            value = np.abs(traced(part, columns(tree, data)).value)
            tame &= (value < 1e8) & ((value > 1e-8) | np.all(value == 0))
    return tame


def check_simplified(tree, data):
    simple = simplify(tree)
    assert size(simple) <= size(tree)
    assert parse(to_text(simple)) == simple
    tame = data.take(tame_rows(tree, data))
    before, after = (values_of(each, columns(tree, tame), tame.rows) for each in (tree, simple))
    assert np.allclose(before, after, rtol=1e-6, atol=1e-7), f"{to_text(tree)} became {to_text(simple)}"


def test_it_never_grows_a_formula_or_changes_its_values():
    draw, data = random.Random(1), points()
    for _ in range(600):
        check_simplified(random_tree(draw, draw.randint(3, 22)), data)


def test_long_and_deep_formulas():
    assert to_text(simplify(parse(" + ".join("x" * 500)))) == "500*x"
    assert size(simplify(parse("sin(" * MAX_NESTING + "x" + ")" * MAX_NESTING))) == MAX_NESTING + 1


def test_sympy_finds_what_we_do_not():
    found = simplify_deeply(parse("`a b`*(sin(x)**2 + cos(x)**2)*(x**2 - 4)/(x - 2)"), seconds=60)
    assert (to_text(found.tree), found.timed_out) == ("`a b`*(x + 2)", False)


def test_sympy_is_stopped_at_the_limit_or_on_request():
    tree, stop = parse("(a + b + sin(c))**400/(a + cos(b)) + 0*x"), threading.Event()
    assert simplify_deeply(tree, seconds=0.2) == (simplify(tree), True)
    stop.set()
    assert simplify_deeply(tree, seconds=600, stop=stop) == (simplify(tree), True)


@pytest.mark.parametrize("answer", ["x + 1", "sqrt(x)"])
def test_a_wrong_answer_from_sympy_is_refused(monkeypatch, answer):
    monkeypatch.setattr(algebra, "_ask_sympy", lambda *_: ([parse(answer)], False))
    assert to_text(simplify_deeply(parse("abs(x) + 1")).tree) == "abs(x) + 1"


def test_the_check_allows_for_cancellation():
    tree = parse("sin(x)**2 + cos(x)**2 - 1")
    assert agrees(tree, parse("0"), columns(tree, points()))
    assert not agrees(tree, parse("1e-6"), columns(tree, points()))


def test_a_long_sum_is_collected_without_being_rewritten_for_each_term(monkeypatch):
    lengths = []
    monkeypatch.setattr(
        simplifying,
        "write_sum",
        lambda terms, *how, **named: lengths.append(len(terms)) or write_sum(terms, *how, **named),
    )
    names = [f"x{at}" for at in range(1, 120)]
    long = parse(f"sin({' + '.join(names)} - x7 + 2*(x1 + 1)) - ({' + '.join(names)} - {' - '.join(names)})")
    assert to_text(simplify(long)) == f"sin(3*{' + '.join(name for name in names if name != 'x7')} + 2)"
    assert sum(length > 30 for length in lengths) < 10

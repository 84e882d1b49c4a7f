import ast
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.expression.strategies import any_leaves, mixed_table, trees
from varimp_tui.core.errors import FormulaError
from varimp_tui.data.dataset import Input
from varimp_tui.expression.editing import complete
from varimp_tui.syntax.parser import MAX_LENGTH, MAX_NESTING, MAX_SIZE, parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Level, Variable, complexity, size, variables


@settings(max_examples=200)
@given(trees(any_leaves))
def test_printing_then_parsing_gives_the_same_tree(tree):
    assert parse(to_text(tree)) == tree
    assert parse(to_text(tree), variables(tree)) == tree


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from([*"xy1.e+-*/^()`\"'=\\ ,", "sin", "pi", "**", "==", "1e999"])).map("".join))
def test_random_text_gets_a_parse_error_and_nothing_else(text):
    for names in (None, ["x", "x y"]):
        try:
            tree = parse(text, names)
        except FormulaError as error:
            assert 0 <= error.position <= len(text)
        else:
            assert parse(to_text(tree)) == tree


@pytest.mark.parametrize("text", ["-x**2", "a**b**c", "a - b - c", "a/b*c", "a**-b*c", "-a*b", "a*-b + c", "-(a + b)"])
def test_precedence_is_pythons(text):
    assert ast.dump(ast.parse(to_text(parse(text)))) == ast.dump(ast.parse(text))
    assert parse(text.replace("**", "^")) == parse(text)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("2.0*x^2.50", "2*x**2.5"),
        ("6.674E-11 + 300000000 + .00001", "6.674e-11 + 3e8 + 1e-5"),
        ("-2^2 + (-2)^2", "-2**2 + (-2)**2"),
        ("π*`π`", "3.141592653589793*`π`"),
        ("ln(x) − 2×asin(y)", "log(x) - 2*arcsin(y)"),
        ("2*sex=='M' + (cyl == 4)", '2*(sex == "M") + (cyl == "4")'),
        ("`a``b` + `lambda` + `x`", "`a``b` + `lambda` + x"),
    ],
)
def test_spellings(typed, printed):
    assert to_text(parse(typed)) == printed


def test_a_column_beats_a_constant():
    assert parse("pi") == parse("pi", ["x"]) == Constant(math.pi)
    assert parse("pi", ["pi"]) == Variable("pi")


def test_a_level_counts_as_its_variable():
    tree = parse('(sex == "M")*x**2')
    assert tree.operands[0] == Level("sex", "M")
    assert (variables(tree), size(tree), complexity(tree)) == (["sex", "x"], 5, 11)


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("2*tmep", 2, 'Did you mean "temp"?'),
        ("1 + sine(temp)", 4, 'Did you mean "sin"?'),
        ("1 + flow rate", 4, "`flow rate`"),
        ("2*T [°C]", 2, "`T [°C]`"),
        ("2 temp", 2, "write *"),
        ("2*(temp + 1", 2, "never closed"),
        ("2*`temp", 2, "never closed"),
        ("temp +", 6, "ends"),
        ("log10(temp)", 0, "log(x)/log(10)"),
        ("2*temp²", 2, "write a power with ^"),
        ("1,5*temp", 1, "decimal mark"),
        ("temp = 1", 5, "right-hand side"),
        ("e^temp", 0, "exp(1)"),
        ("1e999", 0, "too large"),
        ("  ", 0, "empty"),
    ],
)
def test_an_error_points_at_its_place(text, position, words):
    with pytest.raises(FormulaError) as caught:
        parse(text, ["temp", "flow rate", "T [°C]"])
    assert caught.value.position == position
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "text", ["x" * (MAX_LENGTH + 1), "x+" * MAX_SIZE + "x", *(mark * 5000 + "x" for mark in ("(", "-", "+", "x^"))]
)
def test_limits(text):
    with pytest.raises(FormulaError, match="limit"):
        parse(text)


def test_formulas_at_the_limits_print():
    for text in ("sin(" * MAX_NESTING + "x" + ")" * MAX_NESTING, " + ".join("x" * (MAX_SIZE // 2))):
        assert to_text(parse(text)) == text


def test_the_display_form_is_rounded():
    assert to_text(parse("1.23456789e-7*x + 98765.4321"), digits=3) == "1.23e-7*x + 98800"


@pytest.mark.parametrize(
    ("typed", "start", "options"),
    [
        ("2*do", 2, ["dose"]),
        ("1 + se", 4, ['(sex == "F")', '(sex == "M")', "season(", "dose"]),
        ("sq", 0, ["sqrt("]),
        ("dose*`Flow r", 5, ["`flow rate`"]),
        ("`flow rate`*rat", 12, ["`flow rate`"]),
        ("1e", 2, []),
    ],
)
def test_completion(typed, start, options):
    assert complete(typed, [*mixed_table().inputs, Input("flow rate")]) == (start, options)


def test_min_and_max_take_two_arguments_and_leave_their_names_to_columns():
    assert to_text(parse("max(min,min(max , 2))", ["min", "max"])) == "max(min, min(max, 2))"
    for text, message in [("min(x)", "a comma"), ("min(x, 1, 2)", "only min, max and lag take"), ("sin(1,5)", "point")]:
        with pytest.raises(FormulaError, match=message):
            parse(text)

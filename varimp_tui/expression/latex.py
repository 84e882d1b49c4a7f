"""A formula as LaTeX mathematics."""

import re
from collections.abc import Mapping

from varimp_tui.core.text import visible
from varimp_tui.syntax.operators import OPERATORS, Binding
from varimp_tui.syntax.printing import Piece, bracketed, number_text, signed
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold

_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    }
)
_in_brackets = r"\left({}\right)".format


def to_latex(tree: Expression) -> str:
    return fold(tree, _leaf, _branch).text


def odds_to_latex(trees: Mapping[str, Expression]) -> str:
    """A line for each class's log-odds."""
    lines = [rf"\operatorname{{logit}} P({_words(label)}) &= {to_latex(tree)}" for label, tree in trees.items()]
    return "\n".join([r"\begin{aligned}", " \\\\\n".join(lines), r"\end{aligned}"])


def _words(text: str) -> str:
    return rf"\textrm{{{visible(text).translate(_ESCAPES)}}}"


def _name(name: str) -> str:
    if short := re.fullmatch("([A-Za-z])([0-9]*)", name):
        return f"{short[1]}_{{{short[2]}}}" if short[2] else name
    return _words(name)


def _leaf(leaf: Leaf) -> Piece:
    if isinstance(leaf, Constant):
        mantissa, _, exponent = number_text(leaf.value).partition("e")
        return Piece(rf"{mantissa} \times 10^{{{exponent}}}", Binding.PRODUCT) if exponent else signed(mantissa)
    if isinstance(leaf, Level):
        return Piece(rf"\left[{_name(leaf.name)} = {_words(leaf.level)}\right]")
    return Piece(_name(leaf.name))


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    operator = OPERATORS[node.operator]
    texts = [operand.text for operand in operands]
    if operator.name == "div":
        # The bar groups both sides, and the fraction needs brackets only as the base of a power.
        return Piece(operator.latex % tuple(texts), Binding.POWER)
    if operator.symbol:
        wrapped = bracketed(operator, operands, _in_brackets)
        texts = [wrapped[0], texts[1]] if operator.name == "pow" else wrapped
    return Piece(operator.latex % tuple(texts), operator.binding)

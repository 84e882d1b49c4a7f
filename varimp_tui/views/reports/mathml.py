"""A formula as MathML, which browsers typeset without scripts or fonts of ours."""

import math

from markupsafe import Markup

from varimp_tui.core.text import visible
from varimp_tui.syntax.operators import OPERATORS, Binding
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import Piece, leaf_text, number_text, to_text
from varimp_tui.syntax.tree import Apply, Constant, Leaf, Variable, fold
from varimp_tui.views.layout.formulas import terms_of

_DIGITS = 5
# In letters.
_LONGEST_TERM = 80
_NEGATIVE = '<mo form="prefix">−</mo>'


def to_mathml(target: str, formula: str, digits: int | None = None) -> list[Markup]:
    """One element for each term, since a browser breaks lines only between elements."""
    first, *others = terms_of(to_text(parse(formula), max(_DIGITS, digits or 0)))
    terms = [f"{_name(target)}<mo>=</mo>{_term(first).text}"]
    for term in others:
        sign = "−" if term[0] == "-" else "+"
        terms.append(f'<mo form="infix">{sign}</mo>{_held(_term(term[2:]), Binding.PRODUCT, signless=True)}')
    return [Markup(f'<math displaystyle="true">{term}</math>') for term in terms]


def fits_typeset(formula: str) -> bool:
    """A term cannot be broken, and one that is too long would run off the paper."""

    def width(node: Apply, operands: list[int]) -> int:
        return max(operands) if node.operator == "div" else sum(operands) + (2 if len(operands) == 2 else 5)

    terms = (parse(term.removeprefix("+ ")) for term in terms_of(formula))
    return all(fold(term, lambda leaf: len(leaf_text(leaf, _DIGITS)), width) <= _LONGEST_TERM for term in terms)


def _term(text: str) -> Piece:
    return fold(parse(text), _leaf, _branch)


def _name(name: str) -> str:
    return str(Markup("<mtext>{}</mtext>").format(visible(name)))


def _fenced(inside: str, opening: str = "(", closing: str = ")") -> str:
    return f"<mrow><mo>{opening}</mo>{inside}<mo>{closing}</mo></mrow>"


def _held(piece: Piece, least: Binding, signless: bool = False) -> str:
    """In brackets if it binds less tightly than `least`, or starts with a sign where none may stand."""
    loose = piece.binding < least or (signless and piece.text.startswith(_NEGATIVE))
    return _fenced(piece.text) if loose else piece.text


def _leaf(leaf: Leaf) -> Piece:
    if isinstance(leaf, Variable) and any(leaf.delay):
        sizes = "".join(f"<mo>,</mo><mn>{size:g}</mn>" for size in leaf.delay[: 1 + bool(leaf.delay.settling)])
        return Piece(f"<mrow><mi>lag</mi><mo>(</mo>{_name(leaf.name)}{sizes}<mo>)</mo></mrow>")
    if isinstance(leaf, Variable):
        return Piece(_name(leaf.name))
    if not isinstance(leaf, Constant):
        return Piece(_fenced(f"{_name(leaf.name)}<mo>=</mo>{_name(leaf.level)}", "[", "]"))
    if leaf.value == math.pi:
        return Piece("<mi>π</mi>")
    figure, _, power = number_text(abs(leaf.value)).partition("e")
    text = _NEGATIVE * (leaf.value < 0) + f"<mn>{figure}</mn>"
    if power:
        return Piece(f"{text}<mo>×</mo><msup><mn>10</mn><mn>{power.replace('-', '−')}</mn></msup>", Binding.PRODUCT)
    return Piece(text, Binding.SIGN if leaf.value < 0 else Binding.ATOM)


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    left, right, binding = operands[0], operands[-1], OPERATORS[node.operator].binding
    match node.operator:
        case "add":
            return Piece(f"{left.text}<mo>+</mo>{_held(right, Binding.SUM, True)}", binding)
        case "sub":
            return Piece(f"{left.text}<mo>−</mo>{_held(right, Binding.PRODUCT, True)}", binding)
        case "mul":
            return Piece(f"{_held(left, binding)}<mo>·</mo>{_held(right, binding, True)}", binding)
        case "div":
            return Piece(f"<mfrac><mrow>{left.text}</mrow><mrow>{right.text}</mrow></mfrac>", binding)
        case "pow":
            return Piece(f"<msup><mrow>{_held(left, Binding.ATOM)}</mrow><mrow>{right.text}</mrow></msup>", binding)
        case "neg":
            return Piece(_NEGATIVE + _held(right, Binding.PRODUCT, True), Binding.PRODUCT)
        case "sqrt" if "<mfrac>" in right.text:
            # Without a mathematical font the sign does not stretch, and would seem to cover the numerator alone.
            return Piece(f"<mi>√</mi>{_fenced(right.text)}", Binding.POWER)
        case "sqrt":
            return Piece(f"<msqrt>{right.text}</msqrt>")
        case "abs":
            return Piece(_fenced(right.text, "|", "|"))
    inside = "<mo>,</mo>".join(f"<mrow>{operand.text}</mrow>" for operand in operands) if operands[1:] else right.text
    return Piece(f"<mi>{node.operator}</mi>{_fenced(inside)}")

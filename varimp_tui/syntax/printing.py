"""From a tree to one line of text, with the fewest brackets that keep its shape."""

import json
import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple

from varimp_tui.core.delay import Delay
from varimp_tui.syntax.operators import CONSTANTS, OPERATORS, RESERVED, Binding, Operator
from varimp_tui.syntax.parser import BARE_NAME
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Variable, fold


class Piece(NamedTuple):
    """Written text, and the binding of its outermost operator."""

    text: str
    binding: Binding = Binding.ATOM


def to_text(tree: Expression, digits: int | None = None, names: Collection[str] | None = None) -> str:
    """Python's syntax, which `parse` reads back as the same tree. `digits` rounds the constants, for display.

    A column called pi would take that word, so it is written only for display, or given `names` that lack it.
    """
    writes_pi = digits is not None or (names is not None and "pi" not in names)

    def leaf(node: Leaf) -> Piece:
        return Piece("pi") if writes_pi and node == Constant(math.pi) else signed(leaf_text(node, digits))

    def branch(node: Apply, operands: list[Piece]) -> Piece:
        if node.operator == "neg" and isinstance(node.operands[0], Constant):
            # Without brackets it would be read back as one negative number.
            return Piece(f"-({operands[0].text})", Binding.SIGN)
        return written(OPERATORS[node.operator], operands)

    return fold(tree, leaf, branch).text


def leaf_text(leaf: Leaf, digits: int | None = None) -> str:
    if isinstance(leaf, Constant):
        return number_text(leaf.value, digits)
    if isinstance(leaf, Variable):
        return lag_text(name_text(leaf.name), leaf.delay)
    return f"({name_text(leaf.name)} == {json.dumps(leaf.level, ensure_ascii=False)})"


def lag_text(written_name: str, delay: Delay, call: str = "lag") -> str:
    sizes = ", ".join(map(number_text, delay if delay.settling else delay[:1]))
    return f"{call}({written_name}, {sizes})" if any(delay) else written_name


def number_text(value: float, digits: int | None = None) -> str:
    """`2`, `0.25`, `6.674e-11`, `3e8`: the shortest digits that read back as the value."""
    value = float(f"{value:.{digits}g}" if digits else value) + 0.0
    text = repr(value).removesuffix(".0")
    if text.endswith("00000") and "e" not in text:
        mantissa, exponent = f"{value:.15e}".split("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{exponent}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def name_text(name: str) -> str:
    """The name, in backticks unless both Python and the parser would take it for this variable."""
    plain = re.fullmatch(BARE_NAME, name) and name.isidentifier() and unicodedata.is_normalized("NFKC", name)
    reserved = keyword.iskeyword(name) or name in RESERVED or name in CONSTANTS
    return name if plain and not reserved else f"`{name.replace('`', '``')}`"


def signed(text: str) -> Piece:
    return Piece(text, Binding.SIGN if text.startswith("-") else Binding.ATOM)


def brackets_needed(operator: Operator, operands: list[Piece]) -> list[bool]:
    """For each operand of an operator that is written as a symbol."""
    *left, right = operands
    from_right = operator.binding == Binding.POWER
    needs = [piece.binding < operator.binding + from_right for piece in left]
    return [*needs, right.binding < operator.binding + (not from_right) or right.text.startswith("-")]


def bracketed(operator: Operator, operands: list[Piece], wrap: Callable[[str], str] = "({})".format) -> list[str]:
    needs = brackets_needed(operator, operands)
    return [wrap(piece.text) if needed else piece.text for piece, needed in zip(operands, needs, strict=True)]


def written(operator: Operator, operands: list[Piece], call: str = "", symbol: str = "") -> Piece:
    """One operation in infix notation. `call` or `symbol` replaces the operator's own spelling."""
    if call or not operator.symbol:
        return Piece(f"{call or operator.name}({', '.join(piece.text for piece in operands)})")
    texts = bracketed(operator, operands)
    symbol = symbol or operator.symbol
    if operator.arity == 1:
        return Piece(symbol + texts[0], operator.binding)
    return Piece((f" {symbol} " if operator.binding == Binding.SUM else symbol).join(texts), operator.binding)


def spelt_out(operator: Operator, operand: Piece, mod: str, floor: str) -> Piece:
    """A function that has a recipe, in a language whose remainder and floor have these names."""
    return Piece(f"({operator.recipe.format(a=operand.text, mod=mod, floor=floor)})")

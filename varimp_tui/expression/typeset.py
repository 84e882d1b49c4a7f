"""A formula as two-dimensional mathematics, laid out by SymPy's picture engine.

SymPy's own printer would reorder terms and restyle names. Here the formula keeps the shape it was written in, and
no algebra is done, so a limit on its size is a limit on the time.
"""

import textwrap
import threading
import unicodedata
from typing import Any, NamedTuple

from varimp_tui.core.text import visible
from varimp_tui.syntax.operators import OPERATORS, Binding
from varimp_tui.syntax.printing import Piece, brackets_needed, leaf_text, to_text
from varimp_tui.syntax.tree import Apply, Expression, Leaf, fold, size

MAX_TYPESET_SIZE = 300
_DIGITS = 6
# Follows each double-width character during layout, since SymPy counts such a character as one cell.
_FILLER = "\0"
# SymPy keeps the choice between Unicode and ASCII in a global.
_LOCK = threading.Lock()


class _Box(NamedTuple):
    picture: Any
    # Stands for the picture when brackets are decided: its binding, and its sign if it starts with one.
    outline: Piece


def typeset(tree: Expression, width: int, ascii: bool = False) -> str:
    """Lines of at most `width` cells, broken between terms. What cannot be fitted so comes as wrapped text."""
    if size(tree) <= MAX_TYPESET_SIZE:
        with _LOCK:
            rows = _Typesetter(ascii).rows(tree, width)
        if all(row.width() <= width for row in rows):
            gap = "\n\n" if any(row.height() > 1 for row in rows) else "\n"
            return gap.join("\n".join(line.rstrip() for line in row.picture) for row in rows).replace(_FILLER, "")
    return textwrap.fill(visible(to_text(tree, _DIGITS)), max(width, 1), break_on_hyphens=False)


class _Typesetter:
    def __init__(self, ascii: bool) -> None:
        # SymPy takes half a second to import, which only those who typeset should pay.
        from sympy.printing.pretty import pretty_symbology, stringpict

        pretty_symbology.pretty_use_unicode(not ascii)
        self._picture = stringpict.stringPict
        self._dot, self._bar, self._root = ("*", "|", "\\|") if ascii else ("⋅", "│", "╲│")

    def rows(self, tree: Expression, width: int) -> list[Any]:
        later = []
        while isinstance(tree, Apply) and OPERATORS[tree.operator].binding == Binding.SUM:
            operator, (tree, term) = OPERATORS[tree.operator], tree.operands
            box = self._box(term)
            needed = brackets_needed(operator, [Piece(""), box.outline])[1]
            later.append(self._beside(f" {operator.symbol} ", self._bracketed(box.picture, needed)))
        rows = [self._box(tree).picture]
        for term in reversed(later):
            if rows[-1].width() + term.width() <= width:
                rows[-1] = self._beside(rows[-1], term)
            else:
                rows.append(term)
        return rows

    def _box(self, tree: Expression) -> _Box:
        return fold(tree, self._leaf, self._branch)

    def _leaf(self, leaf: Leaf) -> _Box:
        text = visible(leaf_text(leaf, _DIGITS))
        padded = "".join(mark + _FILLER * (unicodedata.east_asian_width(mark) in "WF") for mark in text)
        return _Box(self._picture(padded), Piece("-", Binding.SIGN) if text.startswith("-") else Piece(""))

    def _branch(self, node: Apply, operands: list[_Box]) -> _Box:
        operator = OPERATORS[node.operator]
        first, last = operands[0].picture, operands[-1].picture
        if operator.name == "div":
            # A fraction within a fraction is told apart by its shorter bar.
            above, below = (self._beside(" ", side, " ") if side.height() > 2 else side for side in (first, last))
            fraction = self._picture(*self._picture.stack(above, self._picture.LINE, below))
            return _Box(fraction, Piece("", Binding.POWER))
        if not operator.symbol:
            inside = first if operator.arity == 1 else self._beside(first, ", ", last)
            return _Box(self._call(operator.name, inside), Piece(""))
        needs = brackets_needed(operator, [operand.outline for operand in operands])
        left, right = self._bracketed(first, needs[0]), self._bracketed(last, needs[-1])
        if operator.name == "pow":
            lifted = self._picture("\n".join(last.picture), left.baseline + last.height())
            return _Box(self._beside(left, lifted), Piece("", Binding.POWER))
        if operator.name == "neg":
            return _Box(self._beside("- " if right.height() > 1 else "-", right), Piece("-", Binding.SIGN))
        symbol = self._dot if operator.name == "mul" else f" {operator.symbol} "
        sign = "" if needs[0] else operands[0].outline.text
        return _Box(self._beside(left, symbol, right), Piece(sign, operator.binding))

    def _call(self, name: str, argument: Any) -> Any:
        if name == "abs":
            side = self._picture("\n".join(self._bar * argument.height()), argument.baseline)
            return self._beside(side, argument, side)
        if name == "sqrt":
            lines = ["  " + "_" * argument.width(), *(f" {self._bar}{line}" for line in argument.picture)]
            lines[-1] = self._root + argument.picture[-1]
            return self._picture("\n".join(lines), argument.baseline + 1)
        return self._beside(name, self._bracketed(argument, True))

    def _bracketed(self, picture: Any, needed: bool) -> Any:
        return self._picture(*picture.parens()) if needed else picture

    def _beside(self, *parts: Any) -> Any:
        return self._picture(*self._picture.next(*parts))

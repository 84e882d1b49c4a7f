"""Formulas that may also compare and combine, as in `age > 28 and sex == "M"`: those of `--column` and `--where`."""

from collections.abc import Iterable

from varimp_tui.core.delay import LONGEST
from varimp_tui.syntax.operators import Binding
from varimp_tui.syntax.parser import MAX_NESTING, Parser, Token, error_at
from varimp_tui.syntax.tree import Constant, Expression, Level, Variable, apply

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONNECTIVES = ("or", "and", "not")
# With the steps, and perhaps a time constant, as further operands.
LAG = "lag"
_SYMBOLS = {"&": "and", "|": "or", "=": "=="}


def parse_condition(text: str, names: Iterable[str]) -> Expression:
    """A comparison or connective is an `Apply` of its own spelling. A label in quotes is a `Level` with no name."""
    return _ConditionParser(text, names).formula()


class _ConditionParser(Parser):
    def _whole(self, nesting: int, joiners: tuple[str, ...] = ("or", "and")) -> Expression:
        if not joiners:
            return self._negation(nesting)
        tree = self._whole(nesting, joiners[1:])
        while self._accept(joiners[0]):
            self._count_node()
            tree = apply(joiners[0], tree, self._whole(nesting, joiners[1:]))
        return tree

    def _negation(self, nesting: int) -> Expression:
        if nesting <= MAX_NESTING and self._accept("not"):
            return apply("not", self._negation(nesting + 1))
        # Each level of brackets takes several calls here.
        tree = left = super()._whole(nesting + 1)
        while (symbol := self._next.text) in COMPARISONS:
            self._pending.pop()
            self._count_node()
            right = super()._whole(nesting + 1)
            # As in Python, 1 < x < 5 is two comparisons.
            tree = apply(symbol, left, right) if tree is left else apply("and", tree, apply(symbol, left, right))
            left = right
        if symbol in _SYMBOLS:
            raise error_at(self._next, f'write "{_SYMBOLS[symbol]}" for "{symbol}".')
        return tree

    def _operand(self, nesting: int) -> Expression:
        return Level("", self._label()) if self._next.kind == "label" else super()._operand(nesting)

    def _call(self, token: Token, nesting: int) -> Expression:
        if token.text != LAG:
            return super()._call(token, nesting)
        self._pending.pop()
        operands = [self._whole(nesting + 1)]
        while self._accept(",") and len(operands) < 3:
            operands.append(self._expression(Binding.SUM, nesting + 1))
        sizes = [each.value if isinstance(each, Constant) else -1 for each in operands[1:]]
        if not (self._accept(")") and sizes and min(sizes) >= 0 and sizes[0] % 1 == 0 and max(sizes) <= LONGEST):
            raise error_at(
                token, f"write lag(x, 6) for x six steps earlier, with a whole number from 0 to {LONGEST:,}."
            )
        return apply(LAG, *operands)

    def _variable(self, name: str) -> Expression:
        return Variable(name)

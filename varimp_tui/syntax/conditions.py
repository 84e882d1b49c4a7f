"""Formulas that may also compare and combine, as in `age > 28 and sex == "M"`: those of `--column` and `--where`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from varimp_tui.core.delay import Delay
from varimp_tui.core.errors import FormulaError, UsageError
from varimp_tui.core.messages import about, advice, for_shell
from varimp_tui.syntax.parser import LAG, MAX_NESTING, Parser, Token, UnknownNameError, error_at
from varimp_tui.syntax.tree import Constant, Expression, Level, Variable, apply

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONNECTIVES = ("or", "and", "not")
_SYMBOLS = {"&": "and", "|": "or", "=": "=="}


def parse_condition(text: str, names: Iterable[str]) -> Expression:
    """A comparison or connective is an `Apply` of its own spelling. A label in quotes is a `Level` with no name."""
    return _ConditionParser(text, names).formula()


class _ConditionParser(Parser):
    _IF_UNKNOWN = ""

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

    def _lagged(self, tree: Expression, delay: Delay, token: Token) -> Expression:
        """Of anything, with the steps and the time constant as further operands."""
        return apply(LAG, tree, *map(Constant, delay))

    def _variable(self, name: str) -> Expression:
        return Variable(name)


@contextmanager
def blaming(name: str, text: str, unknown: str = "there is no column") -> Iterator[None]:
    """A mistake in `text` is one in the setting of this name. `unknown` leads a name that means nothing."""
    try:
        yield
    except UnknownNameError as error:
        example = 'A label stands in quotes, as in sex == "M"' + for_shell(", within single quotes for the shell")
        may_be_label = name != "column" and "=" in text
        raise UsageError(about(name, error.led_by(unknown), text) + advice("{}.", example) * may_be_label) from None
    except FormulaError as error:
        raise UsageError(about(name, error.message, text)) from None

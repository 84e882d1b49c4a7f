"""From text to a tree, by precedence climbing. The text is never run."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from varimp_tui.core.delay import LONGEST, Delay
from varimp_tui.core.errors import FormulaError, did_you_mean
from varimp_tui.core.messages import advice, setting
from varimp_tui.core.text import listing, visible
from varimp_tui.syntax.operators import CONSTANTS, FUNCTIONS, OPERATORS, RESERVED, Binding
from varimp_tui.syntax.tree import Constant, Expression, Leaf, Level, Variable, apply, with_leaves

MAX_LENGTH = 20_000
MAX_SIZE = 1_000
MAX_NESTING = 100

LAG = "lag"
BARE_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{BARE_NAME})
    |(?P<quoted>`(?:[^`]|``)*+`)
    |(?P<label>"(?:[^"\\]|\\.)*+"|'[^']*')
    |(?P<symbol>\*\*|[=!<>]=|[-+*/^()−×·÷<>])
    |(?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
_SAME_AS = {"^": "**", "−": "-", "×": "*", "·": "*", "÷": "/"}
# A guess by spelling would turn log10 into log.
_INSTEAD = {
    "log10": "log(x)/log(10)",
    "log2": "log(x)/log(2)",
    "log1p": "log(1 + x)",
    "pow": "x^y",
    "sinh": "(exp(x) - exp(-x))/2",
    "cosh": "(exp(x) + exp(-x))/2",
}
_STRAY_HINTS = {
    "=": " Write only the right-hand side of the formula.",
    ",": " The decimal mark is a point, and only min, max and lag take several arguments.",
}
_INFIX = {operator.symbol: operator for operator in OPERATORS.values() if operator.arity == 2 and operator.symbol}


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, names: Iterable[str] | None = None) -> Expression:
    """The formula exactly as written. Given `names`, it may use no other variables."""
    return Parser(text, names).formula()


def parse_form(text: str, columns: Iterable[str]) -> Expression:
    """As `parse`, but a name that is no column is allowed: it is a constant to fit."""
    return Parser(text, columns, has_constants=True).formula()


@cache
def rule(text: str) -> Expression:
    """A formula of the operator table."""
    return parse(text)


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        yield Token(str(match.lastgroup), _SAME_AS.get(match[0], match[0]), match.start())
    yield Token("end", "", len(text))


class Parser:
    _IF_UNKNOWN = " To fit a constant by name, use varimp fit."

    def __init__(self, text: str, names: Iterable[str] | None, has_constants: bool = False) -> None:
        if len(text) > MAX_LENGTH:
            limit = f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}."
            raise FormulaError(limit, MAX_LENGTH)
        if not text.strip():
            raise FormulaError("The formula is empty. Write one such as 2*x + sin(y).", 0)
        self._text, self._has_constants = text, has_constants
        self._names = None if names is None else dict.fromkeys(names)
        self._pending = list(_tokens(text))[::-1]
        self._nodes = 0

    def formula(self) -> Expression:
        tree = self._whole(0)
        if self._next.kind != "end":
            raise self._unexpected(self._next, "an operator")
        return tree

    @property
    def _next(self) -> Token:
        return self._pending[-1]

    def _accept(self, symbol: str) -> bool:
        found = self._next.text == symbol
        if found:
            self._pending.pop()
        return found

    def _count_node(self) -> None:
        self._nodes += 1
        if self._nodes > MAX_SIZE:
            raise error_at(self._next, f"the formula passes the limit of {MAX_SIZE:,} nodes.")

    def _whole(self, nesting: int) -> Expression:
        """What may stand between brackets."""
        return self._expression(Binding.SUM, nesting)

    def _expression(self, loosest: int, nesting: int) -> Expression:
        if nesting > MAX_NESTING:
            raise error_at(self._next, f"the formula is nested deeper than the limit of {MAX_NESTING} levels.")
        tree = self._operand(nesting)
        while (operator := _INFIX.get(self._next.text)) and operator.binding >= loosest:
            self._pending.pop()
            self._count_node()
            # Powers group from the right, all others from the left.
            tighter = Binding.POWER if operator.binding == Binding.POWER else operator.binding + 1
            tree = apply(operator.name, tree, self._expression(tighter, nesting + 1))
        return tree

    def _operand(self, nesting: int) -> Expression:
        token = self._pending.pop()
        if token.text == "(":
            return self._bracketed(token, nesting)
        if token.text == "+":
            return self._expression(Binding.SIGN, nesting + 1)
        if token.kind not in ("number", "name", "quoted") and token.text != "-":
            raise self._unexpected(token, "a number, a name or a bracket")
        self._count_node()
        if token.text == "-":
            if self._next.kind == "number" and self._pending[-2].text != "**":
                return Constant(-_number(self._pending.pop()))
            return apply("neg", self._expression(Binding.SIGN, nesting + 1))
        if token.kind == "number":
            return Constant(_number(token))
        if token.kind == "name" and self._next.text == "(":
            return self._call(token, nesting)
        return self._named(token)

    def _call(self, token: Token, nesting: int) -> Expression:
        if token.text == LAG:
            self._pending.pop()
            return self._lagged(self._whole(nesting + 1), self._delay(token), token)
        name, opening = self._function(token), self._pending.pop()
        if OPERATORS[name].arity == 1:
            return apply(name, self._bracketed(opening, nesting))
        first = self._whole(nesting + 1)
        if not self._accept(","):
            raise self._unexpected(self._next, f"a comma, as in {name}(x, 100),")
        return apply(name, first, self._bracketed(opening, nesting))

    def _delay(self, token: Token) -> Delay:
        """What follows the first argument of `lag`, up to its bracket."""
        sizes: list[float] = []
        while len(sizes) < 2 and self._accept(",") and self._next.kind == "number":
            sizes.append(_number(self._pending.pop()))
        if not (self._accept(")") and sizes and sizes[0] % 1 == 0 and max(sizes) <= LONGEST):
            raise error_at(token, f"write lag(x, 6) for x six steps earlier: a whole number, 0 to {LONGEST:,}.")
        return Delay(int(sizes[0]), *sizes[1:])

    def _lagged(self, tree: Expression, delay: Delay, token: Token) -> Expression:
        def earlier(leaf: Leaf) -> Expression:
            if isinstance(leaf, Constant):
                return leaf
            if isinstance(leaf, Level) or any(leaf.delay) or (delay.settling and leaf is not tree):
                way_out = advice("Make it a column first, with {}.", setting("column"))
                raise error_at(token, "this lag can only be of a column of numbers.", way_out)
            return Variable(leaf.name, delay)

        return with_leaves(tree, earlier)

    def _bracketed(self, opening: Token, nesting: int) -> Expression:
        tree = self._whole(nesting + 1)
        if self._next.kind == "end":
            raise error_at(opening, "this bracket is never closed.")
        if not self._accept(")"):
            raise self._unexpected(self._next, "an operator or a closing bracket")
        return tree

    def _function(self, token: Token) -> str:
        if token.text in FUNCTIONS:
            return FUNCTIONS[token.text].name
        self._check_backticks(token)
        if token.text in (self._names or ()):
            raise error_at(
                token, f'"{token.text}" is a column, not a function. To multiply, write * before the bracket.'
            )
        if token.text in _INSTEAD:
            raise error_at(token, f'there is no function "{token.text}". Write {_INSTEAD[token.text]}.')
        known = listing(list(dict.fromkeys(operator.name for operator in FUNCTIONS.values())), len(FUNCTIONS))
        hint = did_you_mean(token.text, FUNCTIONS) or f" The functions are {known}."
        raise error_at(token, f'there is no function "{token.text}".{hint}')

    def _named(self, token: Token) -> Expression:
        bare = token.kind == "name"
        name = token.text if bare else token.text[1:-1].replace("``", "`")
        if name not in (self._names or ()):
            if bare and name in CONSTANTS:
                return Constant(CONSTANTS[name])
            if bare and name in RESERVED:
                self._check_backticks(token)
                raise error_at(token, f"{name} is a function. Write {name}(x), or `{name}` for a variable.")
            if bare and name[-1] in "²³":
                self._check_backticks(token)
                raise error_at(token, f"write a power with ^, as in x^2, or `{name}` for a variable.")
            self._check_backticks(token)
            if self._names is not None and not self._has_constants:
                hint = " For Euler's number write exp(1)." if name == "e" else did_you_mean(name, self._names)
                raise UnknownNameError(token, name, hint + self._IF_UNKNOWN)
        return self._variable(name)

    def _variable(self, name: str) -> Expression:
        return Level(name, self._label()) if self._accept("==") else Variable(name)

    def _label(self) -> str:
        token = self._pending.pop()
        if token.kind == "number":
            return token.text
        if token.kind != "label":
            raise self._unexpected(token, 'a label in quotes, as in (sex == "M"),')
        try:
            return token.text[1:-1] if token.text[0] == "'" else json.loads(token.text, strict=False)
        except ValueError:
            raise error_at(token, "a backslash in a label must be doubled.") from None

    def _check_backticks(self, token: Token) -> None:
        """Explain the mistake if the token is part of a column's name that was written bare."""
        for name in sorted(self._names or (), key=len, reverse=True):
            start = self._text.find(name, max(0, token.position - len(name) + 1), token.position + len(name))
            if start >= 0 and not re.fullmatch(BARE_NAME, name) and len(name) > len(token.text):
                raise error_at(
                    token._replace(position=start), f"write this name in backticks: `{name.replace('`', '``')}`."
                )

    def _unexpected(self, token: Token, wanted: str) -> FormulaError:
        self._check_backticks(token)
        if token.kind == "end":
            return error_at(token, f"the formula ends where {wanted} should follow.")
        if token.kind == "stray" and token.text in "`\"'":
            return error_at(token, f"this {token.text} is never closed.")
        hint = _STRAY_HINTS.get(token.text, "")
        if wanted.startswith("an operator") and (token.kind in ("number", "name", "quoted") or token.text == "("):
            hint = " To multiply, write *."
        return error_at(token, f'found "{token.text}" where {wanted} should be.{hint}')


def _number(token: Token) -> float:
    if not math.isfinite(value := float(token.text)):
        raise error_at(token, "this number is too large. The limit is about 1e308.")
    return value


def error_at(token: Token, reason: str, way_out: str = "") -> FormulaError:
    return FormulaError(_at(token, reason) + way_out, token.position)


class UnknownNameError(FormulaError):
    def __init__(self, token: Token, name: str, hint: str) -> None:
        self._token, self._rest = token, f'"{name}".{hint}'
        super().__init__(self.led_by("there is no input"), token.position)

    def led_by(self, words: str) -> str:
        """Its message, for a formula whose names are something else than inputs."""
        return _at(self._token, f"{words} {self._rest}")


def _at(token: Token, reason: str) -> str:
    return f"Formula, character {token.position + 1}: {visible(reason)}"

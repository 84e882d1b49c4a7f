"""Random starts under which every part of a formula does something on the rows.

The tree is walked from the top, and each node is asked for a level at some row and a spread around it. The argument of
an exponential is to vary by about 1, the terms of a sum are to be of like size, and a constant added to an input is an
origin among the rows, beyond their edge, or of their size. So the starts follow the table's units and origins.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import values_of
from varimp_tui.expression.fitting.form import chain_of
from varimp_tui.expression.fitting.squares import Squares
from varimp_tui.syntax.tree import Apply, Constant, Expression, Variable, postfix

# Most constants that people write are positive, and most wishes are best followed. The rest keep the search open.
_MOSTLY = 0.75
_MOST_ROWS = 200


class _Wish(NamedTuple):
    """Each array is a column, with a number for each draw. None leaves a thing open."""

    # The row at which the level holds, and the rank of the distance from there that counts as the spread.
    row: Array
    rank: Array
    level: Any = None
    spread: Any = None


def guesses(squares: Squares, pinned: Array, interest: Array, random: np.random.Generator) -> Array:
    """`pinned` has a line for each draw, and its NaNs are filled. Half the draws favour rows by their `interest`."""
    return _Drawing(squares, pinned, interest, random).values()


def free_guesses(squares: Squares, draws: int) -> Array:
    sample = squares.thinned(_MOST_ROWS)
    pinned = np.full((draws, len(squares.form.constants)), np.nan)
    return guesses(sample, pinned, np.ones(sample.rows), np.random.default_rng(0))


class _Drawing:
    def __init__(self, squares: Squares, pinned: Array, interest: Array, random: np.random.Generator) -> None:
        self._squares, self._random, self._shape = squares, random, (len(pinned), 1)
        self._pinned = dict(zip(squares.form.constants, pinned.T[:, :, None], strict=True))
        self._known = dict(squares.columns)
        self._known.update((constant, pin) for constant, pin in self._pinned.items() if not np.isnan(pin).any())
        shares = np.nan_to_num(interest / interest.sum()) + 1 / squares.rows
        self._chances = shares / shares.sum()

    def values(self) -> Array:
        y, wish = np.broadcast_to(self._squares.y, (self._shape[0], self._squares.rows)), self._fresh()
        self._aim(self._squares.form.tree, wish._replace(level=_at(y, wish), spread=_spread(y, wish)))
        return np.hstack([self._known[constant] for constant in self._pinned])

    def _aim(self, node: Expression, wish: _Wish) -> Array:
        """Draw the open constants of this subtree, and return its values."""
        if isinstance(node, Variable) and node not in self._known:
            usual, pin = self._sign() * self._between(0.1, 10), self._pinned[node]
            drawn = usual if wish.level is None else np.where(np.isfinite(wish.level), wish.level, usual)
            self._known[node] = np.where(np.isnan(pin), drawn, pin)
        elif isinstance(node, Apply) and self._is_open(node):
            if node.operator in ("add", "sub", "neg"):
                self._sum(chain_of(node, "add", "sub", "neg"), wish)
            elif node.operator in ("mul", "div"):
                self._product(chain_of(node, "mul", "div"), wish)
            elif node.operator == "pow":
                self._power(node.operands[0], node.operands[1], wish)
            else:
                self._call(node, wish)
        return values_of(node, self._known, (self._shape[0], self._squares.rows if self._varies(node) else 1))

    def _sum(self, terms: list[tuple[Expression, int]], wish: _Wish) -> None:
        total: Any = None
        for place, (term, sign) in enumerate(terms := self._in_turn(terms), 1):
            own = wish if len(terms) == 1 else self._fresh()._replace(spread=wish.spread)
            if place == len(terms) and wish.level is not None and (total is None or not self._varies(term)):
                own = wish._replace(level=sign * (wish.level - (0 if total is None else _at(total, wish))))
            elif total is not None and total.shape[1] > 1 and not self._varies(term):
                own = own._replace(level=sign * self._offset(total, own))
            elif wish.spread is not None:
                own = own._replace(level=wish.spread * self._sign() * self._between(0.3, 3))
            elif (like := wish.level if total is None else _at(total, own)) is not None:
                own = own._replace(level=np.abs(like) * self._sign() * self._between(0.05, 20))
            values = sign * self._aim(term, own)
            total = values if total is None else total + values

    def _offset(self, values: Array, wish: _Wish) -> Array:
        low, high = np.fmin.reduce(values, axis=1, keepdims=True), np.fmax.reduce(values, axis=1, keepdims=True)
        among = _at(values, wish) + 0.2 * _spread(values, wish) * self._random.normal(size=self._shape)
        margin = (high - low) * self._between(0.003, 10)
        beyond = np.where(self._sign() > 0, low - margin, high + margin)
        alike = _at(values, wish) * self._between(0.03, 30)
        return np.choose(self._random.choice(3, self._shape, p=[0.5, 0.25, 0.25]), [-among, -beyond, alike])

    def _product(self, factors: list[tuple[Expression, int]], wish: _Wish) -> None:
        if wish.level is not None and self._random.random() < 0.5:
            # A factor that recurs, as K does in K/(1 + (K - N)/N*exp(-r*x)), may be what sets the level.
            for factor, exponent in factors:
                if not self._varies(factor) and not self._is_alone(factor):
                    self._aim(factor, _Wish(wish.row, wish.rank, (wish.level * self._between(0.5, 5)) ** exponent))
                    break
        *others, (last, power) = self._in_turn(factors)
        rest: Any = np.ones(self._shape)
        for factor, exponent in others:
            rest = rest * self._aim(factor, _Wish(wish.row, wish.rank)) ** exponent
        here = _at(rest, wish)
        level = (self._sign() * self._between(0.1, 10) if wish.level is None else wish.level) / here
        if self._varies(last):
            spread = None if wish.spread is None or power < 0 else wish.spread / np.abs(here)
            is_scaled = wish.level is not None or wish.spread is not None
            self._aim(last, wish._replace(level=level**power, spread=spread) if is_scaled else wish)
            return
        if wish.spread is not None and rest.shape[1] > 1:
            by_spread = np.where(level < 0, -1, 1) * self._sign() * wish.spread / _spread(rest, wish)
            level = np.where((self._sign() > 0) | ~np.isfinite(level), by_spread, level)
        self._aim(last, wish._replace(level=level**power, spread=None))

    def _power(self, base: Expression, exponent: Expression, wish: _Wish) -> None:
        plain = _Wish(wish.row, wish.rank)
        if not self._varies(exponent):
            power = self._aim(exponent, plain._replace(level=self._sign() * self._between(0.3, 5)))
            level = None if wish.level is None else np.abs(wish.level) ** (1 / power)
            spread = None if wish.spread is None else wish.spread ** (1 / np.abs(power))
            self._aim(base, wish._replace(level=level, spread=spread))
        elif self._is_open(base) and not self._varies(base):
            rate = self._sign(0.5) * self._about_one() / _spread(self._aim(exponent, plain), wish)
            self._aim(base, plain._replace(level=np.exp(rate)))
        else:
            unit, inner = np.log(np.abs(_at(self._aim(base, plain), wish))), self._exponent(wish)
            self._aim(exponent, inner._replace(level=inner.level / unit, spread=inner.spread / np.abs(unit)))

    def _call(self, node: Apply, wish: _Wish) -> None:
        inner = node.operands[0]
        if node.operator in ("min", "max"):
            (first, _), (second, _) = self._in_turn([(operand, 1) for operand in node.operands])
            # The corner is put on a row.
            corner = self._fresh()._replace(spread=wish.spread)
            self._aim(second, corner._replace(level=_at(self._aim(first, wish), corner)))
        elif node.operator == "exp":
            self._aim(inner, self._exponent(wish))
        elif node.operator == "sqrt":
            self._power(inner, Constant(0.5), wish)
        elif node.operator == "abs":
            self._aim(inner, wish)
        elif node.operator == "log":
            self._aim(inner, _Wish(wish.row, wish.rank))
        else:
            reach = np.pi if node.operator in ("sin", "cos") else 1.0
            level = self._random.uniform(-reach, reach, self._shape)
            self._aim(inner, wish._replace(level=level, spread=self._about_one()))

    def _exponent(self, wish: _Wish) -> _Wish:
        level = self._random.normal(size=self._shape) if wish.level is None else np.log(np.abs(wish.level))
        return wish._replace(level=level, spread=self._about_one())

    def _in_turn(self, parts: list[tuple[Expression, int]]) -> list[tuple[Expression, int]]:
        """First what is known, then what varies by row, and last the constants that are left to meet the wish."""
        return sorted(
            parts, key=lambda part: (self._is_open(part[0]), not self._varies(part[0]), self._is_alone(part[0]))
        )

    def _is_alone(self, node: Expression) -> bool:
        """Unless all its constants also occur elsewhere. A number counts as alone."""
        form = self._squares.form
        own, everywhere = form.constants_in(node), form.constants_in(form.tree)
        return not own or any(everywhere.count(constant) == own.count(constant) for constant in own)

    def _is_open(self, node: Expression) -> bool:
        return any(constant not in self._known for constant in self._squares.form.constants_in(node))

    def _varies(self, node: Expression) -> bool:
        leaves = (leaf for leaf in postfix(node) if not isinstance(leaf, Apply | Constant))
        return any(np.ndim(self._squares.columns.get(leaf, 0.0)) for leaf in leaves)

    def _fresh(self) -> _Wish:
        rows = self._squares.rows
        rank = np.minimum(self._between(2, 2 * rows).astype(int), rows - 1)
        return _Wish(self._random.choice(rows, self._shape, p=self._chances), rank)

    def _about_one(self) -> Array:
        """Under pi, since a wave that turns further between neighbouring rows is an alias."""
        return self._between(0.2, 3)

    def _between(self, low: float, high: float) -> Array:
        return np.exp(self._random.uniform(np.log(low), np.log(high), self._shape))

    def _sign(self, positive: float = _MOSTLY) -> Array:
        return np.where(self._random.random(self._shape) < positive, 1.0, -1.0)


def _at(values: Array, wish: _Wish) -> Array:
    return values if values.shape[1] == 1 else np.take_along_axis(values, wish.row, axis=1)


def _spread(values: Array, wish: _Wish) -> Array:
    """Rows that repeat the wish's own, or have no value, are passed over."""
    distances = np.abs(values - _at(values, wish))
    distances = np.sort(np.where(distances > 0, distances, np.nan), axis=1)
    last = np.count_nonzero(distances > 0, axis=1, keepdims=True) - 1
    return np.take_along_axis(distances, np.minimum(wish.rank - 1, last), axis=1)

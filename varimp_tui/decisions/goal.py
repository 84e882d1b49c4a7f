"""What is wanted: a formula to make large or small, under conditions. Both may speak of the target and the inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import FormulaError, did_you_mean
from varimp_tui.core.text import listing, visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import nearly, quoted, quoted_list
from varimp_tui.syntax.conditions import COMPARISONS, CONNECTIVES, blaming, parse_condition
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.printing import name_text, number_text
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, Variable, apply, fold, subtrees, variables

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}
_COMPARE = dict(
    zip(COMPARISONS, (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal), strict=True)
)
# Two formulas are equal within this share of how their difference varies.
_EQUAL = 0.005

_UNKNOWN = "the run has no column"


class Goal:
    """Its methods take rows of all inputs, and the target's predictions for them, with a last axis for classes.

    Predictions may have a first axis of draws, which the answer then has too. A goal that has only conditions has no
    `text`.
    """

    def __init__(self, data: Dataset, maximize: str | None, minimize: str | None, conditions: Sequence[str]) -> None:
        verb, text = (
            ("maximize", name_text(data.target) if maximize is None else maximize)
            if minimize is None
            else ("minimize", minimize)
        )
        self._data, self.sign = data, 1 if verb == "maximize" else -1
        self.text = "" if maximize is None and minimize is None else f"{verb} {text.strip()}"
        self.conditions = [each.strip() for each in conditions]
        self._classes = {f"p_{label}": at for at, label in enumerate(data.classes) if f"p_{label}" not in data.names}
        self._scales: dict[Expression, float] = {}
        with blaming(verb, text, _UNKNOWN):
            self._formula = self._parsed(name_text(text) if text in (*data.names, data.target) else text)
            if isinstance(self._formula, Apply) and self._formula.operator in (*COMPARISONS, *CONNECTIVES):
                raise FormulaError("That is a condition. Give a quantity, and the condition beside it.")
            if not variables(self._formula):
                raise FormulaError("It must depend on the target or on an input.")
        self._required = []
        for each in conditions:
            with blaming("subject_to", each, _UNKNOWN):
                self._required.append(self._plain(self._parsed(each)))
        used = [name for tree in (self._formula, *self._required) for name in variables(tree)]
        self.inputs = [data.names.index(name) for name in dict.fromkeys(used) if name in data.names]
        # The class that it speaks of first.
        self.label = next((self._classes[name] for name in used if name in self._classes), data.positive)

    def value(self, x: Array, predicted: Array) -> Array:
        """Of the formula; NaN where that is undefined."""
        values = self._values(self._formula, x, predicted) + np.zeros(len(x))
        return np.where(np.isfinite(values), values, np.nan)

    def merit(self, x: Array, predicted: Array) -> Array:
        """The larger, the better."""
        return np.nan_to_num(self.sign * self.value(x, predicted), nan=-np.inf)

    def shortfalls(self, x: Array, predicted: Array) -> list[Array]:
        """For each condition: 0 where it is met, and else by how many standard deviations of the rows it is missed."""
        return [self._shortfall(tree, x, predicted) + np.zeros(len(x)) for tree in self._required]

    def bounds(self) -> Iterator[tuple[int, float, float]]:
        """The conditions that only limit one input: its position, and its least and greatest value."""
        pending = list(self._required)
        while pending:
            match pending.pop():
                case Apply("and", operands):
                    pending += operands
                case Apply(symbol, (Constant() as constant, Variable() as variable)):
                    pending.append(apply(symbol.translate(str.maketrans("<>", "><")), variable, constant))
                case Apply(symbol, (Variable(name), Constant(value))) if name in self._data.names and symbol != "!=":
                    low, high = (-np.inf if "<" in symbol else value), (np.inf if ">" in symbol else value)
                    yield self._data.names.index(name), low, high

    @property
    def in_full(self) -> str:
        return self.text + f", with {listing(self.conditions)}" * bool(self.conditions)

    def _parsed(self, text: str) -> Expression:
        """With every label as its code, and every class as its probability."""
        data = self._data
        tree = fold(parse_condition(text, [*data.names, data.target, *self._classes]), lambda leaf: leaf, self._coded)
        for node in (node for node in subtrees(apply("", tree)) if isinstance(node, Apply)):
            if node.operator not in ("", *OPERATORS, *COMPARISONS, *CONNECTIVES):
                raise FormulaError(f"Settings are steady, so {node.operator} has no meaning here.")
            for operand in node.operands:
                if isinstance(operand, Level):
                    raise FormulaError(f"The label {quoted(operand.level)} can only be compared with a column.")
                if (levels := self._levels(operand)) and node.operator not in ("==", "!="):
                    example = f"{name_text(variables(operand)[0])} == {quoted(levels[0])}"
                    raise FormulaError(f"{quoted(variables(operand)[0])} holds labels. Compare it, as in {example}.")
        return tree

    def _levels(self, node: Expression) -> tuple[str, ...]:
        """Of a category."""
        data = self._data
        column = (
            data.inputs[data.names.index(node.name)] if isinstance(node, Variable) and node.name in data.names else None
        )
        return column.levels if column and column.kind == "category" else ()

    def _coded(self, node: Apply, operands: list[Expression]) -> Expression:
        data, symbol = self._data, node.operator
        if symbol in COMPARISONS and isinstance(operands[0], Constant | Level):
            symbol, operands = symbol.translate(str.maketrans("<>", "><")), operands[::-1]
        if symbol not in COMPARISONS or not isinstance(column := operands[0], Variable):
            return apply(symbol, *operands)
        is_class = column.name == data.target and bool(data.classes) and symbol in ("==", "!=")
        if isinstance(other := operands[1], Constant) and (is_class or self._levels(column)):
            other = Level("", number_text(other.value))
        if not isinstance(other, Level):
            return apply(symbol, *operands)
        own = data.inputs[data.names.index(column.name)] if column.name in data.names else None
        levels = data.classes if is_class else own.levels if own else ()
        if not levels:
            return apply(symbol, column, Constant(_days(other.level, column.name)))
        if len(found := nearly(other.level, levels)) != 1:
            hint = visible(did_you_mean(other.level, levels)) or f" It holds {quoted_list(levels, 6)}."
            raise FormulaError(f"No row has {quoted(other.level)} in {quoted(column.name)}.{hint}")
        if is_class:
            return Variable(f"p_{found[0]}") if symbol == "==" else apply("sub", Constant(1), Variable(f"p_{found[0]}"))
        return apply(symbol, column, Constant(levels.index(found[0])))

    def _plain(self, tree: Expression, is_denied: bool = False) -> Expression:
        """A condition, as comparisons that only `and` and `or` join."""
        if isinstance(tree, Apply) and tree.operator == "not":
            return self._plain(tree.operands[0], not is_denied)
        if isinstance(tree, Apply) and tree.operator in _OPPOSITES:
            operands = (
                self._plain(each, is_denied) if tree.operator in CONNECTIVES else each for each in tree.operands
            )
            return apply(_OPPOSITES[tree.operator] if is_denied else tree.operator, *operands)
        if (names := variables(tree)) and set(names) <= set(self._classes):
            return self._plain(apply(">", tree, Constant(0.5)), is_denied)
        raise FormulaError(f"It must be true or false. Compare, as in {name_text(self._data.target)} >= 0.5.")

    def _values(self, tree: Expression, x: Array, predicted: Array) -> Array:
        def leaf(node: Leaf) -> Array:
            if isinstance(node, Constant):
                return np.array(node.value, float)
            if node.name in self._data.names:
                return x[:, self._data.names.index(node.name)]
            return (
                predicted[..., self._classes.get(node.name, self._data.positive)] if self._data.classes else predicted
            )

        def branch(node: Apply, operands: list[Array]) -> Array:
            if node.operator in OPERATORS:
                return OPERATORS[node.operator].function(*operands)
            logic = {"and": np.logical_and, "or": np.logical_or, "not": np.logical_not}
            return np.asarray(1.0 * (_COMPARE | logic)[node.operator](*operands))

        with np.errstate(all="ignore"):
            return fold(tree, leaf, branch)

    def _shortfall(self, tree: Expression, x: Array, predicted: Array) -> Array:
        assert isinstance(tree, Apply)
        if tree.operator in CONNECTIVES:
            one, other = (self._shortfall(each, x, predicted) for each in tree.operands)
            return one + other if tree.operator == "and" else np.minimum(one, other)
        data, difference = self._data, apply("sub", *tree.operands)
        if tree not in self._scales:
            observed = 1.0 * (data.y[:, None] == np.arange(len(data.classes))) if data.classes else data.y
            usual = np.ravel(self._values(difference, data.x, observed))
            self._scales[tree] = float(np.std(usual[np.isfinite(usual)])) if np.isfinite(usual).any() else 0.0
        gaps = np.nan_to_num(self._values(difference, x, predicted) / (self._scales[tree] or 1.0), nan=np.inf)
        sizes = np.minimum(np.abs(gaps), 1e9)
        if tree.operator == "==" and not self._levels(tree.operands[0]):
            return np.maximum(sizes - _EQUAL, 0)
        return np.where(_COMPARE[tree.operator](gaps, 0) & np.isfinite(gaps), 0, sizes + 1e-9)


def _days(text: str, name: str) -> float:
    try:
        return float(np.datetime64(text, "s").astype(float) / 86_400)
    except ValueError:
        raise FormulaError(
            f"{quoted(name)} holds no labels. Compare it with a number, or a date like 2026-03-31."
        ) from None

"""How much one formula depends on each input: Derive, Mean, Eliminate and Shuffle (§4.3.2)."""

from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import FormulaError
from varimp_tui.core.losses import root_mean_square
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.scoring import importance_of
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.calculus import eliminate
from varimp_tui.expression.error_functions import ErrorFunction, error_function
from varimp_tui.expression.evaluation import Columns, columns_of, gradient, values_of
from varimp_tui.syntax.tree import Constant, Expression, apply, variables

_MOST_SHUFFLES = 10
# A table with this many rows averages out the luck of one shuffle by itself.
_ENOUGH_ROWS = 100_000


def formula_importance(tree: Expression, data: Dataset, seed: int, error: str = "sse") -> dict[str, Importance]:
    """Each `formula.*` measure, over the rows on which the formula is defined. Unused inputs score 0."""
    used = set(variables(tree))
    if not 1e-100 < (unit := float(np.abs(data.y).max()) or 1.0) < 1e100:
        # The squares of such errors are no numbers, so they are taken in units of the largest value.
        tree, data = apply("div", tree, Constant(unit)), replace(data, y=data.y / unit)
    with np.errstate(all="ignore"):
        subject = _Subject(tree, data, seed, error_function(error))

        def measured(score: Callable[[str], float | list[float]], repeats: int = 1) -> Importance:
            scores = np.zeros((repeats, len(data.inputs)))
            for column, name in enumerate(data.names):
                if name in used:
                    scores[:, column] = score(name)
            # An error that overflows is still the largest.
            return importance_of(data.names, np.clip(scores, -1e300, 1e300))

        return {
            "formula.derive": measured(subject.derive),
            "formula.derive-scaled": measured(lambda name: subject.derive(name, scaled=True)),
            "formula.mean": measured(subject.mean),
            "formula.eliminate": measured(subject.eliminate),
            "formula.shuffle": measured(subject.shuffle, len(subject.shuffles)),
        }


class _Subject:
    """A formula on its rows, with one method for each measure."""

    def __init__(self, tree: Expression, data: Dataset, seed: int, error: ErrorFunction) -> None:
        columns = columns_of(tree, data.x, data.inputs)
        predicted = values_of(tree, columns, data.rows)
        defined = np.isfinite(predicted)
        if not defined.any():
            raise FormulaError("The formula is undefined on every row, so there is nothing to measure.")
        self._tree, self._error, self._response = tree, error, data.response.take(defined)
        self._columns = {leaf: column[defined] for leaf, column in columns.items()}
        self._rows, self._weights = len(self._response.y), self._response.weights
        self._baseline = self._error_of(predicted[defined])
        self._gradient = gradient(tree, self._columns, self._rows)
        random = np.random.default_rng(seed)
        repeats = min(_MOST_SHUFFLES, -(-_ENOUGH_ROWS // self._rows))
        self.shuffles = [random.permutation(self._rows) for _ in range(repeats)]

    def derive(self, name: str, scaled: bool = False) -> float:
        """Eq. 2.2. A category adds up its levels, each taken as a number that runs from 0 to 1."""
        total = 0.0
        for leaf, slopes in self._gradient.items():
            if leaf.name == name and np.isfinite(slopes).any():
                known, column = np.isfinite(slopes), self._columns[leaf]
                size = np.average(
                    np.abs(slopes[known]), weights=None if self._weights is None else self._weights[known]
                )
                total += (
                    size * self._rows * (root_mean_square(column - self._mean(column), self._weights) if scaled else 1)
                )
        return float(total)

    def mean(self, name: str) -> float:
        return self._rise(self._tree, self._altered(name, self._mean))

    def eliminate(self, name: str) -> float:
        return self._rise(eliminate(self._tree, name), self._columns)

    def shuffle(self, name: str) -> list[float]:
        return [self._rise(self._tree, self._altered(name, itemgetter(order))) for order in self.shuffles]

    def _altered(self, name: str, change: Callable[[Array], object]) -> Columns:
        return {leaf: change(column) if leaf.name == name else column for leaf, column in self._columns.items()}

    def _rise(self, tree: Expression, columns: Columns) -> float:
        return self._error_of(values_of(tree, columns, self._rows)) - self._baseline

    def _error_of(self, values: Array) -> float:
        """Where a change leaves the formula undefined, it knows nothing, and predicts the target's mean."""
        y, predicted = self._response.y, self._response.expected(values)
        return self._error.of(y, np.where(np.isnan(predicted), self._mean(y), predicted), self._weights)

    def _mean(self, values: Array) -> float:
        return float(np.average(values, weights=self._weights))

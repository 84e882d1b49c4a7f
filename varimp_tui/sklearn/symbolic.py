"""Symbolic regression as a regressor."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from varimp_tui.api.arguments import whole_number
from varimp_tui.core.arrays import Array
from varimp_tui.core.text import count
from varimp_tui.sklearn.base import Estimator, as_numbers, as_value_error, checked_target


class SymbolicRegressor(RegressorMixin, Estimator):
    """Searches for a formula, and keeps the shortest that the rows support.

    Parameters
    ----------
    operators : str or list of str
        What formulas may use, such as `["add", "mul", "log"]`; or "arithmetic", "default" or "all".
    max_size : int
        The most nodes in a formula.
    loss : "auto", "squared", "relative" or "robust"
        The noise to fit under: estimated, constant, proportional, or constant with far rows.
    effort : float
        Multiplies the work that is chosen from the table's size.
    time : float, optional
        Seconds for the search, in place of counted work. A result then depends on the machine's speed.
    random_state : int, RandomState or None
        A number gives the same formula as that `seed` of `analyze`, whatever `n_jobs` is.
    n_jobs : int or None
        Threads. None is one; -1 is every CPU granted, but one within a parallel search.

    Attributes
    ----------
    formula_ : str
        The chosen formula. The columns of an array are x0, x1, ...
    result_ : varimp_tui.Result
        `result_.front` has the other formulas, whose numbers `predict`, `sympy` and `latex` take as `model`.
    """

    def __init__(
        self,
        *,
        operators: str | Sequence[str] = "default",
        max_size: int = 50,
        loss: Literal["auto", "squared", "relative", "robust"] = "auto",
        effort: float = 1.0,
        time: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.operators = operators
        self.max_size = max_size
        self.loss = loss
        self.effort = effort
        self.time = time
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search. Rows that share a value of `groups` are held out together."""
        target = as_numbers(checked_target(self, y), y)
        self._analyze(X, target, sample_weight, groups, methods="symbolic", task="regression")
        self.formula_ = self.result_.formula
        return self

    def predict(self, X: Any, model: int | None = None) -> Array:
        """The formula's value for each row. Where it is undefined, as `log(x)` is below 0, NaN and a warning."""
        with as_value_error():
            place = None if model is None else whole_number("model", model, 1)
        predicted = self._predicted(X, place)["prediction"].to_numpy(writable=True)
        if undefined := int(np.isnan(predicted).sum()):
            warnings.warn(f"The formula is undefined on {count(undefined, 'row')}, which get NaN.", stacklevel=2)
        return predicted

    def sympy(self, model: int | None = None) -> Any:
        """The formula as a SymPy expression."""
        check_is_fitted(self, "result_")
        with as_value_error():
            return self.result_.sympy(model)

    def latex(self, model: int | None = None) -> str:
        """The formula as LaTeX mathematics."""
        check_is_fitted(self, "result_")
        with as_value_error():
            return self.result_.latex(model)

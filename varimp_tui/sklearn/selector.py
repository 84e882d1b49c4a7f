"""The verdict as a feature selector."""

import warnings
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from varimp_tui.core.arrays import Array
from varimp_tui.data.prepare.target import FEWEST_IN_CLASS, are_class_codes
from varimp_tui.sklearn.base import Estimator, as_classes, as_numbers, checked_target


class DriverSelector(SelectorMixin, Estimator):
    """Keeps the inputs that drive the target.

    If no small set suffices, or the rows are too few to tell, it also keeps the undecided inputs, and warns.

    Parameters
    ----------
    select : "minimal" or "all-relevant"
        The drivers alone, each of which adds to the others; or, as Boruta, every input that is related to the target.
    task : "auto", "regression" or "classification"
        Under "auto", labels, Booleans and up to ten small whole numbers are classes.
    alpha : float
        The accepted chance of naming any false driver.
    formulas : bool
        Whether a formula search proposes terms. It finds weak drivers of an exact law, and takes half of the time.
    ordered : bool or None
        Whether the rows follow in time, so that neighbours are held out together. By default, as the rows show.
    random_state : int, RandomState or None
        A number gives the same drivers as that `seed` of `analyze`, whatever `n_jobs` is.
    n_jobs : int or None
        Threads. None is one; -1 is every CPU granted, but one within a parallel search.

    Attributes
    ----------
    support_ : array of bool
        Which inputs are kept.
    result_ : varimp_tui.Result
        `result_.verdict` has each input's role and the reason for it.
    """

    _OWN = ("select", "task", "formulas")

    def __init__(
        self,
        select: Literal["minimal", "all-relevant"] = "minimal",
        *,
        task: Literal["auto", "regression", "classification"] = "auto",
        alpha: float = 0.01,
        formulas: bool = True,
        ordered: bool | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.select = select
        self.task = task
        self.alpha = alpha
        self.formulas = formulas
        self.ordered = ordered
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Judge each input. Rows that share a value of `groups` are held out together."""
        if self.select not in ("minimal", "all-relevant"):
            raise ValueError(f"select: {self.select!r} will not do. It must be 'minimal' or 'all-relevant'.")
        values, task = checked_target(self, y), self.task
        if task == "auto":
            task = "classification" if _are_classes(values) else "regression"
        target = as_classes(values, y)[0] if task == "classification" else as_numbers(values, y)
        methods = ["verdict", *["symbolic"] * bool(self.formulas)]
        self._analyze(X, target, sample_weight, groups, methods=methods, task=task, effects=False)
        report = self.result_.report
        assert report.conclusion is not None
        kept = {*report.needed, *(report.conclusion.relevant or () if self.select == "all-relevant" else ())}
        if report.is_open:
            warnings.warn(f"{report.conclusion.summary} The undecided inputs are kept.", stacklevel=2)
        self.support_ = np.array([name in kept for name in self._names()])
        return self

    def transform(self, X: Any) -> Any:
        """The inputs that are kept."""
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if not (output == "polars" and isinstance(X, pl.DataFrame)):
            return super().transform(X)
        # scikit-learn would go through an array, which loses the types of a frame with categories.
        kept = self.get_support(indices=True)
        return validate_data(self, X, reset=False, skip_check_array=True)[:, kept.tolist()]

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "support_")
        return self.support_


def _are_classes(values: Array) -> bool:
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError):
        return True
    return are_class_codes(numbers) and bool(np.unique(numbers, return_counts=True)[1].min() >= FEWEST_IN_CLASS)

"""What the estimators share: scikit-learn's conventions on one side, and `analyze` on the other."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import polars as pl
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from varimp_tui.api.analysis import analyze
from varimp_tui.api.arguments import public
from varimp_tui.api.choice import with_formula
from varimp_tui.api.matrix import name_of
from varimp_tui.api.prediction import predict_table
from varimp_tui.api.result import Result
from varimp_tui.api.wording import in_python
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.resources import granted_cpus
from varimp_tui.data.prepare.draft import FEWEST_ROWS
from varimp_tui.data.read.cells import unique_names
from varimp_tui.data.read.frames import named_columns

# What scikit-learn has its own names for.
_NAMES = {"seed": "random_state", "workers": "n_jobs", "weights": "sample_weight", "group_by": "groups", IN_MEMORY: "X"}


@contextmanager
def as_value_error() -> Iterator[None]:
    try:
        yield
    except VarimpError as error:
        if error.kind not in ("usage", "data", "formula"):
            raise
        raise ValueError(in_python(error.message, _NAMES)) from None


class Estimator(BaseEstimator):
    """A subclass's parameters are settings of `analyze`, unless they are among its `_OWN`."""

    _OWN: ClassVar[tuple[str, ...]] = ()
    random_state: Any
    n_jobs: int | None
    result_: Result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def _analyze(self, X: Any, y: Any, sample_weight: Any, groups: Any, **settings: Any) -> None:
        """`y` has been checked. No number is set aside as an identifier: in a pipeline, it is there to be used."""
        columns = self._columns(X, reset=True)
        check_consistent_length(next(iter(columns.values())), y, sample_weight, groups)
        if len(y) < FEWEST_ROWS:
            raise ValueError(f"Found {len(y)} sample(s), while a minimum of {FEWEST_ROWS} is required.")
        own = (*self._OWN, "random_state", "n_jobs")
        settings |= {name: value for name, value in self.get_params().items() if name not in own}
        wanted = [name for name, column in columns.items() if column.dtype.is_numeric() or column.dtype.is_temporal()]
        beside = {"weights": _weights(sample_weight), "group_by": None if groups is None else _codes(groups)}
        with as_value_error():
            self.result_ = analyze(
                columns,
                y,
                progress=False,
                inputs=["*", *wanted],
                # A pipeline may hand over rows in any order, or one at a time.
                max_delay=0,
                seed=_seed(self.random_state),
                workers=_workers(self.n_jobs),
                **beside,
                **settings,
            )
        _warn(self.result_.stored.prepared.reading_notes)

    def _columns(self, X: Any, reset: bool) -> dict[str, pl.Series]:
        """A frame keeps its types. Columns without names are x0, x1, ..., as in `get_feature_names_out`."""
        is_frame = isinstance(X, pl.DataFrame) or (hasattr(X, "iloc") and X.ndim == 2)
        if not is_frame or 0 in X.shape:
            X = check_array(X, dtype=None, ensure_all_finite="allow-nan", estimator=self, input_name="X")
        validate_data(self, X, reset=reset, skip_check_array=True)
        with as_value_error():
            return dict(zip(self._names(), (column for _, column in named_columns(X)), strict=True))

    def _names(self) -> list[str]:
        """As `result_` has them."""
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        return unique_names(list(getattr(self, "feature_names_in_", numbered)), [])

    def _predicted(self, X: Any, place: int | None = None) -> pl.DataFrame:
        """Without a word on rows outside the training data, which every fold of a cross-validation has."""
        check_is_fitted(self, "result_")

        @public
        def predict(columns: dict[str, pl.Series]) -> tuple[pl.DataFrame, list[str]]:
            result = self.result_ if place is None else with_formula(self.result_, place, is_assessed=False)
            return predict_table(result, columns, doubts=False)

        with as_value_error():
            table, notes = predict(self._columns(X, reset=False))
        _warn(notes)
        return table


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(in_python(note), stacklevel=4)


def checked_target(estimator: Estimator, y: Any) -> Array:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, estimator=estimator, input_name="y")


def as_numbers(y: Array, original: Any) -> pl.Series:
    return pl.Series(name_of(original), check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))


def as_classes(y: Array, original: Any) -> tuple[pl.Series, Array, list[str]]:
    """The column, the classes in scikit-learn's order, and the label that each goes by."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has only one class, and at least two are needed.")
    labels = unique_names([str(each) for each in classes], [])
    return pl.Series(name_of(original), labels, pl.Enum(labels)).gather(codes), classes, labels


def _weights(sample_weight: Any) -> Array | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight needs one weight for each row, with none negative and not all zero.")
    return weights


def _codes(groups: Any) -> Array:
    return np.unique(column_or_1d(groups).astype(str), return_inverse=True)[1]


def _seed(random_state: Any) -> int:
    """A number is the `seed` of `analyze`."""
    return int(random_state if isinstance(random_state, Integral) else check_random_state(random_state).randint(2**31))


def _workers(n_jobs: Any) -> int:
    """As in scikit-learn, but "all cores" is one core within a parallel search, which has taken the others."""
    backend, configured = get_active_backend()
    n_jobs = (configured or 1) if n_jobs is None else n_jobs
    if not isinstance(n_jobs, Integral) or not n_jobs:
        raise ValueError(f"n_jobs: {n_jobs!r} will not do. It must be None or a whole number other than 0.")
    if int(n_jobs) > 0:
        return int(n_jobs)
    return 1 if backend.nesting_level else max(1, granted_cpus() + 1 + int(n_jobs))

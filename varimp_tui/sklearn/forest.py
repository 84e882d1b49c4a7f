"""The forest as a regressor and a classifier."""

import textwrap
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from varimp_tui.core.arrays import Array
from varimp_tui.sklearn.base import Estimator, as_classes, as_numbers, checked_target


class _Forest(Estimator):
    """
    Parameters
    ----------
    trees : int, optional
        By default 50 to 1000, by the table's size and until the ranking has settled.
    candidates : int, optional
        Inputs tried at each split; by default a third, and for classes the square root.
    leaf_size : int
        A node is split while it has more rows than this.
    in_bag : float
        The share of the rows that each tree is grown on.
    replace : bool
        Whether those rows are drawn with replacement.
    splits : "binned" or "exact"
        Find the splits of large nodes by histograms, or try every threshold.
    random_state : int, RandomState or None
        A number gives the same forest as that `seed` of `analyze`, whatever `n_jobs` is.
    n_jobs : int or None
        Threads. None is one; -1 is every CPU granted, but one within a parallel search.

    Attributes
    ----------
    feature_importances_ : array
        Each input's share of the rise in out-of-bag error when it is shuffled.
    oob_score_ : float
        Out of bag: R², or for classes accuracy.
    result_ : varimp_tui.Result
        For intervals, Shapley values, reports and saving.
    """

    def __init__(
        self,
        *,
        trees: int | None = None,
        candidates: int | None = None,
        leaf_size: int = 5,
        in_bag: float = 2 / 3,
        replace: bool = False,
        splits: Literal["binned", "exact"] = "binned",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.candidates = candidates
        self.leaf_size = leaf_size
        self.in_bag = in_bag
        self.replace = replace
        self.splits = splits
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = f"{cls.__doc__}\n{textwrap.dedent(_Forest.__doc__ or '')}"

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self, "result_")
        scores = self.result_.report.importance.get("forest.shuffle", {})
        return np.array([scores[name].share / 100 if name in scores else 0.0 for name in self._names()])

    @property
    def oob_score_(self) -> float:
        check_is_fitted(self, "result_")
        forest = self.result_.report.forest
        assert forest is not None
        return forest.r2 if forest.accuracy is None else forest.accuracy

    def _grow(self, X: Any, y: Any, sample_weight: Any, groups: Any, **settings: Any) -> None:
        self._analyze(X, y, sample_weight, groups, methods="forest", conditional=False, **settings)


class ForestRegressor(RegressorMixin, _Forest):
    """A random forest that takes gaps and categories as they are, and measures importance out of bag."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the forest. Rows that share a value of `groups` are in a tree's bag, or out of it, together."""
        self._grow(X, as_numbers(checked_target(self, y), y), sample_weight, groups, task="regression")
        return self

    def predict(self, X: Any) -> Array:
        """The mean prediction of the trees, for each row."""
        return self._predicted(X)["prediction"].to_numpy(writable=True)


class ForestClassifier(ClassifierMixin, _Forest):
    """A probability forest that takes gaps and categories as they are, and measures importance out of bag."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the forest. Rows that share a value of `groups` are in a tree's bag, or out of it, together."""
        column, classes, labels = as_classes(checked_target(self, y), y)
        self._grow(X, column, sample_weight, groups, task="classification")
        self.classes_, self._labels = classes, labels
        return self

    def predict_proba(self, X: Any) -> Array:
        """Rows × classes, in the order of `classes_`. A class whose rows all had a weight of 0 gets 0."""
        table = self._predicted(X)
        return np.column_stack([table.get_column(f"p_{label}", default=np.zeros(len(table))) for label in self._labels])

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

"""From raw arrays to the result types."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.losses import mean_of, root_mean_square
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.importance import Importance, Score


def shares(scores: Array) -> Array:
    """Each score's percentage of the positive scores along the last axis."""
    positive = np.where(np.isfinite(scores) & (scores > 0), scores, 0.0)
    total = positive.sum(axis=-1, keepdims=True)
    return 100 * (positive / np.where(total > 0, total, 1.0))


def importance_of(names: Sequence[str], scores: Array, unit: float = 1.0) -> Importance:
    """`scores` has one value for each input, or a row of them for each repeat or evolution.

    They are counted in `unit`, so that the shares survive where the scores themselves would overflow.
    """
    repeats = np.atleast_2d(np.asarray(scores, dtype=np.float64))
    mean = repeats.mean(axis=0)
    spread = np.percentile(shares(repeats), [25, 50, 75], axis=0).T.tolist() if len(repeats) > 1 else None
    return {
        name: Score(score=score * unit, share=share, quartiles=spread[index] if spread else None)
        for index, (name, score, share) in enumerate(zip(names, mean.tolist(), shares(mean).tolist(), strict=True))
    }


def accuracy_of(observed: Array, predicted: Array, weights: Array | None = None) -> Accuracy:
    """The error over the rows that have a prediction."""
    known = np.isfinite(predicted)
    if not known.any():
        return Accuracy(rmse=np.nan, r2=np.nan)
    observed, weights = observed[known], None if weights is None else weights[known]
    with np.errstate(all="ignore"):
        rmse = root_mean_square(observed - predicted[known], weights)
        spread = root_mean_square(observed - mean_of(observed, weights), weights)
        return Accuracy(rmse=rmse, r2=float(1 - np.square(np.divide(rmse, spread))))


def pooled(measures: Sequence[dict[str, Importance]]) -> dict[str, Importance]:
    """Each measure's mean scores over several models, such as one for each class."""
    if len(measures) == 1:
        return measures[0]
    return {
        measure: importance_of(
            list(names), np.mean([[each[measure][name].score for name in names] for each in measures], axis=0)
        )
        for measure, names in measures[0].items()
    }

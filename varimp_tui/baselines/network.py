"""A network with one hidden layer, and the saliencies of Appendix B."""

from dataclasses import replace

import numpy as np
from sklearn.neural_network import MLPRegressor

from varimp_tui.baselines.design import BaselineFit, Design

HIDDEN_UNITS = 8
# Of the inputs beyond so many, a third are pruned at a time.
_ONE_BY_ONE = 10


def network(design: Design, seed: int) -> BaselineFit:
    model = _trained(design, seed)
    rises = _mean_substitution(model, design)
    scores = {"saliency": _saliency(model, design), "mean": rises}
    return BaselineFit(scores, model.predict, lambda: {"pruning": _pruned(design, rises, seed)})


def _trained(design: Design, seed: int) -> MLPRegressor:
    return MLPRegressor(
        hidden_layer_sizes=(HIDDEN_UNITS,), activation="tanh", solver="lbfgs", alpha=1.0, random_state=seed
    ).fit(design.x, design.y, sample_weight=design.weights)


def _pruned(design: Design, rises: np.ndarray, seed: int) -> np.ndarray:
    """§B.3.2: drop the least salient input and train again, until none is left. Each keeps its last score."""
    scores, left = np.zeros(design.inputs), np.unique(design.owner)
    while len(left):
        going = left[np.argsort(rises[left], kind="stable")[: max(1, (len(left) - _ONE_BY_ONE) // 3)]]
        scores[going], left = rises[going], np.setdiff1d(left, going)
        if len(left):
            kept = np.isin(design.owner, left)
            design = replace(design, x=design.x[:, kept], owner=design.owner[kept])
            rises = _mean_substitution(_trained(design, seed), design)
    return scores


def _saliency(model: MLPRegressor, design: Design) -> np.ndarray:
    """Eq. B.2: along each path, the product of each weight's share of what enters its unit."""
    into_hidden, into_output = (np.abs(weights) for weights in model.coefs_)
    tiny = np.finfo(np.float64).tiny
    paths = (into_hidden / (into_hidden.sum(axis=0) + tiny)) @ (into_output[:, 0] / (into_output.sum() + tiny))
    return HIDDEN_UNITS * design.by_input(paths)


def _mean_substitution(model: MLPRegressor, design: Design) -> np.ndarray:
    """Eq. B.4, as the rise in error. A standardised column's mean is 0, so it just leaves the hidden sums."""
    (into_hidden, into_output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
    sums = design.x @ into_hidden + hidden_bias

    def error(hidden: np.ndarray) -> float:
        return float(
            np.average((np.tanh(hidden) @ into_output[:, 0] + output_bias - design.y) ** 2, weights=design.weights)
        )

    own_columns = (design.owner == column for column in range(design.inputs))
    return np.array([error(sums - design.x[:, own] @ into_hidden[own]) for own in own_columns]) - error(sums)

"""A network with one hidden layer, and the two saliencies of Appendix B."""

import numpy as np
from sklearn.neural_network import MLPRegressor

from varimp_tui.baselines.design import BaselineFit, Design

HIDDEN_UNITS = 8


def network(design: Design, seed: int) -> BaselineFit:
    model = MLPRegressor(
        hidden_layer_sizes=(HIDDEN_UNITS,), activation="tanh", solver="lbfgs", alpha=1.0, random_state=seed
    ).fit(design.x, design.y, sample_weight=design.weights)
    return BaselineFit({"saliency": _saliency(model, design), "mean": _mean_substitution(model, design)}, model.predict)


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

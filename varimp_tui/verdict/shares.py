"""Each driver's share of what the model explains."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.fitted import Model

_PAIRS = 500


def shares_of(model: Model, data: Dataset) -> Array:
    """They sum to 1. Each is the variance that a driver causes alone, and half of what it causes with others.

    That is its Shapley effect (Owen, 2014) up to pairs, with the other drivers as in some other row. So it follows the
    size of a driver's effect, also where the others could make up for it.
    """
    random, count = np.random.default_rng(0), min(_PAIRS, 20 * data.rows)
    chances = None if data.weights is None else data.weights / data.weights.sum()
    contexts = np.tile(random.choice(data.rows, (2, count), p=chances), 2).ravel()
    # A line's square is the same for every pair that is so far apart, so even steps through the values average best.
    places = (np.array([np.arange(count), np.arange(count) * 0.6180339887 % 1 * count]).ravel() + 0.5) / count
    x, gaps, found = data.x[contexts], None if data.gaps is None else data.gaps[contexts], []
    for column in model.drivers:
        order = np.argsort(data.x[:, column], kind="stable")
        masses = np.cumsum(np.ones(data.rows) if chances is None else chances[order])
        donors = np.tile(order[np.searchsorted(masses, np.minimum(places, 1) * masses[-1])], 2)
        x[:, column] = data.x[donors, column]
        if gaps is not None and data.gaps is not None:
            gaps[:, column] = data.gaps[donors, column]
        found.append(np.diff(model.by_terms(x, gaps).reshape(2, 2, -1), axis=1)[:, 0])
        x[:, column] = data.x[contexts, column]
        if gaps is not None and data.gaps is not None:
            gaps[:, column] = data.gaps[contexts, column]
    changes = np.array(found) / (np.abs(found).max() or 1.0)
    effects = (changes.sum(axis=1) ** 2).sum(axis=1)
    return effects / effects.sum() if effects.any() else np.full(len(effects), 1 / len(effects))

"""Forward selection and backward elimination (§1.1) around a linear model, each stopped by BIC.

scikit-learn's selector refits every candidate from nothing, which takes minutes on a hundred columns. Here a step
costs one update of a decomposition, and scikit-learn fits the model that comes out.
"""

import numpy as np
from sklearn.linear_model import LinearRegression

from varimp_tui.baselines.design import BaselineFit, Design
from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import effective_rows

# Below this share of the variance, a column adds nothing to the others and a fit is exact.
NEGLIGIBLE = 1e-10


def forward(design: Design, seed: int) -> BaselineFit:
    gains = _forward_gains(design, least_ratio=_bic_ratio(design))
    return _refitted("gain", gains, design)


def backward(design: Design, seed: int) -> BaselineFit:
    """Starts from all columns that can be fitted at once: no more than half the rows, none a mix of the others."""
    kept = np.flatnonzero(_forward_gains(design, least_ratio=0.0))
    even = design.unweighted()
    x, y, rows = even.x[:, kept], even.y, len(even.y)
    inverse = np.linalg.inv(x.T @ x / rows)
    weights = inverse @ (x.T @ y / rows)
    left = np.mean((y - x @ weights) ** 2)
    losses = np.zeros(design.x.shape[1])
    while kept.size:
        rise = weights**2 / np.diag(inverse)
        weakest = int(np.argmin(rise))
        if left + rise[weakest] > max(left, NEGLIGIBLE) * _bic_ratio(design):
            losses[kept] = rise
            break
        pivot, others = inverse[weakest] / inverse[weakest, weakest], np.arange(kept.size) != weakest
        weights = (weights - pivot * weights[weakest])[others]
        inverse = (inverse - np.outer(pivot, inverse[weakest]))[np.ix_(others, others)]
        left, kept = left + rise[weakest], kept[others]
    return _refitted("loss", losses, design)


def _bic_ratio(design: Design) -> float:
    """By how much one more column must divide the squared error."""
    rows = len(design.y) if design.weights is None else effective_rows(design.weights)
    return rows ** (1 / rows)


def _forward_gains(design: Design, least_ratio: float) -> Array:
    """The R² that each column gained when it entered; 0 for those that never did."""
    rows, columns = design.x.shape
    even = design.unweighted()
    x, residual = even.x / np.sqrt(len(even.y)), even.y / np.sqrt(len(even.y))
    gains = np.zeros(columns)
    for _ in range(min(columns, max(1, rows // 2))):
        lengths, left = np.einsum("ij,ij->j", x, x), residual @ residual
        offers = np.where(lengths > NEGLIGIBLE, (residual @ x) ** 2 / np.maximum(lengths, NEGLIGIBLE), 0.0)
        best = int(np.argmax(offers))
        if offers[best] < NEGLIGIBLE or left < (left - offers[best]) * least_ratio:
            break
        gains[best] = offers[best]
        direction = x[:, best] / np.sqrt(lengths[best])
        residual = residual - direction * (direction @ residual)
        x -= np.outer(direction, direction @ x)
    return gains


def _refitted(measure: str, scores: Array, design: Design) -> BaselineFit:
    kept, by_input = scores > 0, {measure: design.by_input(scores)}
    if not kept.any():
        return BaselineFit(by_input, lambda x: np.full(len(x), np.average(design.y, weights=design.weights)))
    model = LinearRegression().fit(design.x[:, kept], design.y, sample_weight=design.weights)
    return BaselineFit(by_input, lambda x: model.predict(x[:, kept]))

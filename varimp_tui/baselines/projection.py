"""Principal components, and partial least squares with importance in projection (Appendix A)."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from varimp_tui.baselines.design import BaselineFit, Design
from varimp_tui.baselines.linear import inner_folds

MOST_COMPONENTS = 10


def pca(design: Design, seed: int) -> BaselineFit:
    """The variance of each input that lies in the components with more than an average share (Kaiser's rule)."""
    model = PCA(svd_solver="full").fit(design.unweighted().x)
    variance = model.explained_variance_
    kept = variance >= min(variance.mean(), variance[0])
    held = variance[kept] @ model.components_[kept] ** 2
    return BaselineFit({"loading": design.by_input(held) / np.bincount(design.owner)}, None)


def pls(design: Design, seed: int) -> BaselineFit:
    model = _fitted(design, _best_components(design, seed))
    explained = (model.x_scores_**2).sum(axis=0) * model.y_loadings_[0] ** 2
    weight = model.x_weights_**2 @ explained / (explained.sum() or 1.0)
    return BaselineFit({"vip": np.sqrt(design.inputs * design.by_input(weight))}, model.predict)


def _fitted(design: Design, components: int) -> PLSRegression:
    rows = design.unweighted()
    return PLSRegression(components, scale=False).fit(rows.x, rows.y)


def _best_components(design: Design, seed: int) -> int:
    """Components are nested, so one fit for each fold scores every number of them."""
    most = max(1, min(MOST_COMPONENTS, int(np.linalg.matrix_rank(design.x)), len(design.y) // 2))
    errors = np.zeros(most)
    for train, test in inner_folds(design, seed):
        if len(train) < 2:
            return 1
        model = _fitted(design.take(train), most)
        steps = np.cumsum(model.transform(design.x[test]) * model.y_loadings_[0], axis=1)
        squares = ((design.y[test] - model.intercept_)[:, None] - steps) ** 2
        errors += squares.sum(axis=0) if design.weights is None else design.weights[test] @ squares
    return int(np.argmin(errors)) + 1

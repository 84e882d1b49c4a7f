"""Standardised coefficients of least squares (§1.2.7), the lasso and the elastic net (§8.2)."""

from typing import Any

import numpy as np
from sklearn.linear_model import ElasticNetCV, LinearRegression
from sklearn.model_selection import GroupKFold, KFold

from varimp_tui.baselines.design import BaselineFit, Design
from varimp_tui.core.arrays import Array


def linear(design: Design, seed: int) -> BaselineFit:
    return _coefficients(LinearRegression(), design)


def lasso(design: Design, seed: int) -> BaselineFit:
    return _coefficients(_penalised(1.0, design, seed), design)


def elastic_net(design: Design, seed: int) -> BaselineFit:
    return _coefficients(_penalised(0.5, design, seed), design)


def inner_folds(design: Design, seed: int) -> list[tuple[Array, Array]]:
    """For choosing a method's own parameter among the training rows. Splitting a unit would reward learning it."""
    if design.units is None or (units := len(np.unique(design.units))) < 2:
        return list(KFold(min(5, len(design.y)), shuffle=True, random_state=seed).split(design.x))
    return list(GroupKFold(min(5, units), shuffle=True, random_state=seed).split(design.x, groups=design.units))


def _penalised(l1_ratio: float, design: Design, seed: int) -> ElasticNetCV:
    rows, columns = design.x.shape
    # With more columns than rows the weakest penalties interpolate, and take most of the time.
    weakest = 1e-3 if rows > columns else 1e-2
    return ElasticNetCV(l1_ratio=l1_ratio, alphas=40, eps=weakest, cv=inner_folds(design, seed))


def _coefficients(model: Any, design: Design) -> BaselineFit:
    model.fit(design.x, design.y, sample_weight=design.weights)
    return BaselineFit({"coefficient": design.effect_sizes(model.coef_)}, model.predict)

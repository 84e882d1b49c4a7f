"""The baselines as a stage: each is fitted on all rows for its scores, and without each fold for its error."""

from __future__ import annotations

import warnings
from importlib import import_module

import numpy as np

from varimp_tui.baselines.design import Design, Method, design_of, sampled_rows
from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import LogLoss, mean_of, root_mean_square
from varimp_tui.core.results.report import Findings
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.work import StageOutput, Stopped, Task, Work
from varimp_tui.data.dataset import Dataset

# Each method's module. They import scikit-learn, so they are imported only when asked for.
MODULES = {
    "linear": "linear",
    "lasso": "linear",
    "elastic-net": "linear",
    "pca": "projection",
    "pls": "projection",
    "network": "network",
    "forward": "stepwise",
    "backward": "stepwise",
}
FEWEST_ROWS = 8


def run(data: Dataset, settings: Settings, work: Work) -> StageOutput:
    methods = [method for method in settings.methods if method in MODULES]
    rows = sampled_rows(data, settings.seed)
    findings = Findings(warnings=_warnings(data, len(rows), methods))
    if data.rows < FEWEST_ROWS:
        return StageOutput(findings)
    folds = data.folds(settings.folds, settings.seed)[rows]
    left_out = [int(fold) for fold in np.unique(folds) if (folds != fold).sum() >= FEWEST_ROWS // 2]
    plan = [(method, fold) for method in methods for fold in [None, *([] if method == "pca" else left_out)]]
    tasks = [Task(fit_baseline, (method, fold, settings.folds, settings.seed), method) for method, fold in plan]
    predicted = {method: np.full((len(data.modelled()), len(rows)), np.nan) for method in methods}
    try:
        for done, ((method, fold), part) in enumerate(zip(plan, work.map(tasks), strict=True), 1):
            if fold is None:
                for name, scores in part.items():
                    findings.importance[f"{method}.{name}"] = importance_of(data.names, scores)
            else:
                predicted[method][:, folds == fold] = part["predicted"]
            work.report(done / len(plan))
    except Stopped:
        if not findings.importance:
            raise
    findings.baselines = {
        method: data.response.take(rows).accuracy(data.response.predictions(values))
        for method, values in predicted.items()
        if np.isfinite(values).all()
    }
    return StageOutput(findings)


def warm_up(settings: Settings) -> None:
    for method in MODULES.keys() & settings.methods:
        import_module(f"varimp_tui.baselines.{MODULES[method]}")


def fit_baseline(data: Dataset, name: str, fold: int | None, folds: int, seed: int) -> Arrays:
    """With no fold, the scores of a fit on all rows. With one, what a fit without it predicts for it, in lines.

    Classes are fitted as 0 and 1, each against the rest, and their scores are averaged.
    """
    fits = [_fitted(part, name, fold, folds, seed) for part in data.modelled()]
    if fold is None:
        return {measure: np.mean([fit[measure] for fit in fits], axis=0) for measure in fits[0]}
    return {"predicted": np.array([fit["predicted"] for fit in fits])}


def _fitted(data: Dataset, name: str, fold: int | None, folds: int, seed: int) -> Arrays:
    rows = sampled_rows(data, seed)
    design: Design = data.derived(("design", seed), lambda: design_of(data, rows))
    method: Method = getattr(import_module(f"varimp_tui.baselines.{MODULES[name]}"), name.replace("-", "_"))
    held = data.folds(folds, seed)[rows] == (-1 if fold is None else fold)
    # A fit that has not quite converged still ranks its inputs, and its held-out error says how good it is.
    # The filter is process-wide since `catch_warnings` is not safe on threads.
    warnings.filterwarnings("ignore", module=r"sklearn\.")
    fit = method(design.take(~held), seed % 2**32)
    if fold is None or fit.predict is None:
        return fit.scores | fit.dear_scores()
    y, values = data.y[rows], np.ravel(fit.predict(design.x))
    if data.classes:
        return {"predicted": _log_odds(values, y, ~held, design.weights)[held]}
    mean = mean_of(y, design.weights)
    return {"predicted": mean + root_mean_square(y - mean, design.weights) * values[held]}


def _log_odds(values: Array, y: Array, train: Array, weights: Array | None) -> Array:
    """Platt's scaling: a logistic fit to the training rows' values, each row counting partly for either class."""
    from sklearn.linear_model import LogisticRegression

    soft, own = LogLoss.of(y[train]).scaled(y[train]), 1.0 if weights is None else weights[train]
    model = LogisticRegression(C=np.inf).fit(
        np.tile(values[train], 2)[:, None],
        np.repeat([1, 0], len(soft)),
        sample_weight=np.append(own * soft, own * (1 - soft)),
    )
    return model.decision_function(values[:, None])


def _warnings(data: Dataset, sampled: int, methods: list[str]) -> list[str]:
    if data.rows < FEWEST_ROWS:
        return [f"With fewer than {FEWEST_ROWS} rows these methods were left out: {', '.join(methods)}."]
    found = []
    if sampled < data.rows:
        found.append(f"These methods used a sample of {sampled:,} rows: {', '.join(methods)}.")
    if "linear" in methods and len(data.inputs) >= sampled:
        found.append("With no more rows than inputs the linear coefficients are not unique; trust the lasso more.")
    return found

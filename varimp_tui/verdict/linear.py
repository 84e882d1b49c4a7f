"""Linear fits to all inputs at once, however many: a sparse one by forward selection, and a dense one by ridge."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import whitened
from varimp_tui.verdict.plan import Plan, most_drivers
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.terms import TermModel

LOOK_AHEAD = 8
# Ridge decomposes a square matrix with the smaller of the table's sides, and leaves rows out to keep that side.
LARGEST_SIDE = 1000
PENALTIES = np.geomspace(1e-4, 30, 12)


def forward_path(sample: Sample, plan: Plan, train: Array | None = None) -> tuple[list[int], int]:
    """Inputs in the order of forward selection on their lines and first waves, and how many pay their cost.

    It looks past steps that do not pay: in a wide table no driver stands out until the others are in.
    """
    clean = TermModel(sample.target(plan), sample.may_clip, train).clean
    features = whitened(sample, plan, sample.outlines[:2].reshape(-1, sample.rows)).astype(np.float32, copy=False)
    residual = whitened(sample, plan, clean)
    if train is not None:
        features, residual = features[:, train], residual[train]
    rows = len(residual)
    basis = np.full((1, rows), rows**-0.5)
    residual = standardised(residual)
    sizes = (features**2).sum(axis=1) - features.sum(axis=1) ** 2 / rows
    costs = np.log(sample.width) + np.repeat([1.0, 3.0], sample.width)
    path: list[int] = []
    profits = [0.0]
    while (
        len(path) < most_drivers(rows)
        and len(path) < np.argmax(profits) + LOOK_AHEAD
        and residual @ residual > 1e-5 * rows
    ):
        shares = (features @ residual.astype(np.float32)) ** 2 / np.where(sizes > 1e-4 * rows, sizes, np.inf)
        shares = np.minimum(shares.astype(float) / (residual @ residual), 1 - 1e-9)
        gains = -(rows - len(basis) - 1) / 2 * np.log1p(-shares) - costs
        best = int(gains.argmax())
        if shares[best] == 0:
            break
        new = features[best] - (basis @ features[best]) @ basis
        basis = np.vstack([basis, new / np.linalg.norm(new)])
        residual = residual - basis[-1] * (basis[-1] @ residual)
        sizes = sizes - (features @ basis[-1].astype(np.float32)) ** 2
        path.append(best % sample.width)
        profits.append(profits[-1] + gains[best])
    return list(dict.fromkeys(path)), len(set(path[: np.argmax(profits)]))


def forward_held_out(sample: Sample, plan: Plan, target: Array) -> Array:
    """Sizes × rows: predictions from the first 1, 2, ... inputs of a path that was found without the row's fold."""
    predicted, roots = np.zeros((LOOK_AHEAD, sample.rows)), _roots(sample)
    for train in _training_rows(sample, plan):
        path = forward_path(sample, plan, train)[0]
        for size in range(LOOK_AHEAD):
            lines = np.vstack([np.ones(sample.rows), sample.outlines[0, path[: size + 1]]]).T
            predicted[size, ~train] = (
                lines[~train] @ np.linalg.lstsq((lines * roots[:, None])[train], (target * roots)[train])[0]
            )
    return predicted


def ridge_held_out(sample: Sample, plan: Plan, target: Array) -> Array:
    """Each row's prediction without its fold, under the penalty that errs least."""
    predicted, roots = np.empty((len(PENALTIES), sample.rows)), _roots(sample)
    for train in _training_rows(sample, plan):
        rows = np.flatnonzero(train)
        if sample.width > LARGEST_SIDE:
            rows = rows[:: -(-len(rows) // LARGEST_SIDE)]
        weights = None if sample.weights is None else sample.weights[rows]
        lines = sample.outlines[0] - np.average(sample.outlines[0][:, rows], axis=1, weights=weights, keepdims=True)
        known, mean = lines[:, rows] * roots[rows].astype(lines.dtype), np.average(target[rows], weights=weights)
        centred = (target[rows] - mean) * roots[rows]
        wide = sample.width > len(rows)
        strengths, mixes = np.linalg.eigh((known.T @ known if wide else known @ known.T).astype(float))
        pulls = (centred if wide else known @ centred) @ mixes
        solved = (pulls / (strengths + PENALTIES[:, None] * strengths.mean() + 1e-9)) @ mixes.T
        predicted[:, ~train] = mean + (solved @ known.T if wide else solved) @ lines[:, ~train]
    return predicted[(((predicted - target) * roots) ** 2).sum(axis=1).argmin()]


def _roots(sample: Sample) -> Array:
    return np.ones(sample.rows) if sample.weights is None else np.sqrt(sample.weights)


def _training_rows(sample: Sample, plan: Plan) -> list[Array]:
    # A small table cannot spare a quarter of its rows, and more folds cost it little.
    folds = sample.data.folds(max(plan.folds, 10 if sample.rows <= 200 else 0), plan.seed)
    return [folds != fold for fold in np.unique(folds)]

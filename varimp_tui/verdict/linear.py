"""Linear fits to all inputs at once, however many: a sparse one by forward selection, and a dense one by ridge."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.dependence import whitened
from varimp_tui.verdict.plan import Inputs, Plan, most_drivers
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import orthonormal, standardised

LOOK_AHEAD = 8
# Ridge decomposes a square matrix with the smaller of the table's sides, and leaves rows out to keep that side.
LARGEST_SIDE = 1000
PENALTIES = np.geomspace(1e-4, 100, 13)


def forward_path(sample: Sample, plan: Plan, target: Array, given: Inputs = ()) -> tuple[list[int], int]:
    """Further inputs in the order of forward selection on their lines and first waves, and how many pay their cost.

    It looks past steps that do not pay: in a wide table no driver stands out until the others are in.
    """
    rows = sample.rows
    features = whitened(sample, plan, sample.outlines[:2].reshape(-1, rows)).astype(np.float32, copy=False)
    basis = orthonormal(np.vstack([np.ones(rows), features[list(given)]]))
    residual = standardised(whitened(sample, plan, target))
    residual = residual - (basis @ residual) @ basis
    sizes = (features**2).sum(axis=1) - ((features @ basis.T) ** 2).sum(axis=1)
    costs = np.log(sample.width) + np.repeat([1.0, 3.0], sample.width)
    path: list[int] = []
    profits = [0.0]
    while (
        len(path) < min(most_drivers(rows), int(np.argmax(profits)) + LOOK_AHEAD) and residual @ residual > 1e-5 * rows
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


def ridge(sample: Sample, target: Array, weights: Array) -> Array:
    """For all rows, from those that have a weight, under the penalty that generalised cross-validation picks."""
    rows = np.flatnonzero(weights)
    if sample.width > LARGEST_SIDE:
        rows = rows[:: -(-len(rows) // LARGEST_SIDE)]
    weights, lines = weights[rows], sample.outlines[0]
    lines = lines - np.average(lines[:, rows], axis=1, weights=weights, keepdims=True)
    known, mean = lines[:, rows] * np.sqrt(weights), np.average(target[rows], weights=weights)
    centred, wide = (target[rows] - mean) * np.sqrt(weights), sample.width > len(rows)
    strengths, mixes = np.linalg.eigh(known.T @ known if wide else known @ known.T)
    dampers = 1 / (strengths + PENALTIES[:, None] * strengths.mean() + 1e-9)
    solved = (((centred if wide else known @ centred) @ mixes) * dampers) @ mixes.T
    slopes = solved @ known.T if wide else solved
    # One row more than the mean takes, or a wide table would always be interpolated.
    freedom = np.maximum(len(rows) - 2 - dampers @ strengths, 1e-9)
    return mean + slopes[(((centred - slopes @ known) ** 2).sum(axis=1) / freedom**2).argmin()] @ lines

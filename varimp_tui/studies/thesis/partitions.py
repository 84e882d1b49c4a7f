"""Figs 3.6 and 3.7: how one tree divides the Salustowicz surface when it has few points, on a grid or at random."""

import numpy as np

from varimp_tui.core.results.study import Section
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import fit_forest
from varimp_tui.forest.trees import LEAF
from varimp_tui.studies.thesis.evidence import Certain, findings

_COARSE = 10


def on_few_points(fine: Dataset, fine_rmse: float, pixels: int) -> Section:
    """`fine` is the surface on the fine grid, of whose rows both samples are."""
    random, side = np.random.default_rng(0), round(fine.rows**0.5)
    on_grid = np.ones(fine.rows, bool)
    for column in fine.x.T:
        on_grid &= np.isin(column, np.unique(column)[np.linspace(0, side - 1, _COARSE).round().astype(int)])
    samples = {"coarse grid": on_grid, "random points": random.permutation(on_grid)}
    picked, order = np.linspace(0, side - 1, pixels).round().astype(int), np.lexsort((fine.x[:, 0], -fine.x[:, 1]))
    pictures, errors, cuts = {}, [], []
    for label, rows in samples.items():
        forest = fit_forest(fine.take(rows), ForestSettings(in_bag=1, candidates=2), trees=1).forest
        predicted, is_split = forest.predict(fine.x), forest.trees.column != LEAF
        leaves, region = np.unique(predicted, return_inverse=True)
        shades = random.uniform(size=len(leaves))[region][order].reshape(side, side)
        pictures[label] = shades[np.ix_(picked, picked)].round(2).tolist()
        errors.append(float(np.sqrt(np.mean((predicted - fine.y) ** 2))))
        cuts.append(len(set(zip(forest.trees.column[is_split], forest.trees.value[is_split], strict=True))))
    claims = {
        "On the coarse grid the tree is far less accurate.": (
            f"RMSE {errors[0]:.2f}, and {fine_rmse:.2f} on the fine one",
            errors[0] > 2 * fine_rmse,
        ),
        "Random points give more varied splits.": Certain(
            f"{cuts[1]} different ones, and {cuts[0]} on the grid", cuts[1] > cuts[0]
        ),
    }
    title = f"§3.2.4.3 One tree on {_COARSE**2} points, a shade for each leaf (Figs 3.6 and 3.7)"
    return Section(title=title, pictures=pictures, findings=findings(claims))

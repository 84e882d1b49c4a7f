"""Recursive feature elimination by forests, for a table that a sum of terms cannot follow."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.models import out_of_bag, small_forest
from varimp_tui.verdict.plan import Inputs, joined
from varimp_tui.verdict.sample import Sample

# So many inputs start, and this share of them goes in each round.
POOL, DROPPED = 30, 0.15
# A smaller set is preferred while its squared error is within this factor of the least.
TOLERANCE = 1.05


def eliminate(sample: Sample, seed: int, target: Array, start: Inputs) -> tuple[list[int], Inputs]:
    """The inputs, last to go first, and the smallest set that predicts about as well as any."""
    kept, losses = list(start), {}
    gone: list[int] = []
    while kept:
        fit = small_forest(sample, seed, joined(kept), target, shuffle=True)
        losses[joined(kept)] = sample.mean((target - out_of_bag(fit, target)) ** 2)
        ranked = np.array(joined(kept))[np.argsort(-np.nan_to_num(np.asarray(fit.shuffle)), kind="stable")].tolist()
        count = int(len(kept) * (1 - DROPPED))
        kept, gone = ranked[:count], [*ranked[count:], *gone]
    return gone, min((inputs for inputs, loss in losses.items() if loss <= TOLERANCE * min(losses.values())), key=len)

"""A short serial search, for the verdict's many refits."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.tree import Constant, Expression, Level, Variable, subtrees
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.coding import decode
from varimp_tui.symbolic.evolution import Evolution, shuffled_rows
from varimp_tui.symbolic.genomes import root_of

_WORK = 3e7
_CASCADE = 2


def quick_front(
    data: Dataset, settings: SymbolicSettings, seed: int, starts: Sequence[Expression] = (), effort: float = 1.0
) -> list[Expression]:
    """Formulas fitted to `data`, smallest first and not simplified. About 50 ms at an effort of 1.

    Required inputs and the user's formulas do not apply. Starts that use a missing input are passed over.
    """
    if not data.inputs:
        return [Constant(float(data.y.mean()))]
    breeder = Breeder(data, settings.model_copy(update={"require": (), "formula": ()}))
    features = breeder.features
    evolution = Evolution(breeder, features.sample(shuffled_rows(data, np.arange(data.rows), seed)))
    known = set(features.leaves)
    given = evolution.start([tree for tree in starts if _leaves(tree) <= known])
    evolution.cascade(_CASCADE, _WORK * effort, np.random.default_rng(seed), given)
    return [decode(root_of(genome), features) for genome in evolution.archive] or [Constant(float(data.y.mean()))]


def _leaves(tree: Expression) -> set[Expression]:
    return {node for node in subtrees(tree) if isinstance(node, Variable | Level)}

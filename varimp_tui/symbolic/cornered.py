"""A user's formula with a min or max inside. No genome can hold it, so it is only fitted, and competes at the end."""

from __future__ import annotations

import math

import numpy as np

from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import free_constants, refit
from varimp_tui.symbolic.choice import NODE_NATS, Entry
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.judge import Judge
from varimp_tui.symbolic.shapes.contest import Rival
from varimp_tui.symbolic.shapes.writing import Written
from varimp_tui.syntax.tree import Expression, size


def fitted_corners(hearing: Hearing) -> list[Expression]:
    """Those of `--formula`, fitted to these rows."""
    breeder = hearing.breeder
    if not breeder.cornered or breeder.envelope.whole:
        return []
    rows = hearing.data.take(hearing.rows)
    return [refit(tree, rows, breeder.settings.loss, step=0.5).tree for tree in breeder.cornered]


def as_rival(tree: Expression, hearing: Hearing, judge: Judge) -> Rival:
    data, constants = hearing.data, int(free_constants(tree, 0.5).sum())
    predicted = evaluate(tree, data.x[hearing.rows], data.inputs) / hearing.breeder.features.target_units.scale
    cost = NODE_NATS * size(tree) + constants * math.log(len(predicted)) / 2
    with np.errstate(all="ignore"):
        entry = Entry(predicted, judge.models.estimate(predicted, constants), cost, constants)
    return Rival(entry, Written("", "", tree, {}, frozenset(), ()))

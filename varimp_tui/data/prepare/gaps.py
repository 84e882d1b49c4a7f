"""Inputs of which it matters whether they are missing. A formula cannot ask that."""

from dataclasses import replace

import numpy as np

from varimp_tui.core.messages import advice, detail, remedy
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import quoted
from varimp_tui.data.prepare.glance import LEAST_SHARE, Glance, explained, stretches
from varimp_tui.syntax.printing import name_text

_MOST_COLUMNS = 50


def with_telling_gaps(glance: Glance) -> tuple[Dataset, list[str]]:
    """Warns of each.

    A formula would pick those rows out by a spike at the value that fills them. So where the known values show no
    effect, the gaps are filled with draws from them.
    """
    data, x, warnings = glance.data, glance.data.x, list[str]()
    if data.gaps is None:
        return data, []
    for at in np.flatnonzero(data.gaps.any(axis=0))[:_MOST_COLUMNS]:
        gaps, name = data.gaps[:, at], data.inputs[at].name
        known = ~gaps[glance.rows]
        if np.ptp(data.x[gaps, at]) or glance.explained(known, glance.scores) < LEAST_SHARE:
            continue
        if any(np.array_equal(column, known) or np.array_equal(column, ~known) for column in glance.x):
            continue
        scores, weights = glance.scores[:, known], glance.weights[known]
        if not any(explained(groups, scores, weights) for groups in stretches(glance.x[at, known])):
            x = np.array(x, order="F") if x is data.x else x
            x[gaps, at] = np.random.default_rng(0).choice(x[~gaps, at], int(gaps.sum()))
        rule = f'{name_text(f"no_{name}")}={name_text(name)}==""'
        warnings.append(
            f"Whether {quoted(name)} is missing predicts {quoted(data.target)}."
            + detail("The forest and the verdict see that.")
            + advice("To let formulas see it too, {}.", remedy("column", rule))
        )
    return replace(data, x=x), warnings

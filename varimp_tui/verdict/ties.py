"""How closely inputs follow one another, in a straight line or not."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.sample import sample_of
from varimp_tui.verdict.shapes import orthonormal


def measure_ties(data: Dataset, plan: Plan, given: Inputs) -> Arrays:
    """A task: for each given input, the share of every input's variance that it explains, beyond chance."""
    sample = sample_of(data, plan)
    lines, ties = sample.outlines[0], []
    for column in given:
        span = orthonormal(np.vstack([sample.shapes(column).values, lines[column]])).astype(np.float32)
        unexplained = 1 - ((span @ lines.T) ** 2).sum(axis=0) / sample.rows
        ties.append(1 - unexplained * sample.rows / max(sample.rows - len(span), 1))
    return {"ties": np.clip(ties, 0, 1)}


def is_derived(explained: Array, explains: Array) -> Array:
    """Whether an input looks like a function of another: the other explains it far better than the reverse."""
    return (explained - explains > 0.15) & (1 - explains > 1.8 * (1 - explained))

"""A scan for inputs that matter only together, as in x1 xor x2: no test of a single input can see them."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.offers import product_cost
from varimp_tui.verdict.plan import Inputs, Plan, Product
from varimp_tui.verdict.refits import term_model
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.shapes import standardised, wave

# Multiplications that one scan may spend.
BUDGET = 3e9
MOST_WAVES = 5


def scan_products(data: Dataset, plan: Plan, given: Inputs) -> Arrays:
    """A task: the product of two or three inputs, not all given, that best explains the model's residual.

    `product` is empty if none explains more than the best of so many would by chance.
    """
    sample = sample_of(data, plan)
    model = term_model(sample, plan, given)
    found: list[tuple[float, Product]] = [(0.0, ())]
    if not model.is_exact and 1 < sample.width > len(given):
        errors = standardised(sample.whitened(plan, model.residual)).astype(np.float32)
        is_given = np.isin(np.arange(sample.width), given)
        for gain, product in (*_pairs(sample, errors, is_given), *_triples(sample, errors, is_given)):
            found.append((gain - product_cost(product, sample.width) - np.log(sample.width), product))
    return {"product": np.array(max(found)[1], dtype=np.int64)}


def _pairs(sample: Sample, errors: Array, is_given: Array) -> list[tuple[float, Product]]:
    """The best pair for each pair of waves. A wide table gets fewer waves, and a very wide one fewer inputs."""
    affordable = np.sqrt(BUDGET / sample.rows)
    count = int(np.clip(affordable // sample.width, 1, MOST_WAVES))
    columns = np.arange(sample.width)
    if affordable < sample.width:
        # An input that takes part in an interaction changes the size of the errors.
        hints = ((sample.outlines @ standardised(np.abs(errors))) ** 2).sum(axis=0)
        columns = np.sort(np.argsort(-hints, kind="stable")[: int(affordable)])
    waves = [wave(sample.ranks[columns], periods + 1) for periods in range(count)]
    found = []
    for first in range(count):
        for second in range(first, count):
            gain, a, b = _best_pair(waves[first], waves[second], errors, is_given[columns])
            found.append((gain, ((int(columns[a]), first + 1), (int(columns[b]), second + 1))))
    return found


def _triples(sample: Sample, errors: Array, is_given: Array) -> list[tuple[float, Product]]:
    if sample.width**3 * sample.rows > 3 * BUDGET:
        return []
    waves, found = wave(sample.ranks, 1), []
    for third in range(2, sample.width):
        known = is_given[:third] & is_given[third]
        gain, a, b = _best_pair(waves[:third], waves[:third], errors * waves[third], known)
        found.append((gain, ((a, 1), (b, 1), (third, 1))))
    return found


def _best_pair(first: Array, second: Array, errors: Array, is_given: Array) -> tuple[float, int, int]:
    gains = ((first * errors) @ second.T) ** 2 / (2 * len(errors))
    gains[np.ix_(is_given, is_given)] = 0
    np.fill_diagonal(gains, 0)
    a, b = divmod(int(gains.argmax()), len(gains))
    return float(gains[a, b]), a, b

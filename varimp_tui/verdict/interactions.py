"""A scan for inputs that matter only together, as in x1 xor x2: no test of a single input can see them."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.plan import Inputs, Product
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.significance import Leftover
from varimp_tui.verdict.suggestions import product_cost

# Multiplications that one scan may spend.
BUDGET = 3e9
MOST_WAVES, SHORTLIST = 5, 8


def best_product(sample: Sample, leftover: Leftover, given: Inputs, barred: Inputs, least_share: float) -> Product:
    """The product of two or three inputs, not all given and none barred, that best explains the residual.

    It is empty unless it explains `least_share`, and more than the best of so many would by chance.
    """
    if sample.width - len(barred) < 2:
        return ()
    errors = standardised(leftover.residual).astype(np.float32)
    is_given = np.isin(np.arange(sample.width), given)
    columns = np.setdiff1d(np.arange(sample.width), barred)
    found = [*_pairs(sample, errors, columns, is_given), *_triples(sample, errors, columns, is_given)]
    products = [product for gain, product in sorted(found, reverse=True)[:SHORTLIST] if gain > 0]
    best: Product = ()
    least_log_p = 0.0
    for product in products:
        values = np.prod([sample.waves(periods)[column] for column, periods in product], axis=0)
        (log_p,), (share,), _ = leftover.test(leftover.outside(values[None]), np.ones(1))
        log_p += product_cost(product, sample.width) + np.log(sample.width)
        if log_p < least_log_p and share >= least_share:
            best, least_log_p = product, log_p
    return best


def _pairs(sample: Sample, errors: Array, columns: Array, is_given: Array) -> list[tuple[float, Product]]:
    """The best pair for each pair of waves. A wide table gets fewer waves, and a very wide one fewer inputs."""
    affordable = np.sqrt(BUDGET / sample.rows)
    count = int(np.clip(affordable // sample.width, 1, MOST_WAVES))
    if affordable < sample.width:
        # An input that takes part in an interaction changes the size of the errors.
        hints = ((sample.outlines @ standardised(np.abs(errors))) ** 2).sum(axis=0)
        columns = np.sort(columns[np.argsort(-hints[columns], kind="stable")[: int(affordable)]])
    waves = [sample.waves(periods + 1)[columns] for periods in range(count)]
    found: list[tuple[float, Product]] = []
    for first in range(count):
        for second in range(first, count):
            gain, a, b = _best_pair(waves[first], waves[second], errors, is_given[columns])
            found.append((gain, ((int(columns[a]), first + 1), (int(columns[b]), second + 1))))
    return found


def _triples(sample: Sample, errors: Array, columns: Array, is_given: Array) -> list[tuple[float, Product]]:
    if len(columns) ** 3 * sample.rows > 3 * BUDGET:
        return []
    waves, found = sample.waves(1)[columns], []
    for third in range(2, len(columns)):
        known = is_given[columns[:third]] & is_given[columns[third]]
        gain, a, b = _best_pair(waves[:third], waves[:third], errors * waves[third], known)
        found.append((gain, tuple((int(columns[index]), 1) for index in (a, b, third))))
    return found


def _best_pair(first: Array, second: Array, errors: Array, is_given: Array) -> tuple[float, int, int]:
    gains = ((first * errors) @ second.T) ** 2 / (2 * len(errors))
    gains[np.ix_(is_given, is_given)] = 0
    np.fill_diagonal(gains, 0)
    a, b = divmod(int(gains.argmax()), len(gains))
    return float(gains[a, b]), a, b

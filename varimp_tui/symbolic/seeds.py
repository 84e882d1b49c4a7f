"""First guesses from the data: sparse sums of lines and parabolas, and sparse power laws."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import FITTED, FIXED, GROUP, Sample

_BEAM = 8
# Multiplications that may be spent on trying every first column, which finds pairs that work only together.
_PAIR_WORK = 4e7


def guesses(sample: Sample, max_size: int) -> list[Node]:
    found = [sum_of()]
    for columns in sparse_fits(sample.x, sample.y, sample.weight, min(max_size // 4 + 1, 24)):
        found.append(sum_of(*(term(Node(column, 1.0)) for column in columns)))
    return found + parabolas(sample, max_size) + power_laws(sample, min(max_size // 2, 10))


def parabolas(sample: Sample, max_size: int) -> list[Node]:
    """Sums in which each column enters as a line, or as a parabola about a centre that is yet to be fitted."""
    means, count = sample.x.mean(axis=1), len(sample.x)
    library = np.vstack([sample.x, (sample.x - means[:, None]) ** 2])
    found = []
    for chosen in sparse_fits(library, sample.y, sample.weight, min(max_size // 4, 16)):
        bent = [entry - count for entry in chosen if entry >= count]
        centred = ([term(Node(column, 1.0), state=FIXED), term(weight=-means[column])] for column in bent)
        straight = (term(Node(entry, 1.0)) for entry in chosen if entry < count and entry not in bent)
        if bent:
            found.append(sum_of(*straight, *(term(Node(GROUP, 2.0, FIXED, inner)) for inner in centred)))
    return found


def power_laws(sample: Sample, most: int) -> list[Node]:
    """With their exponents rounded and, where the columns are positive, free."""
    rows = sample.y != 0
    usable = np.flatnonzero(((sample.x[:, rows] == 0).mean(axis=1) < 0.05) if rows.any() else [])
    if not len(usable) or rows.sum() < 5:
        return []
    sizes = np.abs(sample.x[usable][:, rows])
    logs = np.log(np.where(sizes > 0, sizes, sizes.mean(axis=1, keepdims=True)))
    target = np.log(np.abs(sample.y[rows]))
    found = []
    for chosen in sparse_fits(logs, target, np.ones(len(target)), most):
        design = np.column_stack([*logs[chosen], np.ones(len(target))])
        powers = list(zip(usable[chosen].tolist(), np.linalg.lstsq(design, target)[0].tolist(), strict=False))
        found.append(sum_of(term(*(Node(column, round(power)) for column, power in powers))))
        if (sample.columns["low"][usable[chosen]] >= 0).all():
            found.append(sum_of(term(*(Node(column, power, FITTED) for column, power in powers))))
    return found


def sparse_fits(x: Array, y: Array, weight: Array, most: int) -> list[list[int]]:
    """The best set of rows of `x` found for each count up to `most`, by forward selection along a beam."""
    x, y = _standardised(x, weight), _standardised(y[None], weight)[0]
    sets: list[list[int]] = [[]]
    # For each set in the beam: every column in the set's orthonormal basis, and what the set leaves unexplained.
    basis = np.zeros((1, 0, len(x)))
    spare, pull, error = np.sum(x * x, axis=1)[None], (x @ y)[None], np.ones(1)
    best = []
    for count in range(min(most, len(x), len(y) // 3)):
        errors = np.where(spare > 1e-9, error[:, None] - pull**2 / np.maximum(spare, 1e-9), np.inf).ravel()
        width = int(np.clip(_PAIR_WORK / x.size, _BEAM, 256)) if count == 0 else _BEAM
        near = np.argpartition(errors, min(3 * width, len(errors) - 1))[: 3 * width]
        extended: dict[frozenset[int], int] = {}
        for place in near[np.lexsort((near, errors[near]))].tolist():
            if errors[place] < np.inf and len(extended) < width:
                extended.setdefault(frozenset([*sets[place // len(x)], place % len(x)]), place)
        if not extended:
            break
        places = np.array(list(extended.values()))
        source, column = np.divmod(places, len(x))
        length = np.sqrt(spare[source, column])[:, None]
        axis = (x[column] @ x.T - np.einsum("bk,bkd->bd", basis[source, :, column], basis[source])) / length
        basis = np.concatenate([basis[source], axis[:, None]], axis=1)
        spare, pull = spare[source] - axis**2, pull[source] - axis * pull[source, column][:, None] / length
        error = errors[places]
        sets = [[*sets[old], new] for old, new in zip(source.tolist(), column.tolist(), strict=True)]
        best.append(sets[0])
        if error[0] < 1e-13:
            break
    return best


def _standardised(rows: Array, weight: Array) -> Array:
    centred = (rows - np.average(rows, axis=1, weights=weight**2, keepdims=True)) * weight
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.divide(centred, length, out=np.zeros_like(centred), where=np.ptp(rows, axis=1, keepdims=True) > 0)

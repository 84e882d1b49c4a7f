"""First guesses from the data: sparse sums of lines and parabolas, and sparse products of powers."""

from collections.abc import Collection, Iterator
from itertools import combinations, permutations, product

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import COS, EXP, FITTED, FIXED, GROUP, LOG, SIN, Sample

_BEAM = 8
# Multiplications that may be spent on trying every first column, which finds pairs that work only together.
_PAIR_WORK = 4e7
# What a pair costs beside its rows, in multiplications.
_COLUMN_WORK = 400
# The columns whose sums and differences are tried as factors, and the rows that they are tried on.
_PAIRED_COLUMNS, _PRODUCT_ROWS = 10, 256


def guesses(sample: Sample, max_size: int, operators: Collection[str]) -> list[Node]:
    found = [sum_of()]
    for columns in sparse_fits(sample.x, sample.y, sample.weight, min(max_size // 4 + 1, 24)):
        found.append(sum_of(*(term(Node(column, 1.0)) for column in columns)))
    most = min(max_size // 2, 10)
    return found + parabolas(sample, max_size) + power_laws(sample, most) + products(sample, most, operators)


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
    weight = (sample.weight * np.abs(sample.y))[rows]
    if not weight.any():
        return []
    found, weight = [], weight / weight.max()
    for chosen in sparse_fits(logs, target, weight, most):
        design = np.column_stack([*logs[chosen], np.ones(len(target))]) * weight[:, None]
        powers = list(zip(usable[chosen].tolist(), np.linalg.lstsq(design, target * weight)[0].tolist(), strict=False))
        found.append(sum_of(term(*(Node(column, round(power)) for column, power in powers))))
        if (sample.columns["low"][usable[chosen]] >= 0).all():
            found.append(sum_of(term(*(Node(column, power, FITTED) for column, power in powers))))
    return found


def products(sample: Sample, most: int, operators: Collection[str]) -> list[Node]:
    """Power laws whose factors may also be sums, differences, waves and exponentials: each is a line in logarithms.

    Mutations reach 1/(a**2 - b**2) only through worse formulas, since its values lie on both sides of a pole.
    """
    rows = np.flatnonzero(sample.y * sample.weight)[:_PRODUCT_ROWS]
    if len(rows) < 8 or not {"add", "sub"} & set(operators):
        return []
    x, target, weight = sample.x[:, rows], np.log(np.abs(sample.y[rows])), (sample.weight * np.abs(sample.y))[rows]
    weight, columns = weight / weight.max(), np.flatnonzero((x != 0).all(axis=1)).tolist()
    if len(columns) > _PAIRED_COLUMNS:
        columns = [columns[at] for at in [[], *sparse_fits(np.log(np.abs(x[columns])), target, weight, most)][-1]]
    with np.errstate(all="ignore"):
        library = [(factor, logs) for factor, logs in _factors(x, columns, operators) if np.abs(logs).max() < 1e100]
    if not library:
        return []
    found, lines = [], np.array([logs for _, logs in library])
    for chosen in sparse_fits(lines, target, weight, most):
        scales = np.abs(lines[chosen]).max(axis=1)
        design = np.column_stack([*(lines[chosen] / scales[:, None]), np.ones(len(rows))]) * weight[:, None]
        powers = list(zip(chosen, (np.linalg.lstsq(design, target * weight)[0][:-1] / scales).tolist(), strict=True))
        for step in (1.0, 0.5):
            found.append(sum_of(term(*(_raised(library[at][0], power, step) for at, power in powers))))
    return found


def _factors(x: Array, columns: list[int], operators: Collection[str]) -> Iterator[tuple[Node, Array]]:
    """Each with the logarithm of its size."""

    def alone(column: int, power: float = 1.0, sign: float = 1.0) -> Node:
        return term(Node(column, power), weight=sign, state=FIXED)

    for column in columns:
        yield Node(column, 1.0), np.log(np.abs(x[column]))
        for sign in (1.0, -1.0):
            bracket = [term(state=FIXED), alone(column, sign=sign)]
            yield Node(GROUP, 1.0, FIXED, bracket), np.log(np.abs(1 + sign * x[column]))
            if "exp" in operators:
                yield Node(EXP, 1.0, FIXED, [alone(column, sign)]), x[column] ** sign
        for name, code, wave in (("sin", SIN, np.sin), ("cos", COS, np.cos)):
            if name in operators and np.abs(x[column]).max() < 4 * np.pi:
                yield Node(code, 1.0, FIXED, [alone(column)]), np.log(np.abs(wave(x[column])))
    for (first, second), power, sign in product(combinations(columns, 2), (1.0, 2.0), (1.0, -1.0)):
        bracket = [alone(first, power), alone(second, power, sign)]
        yield Node(GROUP, 1.0, FIXED, bracket), np.log(np.abs(x[first] ** power + sign * x[second] ** power))
    for first, second in permutations(columns, 2) if "exp" in operators else ():
        # The first column times each of these is an exponent: x**n is exp(n*log(x)).
        rates = [(Node(second, power), x[second] ** power) for power in (1.0, -1.0)]
        if "log" in operators:
            rates.append((Node(LOG, 1.0, FIXED, [alone(second)]), np.log(x[second])))
            rates.append((Node(LOG, 1.0, FIXED, [term(state=FIXED), alone(second)]), np.log(1 + x[second])))
        for rate, values in rates:
            yield Node(EXP, 1.0, FIXED, [term(Node(first, 1.0), rate)]), x[first] * values


def _raised(factor: Node, power: float, step: float) -> Node:
    if factor.code == EXP:
        return factor._replace(children=[factor.children[0]._replace(value=power, state=FITTED)])
    return factor._replace(value=round(power / step) * step)


def sparse_fits(x: Array, y: Array, weight: Array, most: int, is_broad: bool = True) -> list[list[int]]:
    """The best set of rows of `x` found for each count up to `most`, by forward selection along a beam.

    A broad one tries as many first rows as it can afford.
    """
    x, y = _standardised(x, weight), _standardised(y[None], weight)[0]
    sets: list[list[int]] = [[]]
    # For each set in the beam: every column in the set's orthonormal basis, and what the set leaves unexplained.
    basis = np.zeros((1, 0, len(x)))
    spare, pull, error = np.sum(x * x, axis=1)[None], (x @ y)[None], np.ones(1)
    best, first_width = [], int(np.clip(is_broad * _PAIR_WORK / len(x) / (len(y) + _COLUMN_WORK), _BEAM, 256))
    for count in range(min(most, len(x), len(y) // 3)):
        errors = np.where(spare > 1e-9, error[:, None] - pull**2 / np.maximum(spare, 1e-9), np.inf).ravel()
        width = first_width if count == 0 else _BEAM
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

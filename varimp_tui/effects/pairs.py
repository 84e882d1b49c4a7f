"""Which drivers act together, what that looks like, and whether a ratio or product accounts for it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.effects import Interaction, Slice
from varimp_tui.effects.responses import Predicted, Responses
from varimp_tui.effects.variables import Variable, common_levels
from varimp_tui.model.axes import Axis
from varimp_tui.model.terms import cosines, inputs_of
from varimp_tui.syntax.printing import lag_text, name_text

MOST_PAIRS = 8
# On a scale such as the logarithm all drivers act together. Pairs are then sought among so many, the first.
_LEADING = 4
# Below this R², a pair may be no more than what the curves lack in detail.
_LEAST_STRENGTH = 0.002
# A pair's squared z-score must exceed this, and twice the logarithm of the number of pairs.
_SURE = 14.0
# A ratio or product must draw this share of a pair.
_ACCOUNTS = 0.9
_ROWS, _SLICES, _POINTS, _SLICE_ROWS = 500, 4, 13, 30


def listed_pairs(responses: Responses, variables: Sequence[Variable], taken: Collection[str]) -> list[Interaction]:
    """`variables` has the drivers, the largest share first, and `taken` the names that a new column may not have."""
    found = sorted(_sure_pairs(responses, variables), key=lambda each: -each[0])[:MOST_PAIRS]
    pairs, delays = [], {each.name: each.delay for each in responses.data.inputs}
    for strength, pair, combined in found:
        first, second = sorted(pair, key=lambda variable: (_coarseness(variable), variable.column))
        slices = _slices(responses, first, second)
        pairs.append(Interaction(inputs=[first.name, second.name], strength=strength, axis=first.axis, slices=slices))
        if combined:
            left, operator, right = combined
            name = f"{left}_{'per' if operator == '/' else 'times'}_{right}"
            while name in taken:
                name += "_"
            pairs[-1].formula = operator.join(lag_text(name_text(each), delays[each]) for each in (left, right))
            pairs[-1].column = f"{name_text(name)}={pairs[-1].formula}"
    return pairs


def _sure_pairs(
    responses: Responses, variables: Sequence[Variable]
) -> Iterator[tuple[float, tuple[Variable, Variable], tuple[str, str, str] | None]]:
    """A pair's part is the second difference of the prediction from a typical row, less what two curves can draw of it.

    It is in the target's own units, where a product is an interaction, or for classes in log-odds.
    """
    data, terms = responses.data, responses.sums[0]
    rows = np.arange(data.rows)[:: -(-data.rows // _ROWS)]
    in_units = responses.label is None and terms.form.link.scale != "linear"
    in_units = in_units and len(np.unique(data.y)) > 2
    together = {inputs_of(term) for term in responses.terms if all(each.kind != "missing" for each in term)}
    pairs = [
        pair
        for pair in combinations(variables, 2)
        if any({pair[0].column, pair[1].column} <= inputs for inputs in together)
        or (in_units and pair[1] in variables[:_LEADING])
    ]

    usual = responses.cells(rows)

    def held(*typical: Variable) -> Predicted:
        cells = responses.cells(rows, *((variable, variable.typical) for variable in typical)) if typical else usual
        cells.borrow(usual, [variable.column for variable in typical])
        if in_units:
            return responses.predicted(cells)
        return Predicted(terms.coefficients @ (design := terms.design(cells)), design)

    whole, alone = held(), {variable: held(variable) for variable in {one for pair in pairs for one in pair}}
    target = data.y if responses.label is None else 1.0 * (data.y == responses.label)
    unit = (target / (size := np.abs(target).max())).std() * size
    # From the scale of the sum to deviations of the target.
    stretch = (1.0 if in_units else responses.predicted(usual).slopes[0]) / unit
    for pair in pairs:
        corners = whole, held(*pair), alone[pair[0]], alone[pair[1]]
        values, slopes = (one + other - first - second for one, other, first, second in zip(*corners, strict=True))
        roots = np.sqrt(responses.weights[rows] * (pair[0].seen & pair[1].seen)[rows]) * stretch
        curves = np.vstack([np.ones(len(rows)), *(_curves(each.values[rows], each.is_category, 8) for each in pair)])
        own = _left(values, curves, roots)
        strength = min(float(own @ own / responses.weights[rows].sum()), 1.0)
        error = np.linalg.norm(responses.root @ (slopes @ (own * roots)))
        if _is_aliased(own, data.x[rows].T, roots):
            continue
        if strength >= _LEAST_STRENGTH and (own @ own) ** 2 > (_SURE + 4 * np.log(len(variables))) * error**2:
            left = {name: _left(values, np.vstack([curves, lines]), roots) for name, lines in _combinations(pair, rows)}
            best = min(left, key=lambda name: np.linalg.norm(left[name]), default=None)
            yield strength, pair, best if best and left[best] @ left[best] < (1 - _ACCOUNTS) * own @ own else None


def _is_aliased(own: Array, inputs: Array, roots: Array) -> bool:
    """In a fractional design, a product of two factors may be the very column of a third."""
    lines = inputs / np.abs(inputs).max(axis=1, keepdims=True, initial=1e-300)
    lines = (lines - lines.mean(axis=1, keepdims=True)) * roots
    return bool(((lines @ own) ** 2 > 0.999 * (lines**2).sum(axis=1) * (own @ own)).any())


def _curves(values: Array, is_category: bool, waves: int) -> Array:
    """No more of them than a few rows could tell from a pair."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    if is_category:
        return 1.0 * (values == np.c_[list(Axis.of_category(known).levels)])
    axis = Axis.of_number(known)
    values = np.where(np.isfinite(values), values, axis.middle)
    count = min(axis.distinct - 2, len(values) // 10 + 1)
    return np.vstack([axis.line(values), *cosines(axis.places(values), waves)[:count]])


def _left(values: Array, lines: Array, roots: Array) -> Array:
    return (values - np.linalg.lstsq((lines * roots).T, values * roots)[0] @ lines) * roots


def _combinations(pair: tuple[Variable, Variable], rows: Array) -> Iterator[tuple[tuple[str, str, str], Array]]:
    """Their product, and each ratio whose divisor cannot be zero; with a curve of it."""
    if all(variable.axis == "number" and _coarseness(variable) <= 1 for variable in pair):
        one, other = sorted(pair, key=lambda variable: variable.column)
        for left, operator, right in (one, "*", other), (one, "/", other), (other, "/", one):
            above, below = (each.values[rows] / np.nanmax(np.abs(each.values)) for each in (left, right))
            if operator == "*" or not np.nanmin(right.values) <= 0 <= np.nanmax(right.values):
                combined = above * below if operator == "*" else above / below
                yield (left.name, operator, right.name), _curves(combined, False, 3)


def _coarseness(variable: Variable) -> int:
    """The finer input of a pair goes along the axis. A category of many levels cannot be the slices, though."""
    distinct = len(np.unique(variable.values[variable.seen]))
    return 3 if distinct == 2 else 2 if variable.is_category else 1 if distinct <= _SLICES else 0


def _slices(responses: Responses, across: Variable, other: Variable) -> list[Slice]:
    """Each spans only the values that the first input has in the rows near it."""
    both = np.flatnonzero(across.seen & other.seen)
    x, z = across.values[both], other.values[both]
    if _coarseness(other):
        givens = np.intersect1d(common_levels(other, _SLICES), z)
        near = [z == given for given in givens]
    else:
        givens = np.unique(np.quantile(z, [0.1, 0.5, 0.9], method="nearest"))
        givens = givens if len(givens) > 1 else np.array([z.min(), z.max()])
        near = [*(np.abs(z[:, None] / 2 - givens / 2).argmin(axis=1) == np.arange(len(givens))[:, None])]
    some, grids = both[:: -(-len(both) // _SLICE_ROWS)], []
    for rows in near:
        spread = np.unique(np.quantile(x[rows], np.linspace(0.03, 0.97, _POINTS), method="nearest"))
        grids.append(np.intersect1d(common_levels(across, _POINTS), x[rows]) if across.is_category else spread)
    counts = [*map(len, grids)]
    places = (np.repeat(each, len(some)) for each in (np.concatenate(grids), np.repeat(givens, counts)))
    cells = responses.cells(np.tile(some, sum(counts)), *zip((across, other), places, strict=True))
    means = np.average(responses.values(cells).reshape(-1, len(some)), axis=1, weights=responses.weights[some])
    return [
        Slice(given=other.place(given), at=[*map(across.place, grid)], values=values.tolist())
        for given, grid, values in zip(givens, grids, np.split(means, np.cumsum(counts)[:-1]), strict=True)
    ]

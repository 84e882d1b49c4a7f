"""Whether what formulas do not see predicts the target after all: a column that was set aside, or an input's gaps."""

import math
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.calendar import CYCLES, cycles_in
from varimp_tui.core.errors import DataError
from varimp_tui.core.responses import Classes
from varimp_tui.core.statistics import ranks_of
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.infer.dates import date_numbers, find_format
from varimp_tui.data.names import quoted
from varimp_tui.data.table import Table, level_codes, levels_of
from varimp_tui.syntax.printing import name_text

# A normal deviate with a tail of 1 in 10,000, and the least share of the variance that is worth a word.
_SURE, _LEAST_SHARE = 3.7, 0.02
_MOST_ROWS, _MOST_COLUMNS = 50_000, 50


def aside_warnings(table: Table, names: list[str], training: Array, data: Dataset) -> Iterator[str]:
    names = [name for name in names if table.kinds[name] not in ("constant", "empty")][:_MOST_COLUMNS]
    if not names:
        return
    some = slice(None, None, -(-data.rows // _MOST_ROWS))
    rows, (scores, weights) = table.take(np.flatnonzero(training)[some]), _scores(data, some)
    for name in names:
        share = max((_explained(groups, scores, weights) for groups in _groupings(rows, name)), default=0.0)
        if share >= _LEAST_SHARE:
            yield (
                f"{quoted(name)} was set aside, but predicts {quoted(data.target)}: about {share:.0%} of its "
                f"variation, which other inputs may explain too. {_advice(table, name)}"
            )


def with_telling_gaps(data: Dataset) -> tuple[Dataset, list[str]]:
    """Warns where it matters whether a number is missing.

    A formula would pick those rows out by a spike at the value that fills them. So where the known values show no
    effect, the gaps are filled with draws from them.
    """
    if data.gaps is None:
        return data, []
    some, x, warnings = slice(None, None, -(-data.rows // _MOST_ROWS)), data.x, []
    scores, weights = _scores(data, some)
    for at in np.flatnonzero(data.gaps.any(axis=0))[:_MOST_COLUMNS]:
        gaps, name = data.gaps[:, at], data.inputs[at].name
        known, values = ~gaps[some], data.x[some, at]
        if np.ptp(data.x[gaps, at]) or _explained(known, scores, weights) < _LEAST_SHARE:
            continue
        if any(np.array_equal(column, known) or np.array_equal(column, ~known) for column in data.x[some].T):
            continue
        if not any(_explained(groups, scores[:, known], weights[known]) for groups in _stretches(values[known])):
            x = np.array(x, order="F") if x is data.x else x
            x[gaps, at] = np.random.default_rng(0).choice(x[~gaps, at], int(gaps.sum()))
        rule = shlex.quote(visible(f'{name_text(f"no_{name}")}={name_text(name)}==""'))
        warnings.append(
            f"Whether {quoted(name)} is missing predicts {quoted(data.target)}. The forest and the verdict see that. "
            f"To let formulas see it too, pass --column {rule}."
        )
    return replace(data, x=x), warnings


def _scores(data: Dataset, rows: slice) -> tuple[Array, Array]:
    """The target's ranks or its classes' indicators, a line each, and the weights."""
    response = data.response.take(rows)
    scores = response.indicators.T if isinstance(response, Classes) else ranks_of(response.y)[None]
    return scores, np.ones(len(response.y)) if response.weights is None else response.weights


def _advice(table: Table, name: str) -> str:
    kind = table.kinds[name]
    if kind == "flag":
        return "To use it, pass --impute auto."
    as_kind = "number" if table.is_numeric(name) else "date" if kind == "date" else "category"
    use = f"To use it, pass --kind {shlex.quote(visible(name) + '=' + as_kind)}"
    if kind == "identifier":
        together = f"if rows that share it belong together, pass --group-by {shlex.quote(visible(name))}"
        return f"{use}; {together}; if they follow in time, pass --ordered."
    return f"{use}."


def _groupings(table: Table, name: str) -> Iterator[Array]:
    """Ways to sort the rows into groups by this column: by label, by stretch of its range, and by its cycles."""
    labels = table.labels(name)
    yield level_codes(labels, levels_of(labels))
    if table.is_numeric(name):
        yield from _stretches(table.numbers(name))
    elif table.kinds[name] == "date":
        with suppress(DataError):
            days = date_numbers(labels, find_format(name, labels, table.settings.date_format))
            yield from _stretches(days)
            for cycle in cycles_in(days[np.isfinite(days)]) if np.isfinite(days).any() else ():
                yield from _stretches(CYCLES[cycle](days))


def _stretches(values: Array) -> Iterator[Array]:
    for count in (4, 16):
        yield np.where(np.isnan(values), np.nan, np.floor(ranks_of(values) * count))


def _explained(groups: Array, scores: Array, weights: Array) -> float:
    """The adjusted R² of the groups' means, if an F test (in Paulson's normal form) is sure of it; else 0."""
    _, codes, sizes = np.unique(np.nan_to_num(groups, nan=-1), return_inverse=True, return_counts=True)
    # A group of one says nothing, and all such rows make one group.
    codes = np.unique(np.where(sizes[codes] > 1, codes, -1), return_inverse=True)[1]
    masses, centred = np.bincount(codes, weights), scores - np.average(scores, axis=1, weights=weights, keepdims=True)
    total = float(np.sum(weights * centred**2))
    between, within = len(masses) - 1, len(codes) - len(masses)
    if not (between and within and total):
        return 0.0
    share = sum(float(np.sum(np.bincount(codes, weights * line) ** 2 / masses)) for line in centred) / total
    # What chance alone gives: between / (rows − 1), if the rows count alike.
    own = weights @ weights / weights.sum()
    chance = (np.sum(np.bincount(codes, weights**2) / masses) - own) / (weights.sum() - own)
    root = (share / chance * (1 - chance) / max(1 - share, 1e-12)) ** (1 / 3)
    a, b = 2 / (9 * between), 2 / (9 * within)
    return (share - chance) / (1 - chance) if ((1 - b) * root - (1 - a)) / math.sqrt(a + b * root**2) > _SURE else 0.0

"""Inputs that only restate the target: a copy of it, its logarithm, or its ratio to another input."""

import re
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.messages import advice, detail, remedy
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import folded, quoted
from varimp_tui.data.prepare.glance import Glance, harmonics, stretches

# The share of the variance that rounding to three or four digits may leave.
_ROUNDING = 2e-4
_FEWEST_ROWS, _MOST_ROWS = 12, 2000
_MOST_PAIRED, _MOST_CAUSES = 1000, 6
# A normal deviate with a tail of 1 in 500.
_CLEAR = 2.9


class Leak(NamedTuple):
    column: int
    # What it is of the target.
    words: str
    # The other input, in quotes, if it restates the target only together with one.
    partner: str = ""

    @property
    def is_copy(self) -> bool:
        return not self.partner


def restatements(glance: Glance) -> list[Leak]:
    data, rows = glance.data, glance.rows[:: -(-len(glance.rows) // _MOST_ROWS)]
    x, y = data.x.T[:, rows], data.y[rows]
    if len(y) < _FEWEST_ROWS or len(x) < 2:
        return []
    if data.gaps is not None:
        x[data.gaps[rows].T] = np.nan
    is_category = np.array([column.kind == "category" for column in data.inputs])
    found = {at: "a copy of it" for at in range(len(x)) if (data.classes or is_category[at]) and _relabels(x[at], y)}
    if not data.classes:
        x[is_category] = np.nan
        with np.errstate(all="ignore"):
            lines = [("a copy of it", _unexplained(x, y)), ("its exponential", _unexplained(np.log(x), y))]
            lines += [("its logarithm", _unexplained(x, logs) * _width(logs)) for logs in (np.log(y), np.log1p(y))]
            for words, left in lines:
                found = dict.fromkeys(np.flatnonzero(left < _ROUNDING).tolist(), words) | found
            if not found:
                ratio = _ratio(data, np.log(np.abs(x[:_MOST_PAIRED])), np.log(np.abs(y)))
                return [Leak(at, f"a ratio or product of the target and {other}", other) for at, other in ratio.items()]
    return [Leak(at, words) for at, words in found.items()]


def is_explained_without(glance: Glance, copies: list[int]) -> bool:
    """Whether other inputs explain the target, and are no mere proxies of its `copies`.

    Among rows with the same target, more of one cause means less of another. Proxies show no such trade. Failing that,
    a copy gives itself away by bearing the target's name, or by being other labels for its classes.
    """
    glance, effects = glance.without(copies), []
    for column in glance.leaders[:_MOST_CAUSES]:
        values, is_category = glance.x[column], glance.data.inputs[column].kind == "category"
        if any(
            glance.explained(each, glance.scores, _CLEAR) for each in ([values] if is_category else stretches(values))
        ):
            effects.append((glance.scores - glance.left_by([glance.curves(column)], glance.scores))[0])
    if not effects:
        return False
    target = _words(glance.data.target)
    if glance.data.classes or all(target < _words(glance.data.inputs[at].name) for at in copies):
        return True
    if len(effects) < 2:
        return False
    own = glance.left_by([harmonics(glance.scores[0], min(8, len(glance.rows) // 10))], np.array(effects))
    return bool(np.corrcoef(own + 1e-12 * np.eye(*own.shape)).min() * len(glance.rows) ** 0.5 < -_CLEAR)


def restating(data: Dataset, leak: Leak) -> str:
    return f"restates {quoted(data.target)}: it is {leak.words}, perhaps in other units."


def leak_warning(data: Dataset, leak: Leak) -> str:
    name = data.inputs[leak.column].name
    return (
        f"{quoted(name)} {restating(data, leak)}"
        + detail("If it was worked out from the target, it hides the real drivers.")
        + detail(f"But {leak.partner} may be the one that was worked out.") * (not leak.is_copy)
        + advice("To leave it out, {}.", remedy("exclude", name))
    )


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _width(logs: Array) -> float:
    """The variance, if above 1: in a wide range of logarithms, even a factor of two would pass for rounding."""
    return max(float(np.var(logs[np.isfinite(logs)])), 1.0) if np.isfinite(logs).any() else 1.0


def _relabels(column: Array, y: Array) -> bool:
    """Whether the two sort the rows into the same few sets."""
    column, y = column[np.isfinite(column)], y[np.isfinite(column)]
    levels = len(np.unique(y))
    return 1 < levels <= len(y) / 4 and len(np.unique(column)) == levels == len(np.unique(column + 1j * y))


def _unexplained(lines: Array, y: Array) -> Array:
    """1 − R² of a straight line through each of `lines` and `y`; NaN unless most rows have both."""
    known = np.isfinite(lines) & np.isfinite(y)
    counts = known.sum(axis=1, keepdims=True)
    a, b = (np.where(known, each, 0.0) for each in (lines, y))
    a, b = (each / np.abs(each).max(axis=1, keepdims=True) for each in (a, b))
    a, b = (known * (each - each.sum(axis=1, keepdims=True) / counts) for each in (a, b))
    left = 1 - np.sum(a * b, axis=1) ** 2 / (np.sum(a * a, axis=1) * np.sum(b * b, axis=1))
    # A few far rows can make any two columns look alike, so the bulk of the rows must agree too.
    errors = np.abs(b - a * (np.sum(a * b, axis=1) / np.sum(a * a, axis=1))[:, None])
    spread = np.subtract(*np.quantile(b, [0.9, 0.1], axis=1))
    agrees = np.quantile(errors, 0.8, axis=1) <= _ROUNDING**0.5 * spread
    return np.where((counts[:, 0] > len(y) / 2) & agrees, left, np.nan)


def _ratio(data: Dataset, logs: Array, log_y: Array) -> dict[int, str]:
    """Of two inputs whose product or quotient is the target, the one that looks derived, with the other's name."""
    whole = np.isfinite(log_y)
    columns = np.flatnonzero(np.isfinite(logs[:, whole]).mean(axis=1) > 0.5)
    if whole.sum() < _FEWEST_ROWS or len(columns) < 2:
        return {}
    logs, log_y = logs[columns][:, whole], log_y[whole]
    known = np.isfinite(logs)
    logs, counts = np.where(known, logs, 0.0), known @ known.T.astype(float)
    for sign in 1, -1:
        # The variance of log y − log a ∓ log b, for all pairs at once, over the rows that have both.
        rest, other = known * (log_y - logs), sign * logs
        sums = rest @ known.T - known @ other.T
        squares = rest**2 @ known.T - 2 * rest @ other.T + known @ (other**2).T
        left = np.where(counts >= len(log_y) / 4, squares / counts - (sums / counts) ** 2, np.inf)
        np.fill_diagonal(left, np.inf)
        pair = np.unravel_index(left.argmin(), left.shape)
        if left[pair] < _ROUNDING * min(log_y.var(), *(logs[at][known[at]].var() for at in pair)):
            one, two = sorted(columns[list(pair)].tolist(), key=lambda at: _looks_derived(data, at), reverse=True)
            partner = quoted(data.names[two])
            return {one: partner}
    return {}


def _looks_derived(data: Dataset, at: int) -> tuple[bool, int]:
    """The rows cannot tell. A derived column tends to hold the target's name, and come later."""
    name = folded(data.names[at])
    return folded(data.target) in name or "per" in name.split("_"), at

"""The experiments to run next: toward a goal, or to settle what is undecided."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.decisions.goal import Goal
from varimp_tui.decisions.region import Region
from varimp_tui.decisions.surfaces import outline

DRAWS = 200
_CANDIDATES, _PARENTS = 800, 30
# How far, in shares of its range, a setting is moved from that of a promising row.
_REACHES = (0.05, 0.15, 0.4)
# What is known of a coefficient before any row, in rows.
_PRIOR = 0.1
# What a square counts for beside a line.
_BENDS = 0.5
_REPEATED = 0.5
Draws = Callable[[Array], Array]


def improving(draws: Draws, goal: Goal, region: Region, count: int) -> Array:
    """Each is the run that is expected to improve most on the best of the rows and of the runs before it.

    That is expected improvement for a batch (Ginsbourger and others), over `draws` of the predictions.
    """
    random, rows = np.random.default_rng(0), region.rows()

    def merits(x: Array) -> tuple[Array, Array]:
        drawn = draws(x)
        shortfall = sum(goal.shortfalls(x, drawn), np.zeros((DRAWS, len(x))))
        return goal.merit(x, drawn) + np.zeros_like(shortfall), shortfall

    merit, shortfall = merits(rows)
    known = merit[np.isfinite(merit)]
    worst, spread = (known.min(), known.std() or 1.0) if len(known) else (0.0, 1.0)

    def worth(merit: Array, shortfall: Array) -> Array:
        """To miss a condition is worse than any row. Between those that miss alike, the goal still decides."""
        merit = np.maximum(merit, worst - spread)
        return np.where(shortfall > 0, worst - spread * (2 + shortfall) + 1e-3 * (merit - worst), merit)

    best, x = worth(merit, shortfall).max(axis=1, keepdims=True), region.allowed(rows)
    worths = worth(*merits(x))
    for fresh in _scattered(region, region.columns, _CANDIDATES // 2, random), np.empty((0, x.shape[1])):
        parents = x[np.argsort(-_promise(worths, best))[:_PARENTS]]
        near = parents[random.integers(len(parents), size=_CANDIDATES)]
        reaches = random.choice(_REACHES, (_CANDIDATES, 1)) * (region.high - region.low)
        near[:, region.free] += (reaches * random.standard_normal(near.shape))[:, region.free]
        fresh = region.allowed(np.vstack([near, fresh]))
        strangeness = region.strangeness(fresh)
        fresh = fresh[strangeness <= np.sort(strangeness)[_PARENTS]]
        x, worths = np.vstack([x, fresh]), np.hstack([worths, worth(*merits(fresh))])
    # The rows themselves only led the way.
    kept = len(rows) + np.unique(x[len(rows) :, region.columns], axis=0, return_index=True)[1]
    x, worths, chosen = x[kept], worths[:, kept], list[int]()
    for _ in range(count):
        promise = _promise(worths, best)
        promise[chosen[len(chosen) // len(x) * len(x) :]] = -np.inf
        chosen.append(int(promise.argmax()))
        best = np.maximum(best, worths[:, chosen[-1:]])
    return x[chosen]


def _promise(worths: Array, best: Array) -> Array:
    """The expected improvement. Among those with none, the nearest to one comes first."""
    gains = worths - best
    return np.maximum(gains, 0).mean(axis=0) + 1e-6 * gains.mean(axis=0)


def candidates(region: Region, varied: Sequence[int], like_rows: bool) -> Array:
    """Rows with the `varied` inputs at their ends or middle, regardless of the rest, which is what parts twins."""
    random = np.random.default_rng(0)
    x = region.allowed(_scattered(region, region.sources(varied), 4 * _CANDIDATES, random, levels=3))
    x = x[np.unique(x[:, region.columns], axis=0, return_index=True)[1]]
    if not like_rows:
        return x
    return x[(strangeness := region.strangeness(x)) <= np.quantile(strangeness, 0.1)]


def settling(region: Region, x: Array, doubtful: Sequence[int], count: int) -> Array:
    """Those of the runs `x` that most lower the variance of the `doubtful` inputs' effects (A-optimal)."""
    data, random = region.data, np.random.default_rng(0)
    rows = data.x[:: -(-data.rows // 5000)]
    lines, weights = [np.ones((1, len(rows) + len(x)))], [0.0]
    for column in region.watched:
        shapes = (1, _BENDS) if len(np.unique(rows[:, column])) > 2 else (1,)
        for weight, block in zip(shapes, outline(data, column, np.vstack([rows, x])), strict=False):
            lines.append(block)
            weights += [weight * (column in doubtful)] * len(block)
    known, offered = np.split(np.vstack(lines), [len(rows)], axis=1)
    information = known @ known.T + _PRIOR * np.eye(len(known))

    def best_beside(others: list[int]) -> int:
        pulls = np.linalg.solve(information + offered[:, others] @ offered[:, others].T, offered)
        gains = weights @ pulls**2 / (1 + np.sum(offered * pulls, axis=0))
        # A run is repeated only where that tells clearly more than a new one.
        gains[others] *= _REPEATED
        return int(gains.argmax())

    chosen = list[int]()
    for _ in range(count):
        chosen.append(best_beside(chosen))
    for at in range(count):
        chosen[at] = best_beside(chosen[:at] + chosen[at + 1 :])
    return x[random.permutation(chosen)]


def _scattered(
    region: Region, columns: Sequence[int], count: int, random: np.random.Generator, levels: int = 41
) -> Array:
    rows = region.rows()
    x = rows[random.integers(len(rows), size=count)]
    for column in columns:
        # Few levels are those of a design, and more of the same fit in with it.
        tried = np.unique(region.data.x[:, column])
        x[:, column] = random.choice(tried if len(tried) <= levels <= 3 else region.grid(column, levels), count)
    return x

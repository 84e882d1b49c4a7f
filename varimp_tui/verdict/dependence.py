"""Rows that belong together, or follow in time, share part of their errors. Tests take that part out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.plan import Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.terms import clipping_limit

HIGHEST_ORDER = 16


def with_dependence(sample: Sample, plan: Plan, errors: Array) -> Plan:
    """The plan with what these errors share. They must be held-out errors: a fit hides slow drift."""
    errors = errors - np.median(errors)
    # Wide, since clipping a drift would make it look like rest.
    limit = 2 * clipping_limit(errors)
    errors = standardised(np.clip(errors, -limit, limit))
    if sample.data.groups is not None:
        return replace(plan, intraclass=intraclass_of(sample.data.groups, errors))
    return replace(plan, autoregression=_autoregression(errors))


def whitened(sample: Sample, plan: Plan, values: Array) -> Array:
    """Without the part that a row shares with its group, or with the rows before it, along the last axis."""
    if plan.autoregression:
        start, fresh = len(plan.autoregression), values.copy()
        for lag, weight in enumerate(plan.autoregression, 1):
            fresh[..., lag:] -= weight * values[..., :-lag]
        fresh[..., :start] = 0
        return fresh
    if plan.intraclass and (groups := sample.data.groups) is not None:
        return within_groups(groups, plan.intraclass, values)
    return values


def within_groups(groups: Array, intraclass: float, values: Array) -> Array:
    sizes = np.bincount(groups)
    shared = 1 - np.sqrt((1 - intraclass) / (1 - intraclass + intraclass * sizes))
    return values - (sums_by(groups, values) * (shared / sizes))[..., groups]


def sums_by(units: Array | None, values: Array) -> Array:
    """The sum over each unit, along the last axis; the values themselves if rows stand alone."""
    if units is None:
        return values
    order = np.argsort(units, kind="stable")
    return np.add.reduceat(values[..., order], np.flatnonzero(np.diff(units[order], prepend=-1)), axis=-1)


def intraclass_of(groups: Array, errors: Array) -> float:
    """Of standardised errors."""
    sizes = np.bincount(groups)
    if len(sizes) == len(errors):
        return 0.0
    within = errors @ errors - (sums_by(groups, errors) ** 2 / sizes).sum()
    return float(np.clip(1 - within / (len(errors) - len(sizes)), 0, 0.995))


def _autoregression(errors: Array) -> tuple[float, ...]:
    """Of the order that Akaike's criterion picks."""
    longest = min(HIGHEST_ORDER, max(len(errors) // 20, 1))
    past = np.column_stack([errors[longest - lag : -lag] for lag in range(1, longest + 1)])
    now = errors[longest:]

    def criterion(weights: Array) -> float:
        return len(now) * np.log(np.mean((now - past[:, : len(weights)] @ weights) ** 2) + 1e-12) + 2 * len(weights)

    weights = min((np.linalg.lstsq(past[:, :order], now)[0] for order in range(longest + 1)), key=criterion)
    if weights.sum() > 0.5:
        # A short series understates how far it can drift, so the slowest changes are trusted half as much.
        weights = weights + (1 - weights.sum()) / 2 / len(weights)
    return tuple(weights.tolist())

"""Small tables, and the verdict on them."""

from dataclasses import replace

import numpy as np

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.drivers import stage as drivers
from varimp_tui.verdict import stage as verdict


def draws(rows, columns, seed=0):
    """Standard normal columns, each of which is a row of the result."""
    return np.random.default_rng(seed).normal(size=(columns, rows))


def table(y, groups=None, ordered=False, **columns):
    """Columns of whole numbers are categories."""
    inputs = tuple(
        Input(name, "category", tuple(map(str, range(values.max() + 1)))) if values.dtype.kind == "i" else Input(name)
        for name, values in columns.items()
    )
    data = Dataset.of(np.column_stack(list(columns.values())), y)
    return replace(data, inputs=inputs, groups=groups, ordered=ordered)


def run_verdict(data, settings, work, forest=None, symbolic=None):
    return verdict.run(data, settings, work, drivers.run(data, settings, work), lambda: forest, lambda: symbolic)


def verdict_on(data, forest=None, symbolic=None, **settings):
    return run_verdict(data, make_settings(settings), SerialWork(data), forest, symbolic).findings


def roles(findings):
    return {name: judgement.role for name, judgement in findings.verdict.items()}

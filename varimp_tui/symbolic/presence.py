"""Importance from the inputs that a set of models uses (thesis §4.3.1)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.symbolic.kernels.layout import BLOCK, Sample

# An input is inert in a model if shuffling it moves the predictions by less than this share of the model's own
# squared error, or of the target's variance.
_INERT_IN_ERROR = 1e-4
_INERT_IN_VARIANCE = 1e-18


class Probed(NamedTuple):
    """A model of either search."""

    error: float
    complexity: int
    columns: list[int]
    # On the scale of the target.
    values: Callable[[Sample], Array]


def probe_of(sample: Sample) -> Sample:
    """A copy of its first rows."""
    rows = min(len(sample.y), 2 * BLOCK)
    x, logs = (values[:, :rows].copy() for values in (sample.x, sample.logs))
    return Sample(x, logs, sample.y[:rows], sample.weight[:rows] * np.sqrt(len(sample.y) / rows), sample.columns)


def presence_measures(
    population: Sequence[Probed], archive: Sequence[Probed], probe: Sample, settings: SymbolicSettings, inputs: int
) -> list[Array]:
    """Presence and fitness over an evolution's last models, and fitness over its front."""
    front: list[Probed] = []
    for model in sorted(archive, key=lambda model: (model.complexity, model.error)):
        if not front or model.error <= front[-1].error:
            front.append(model)
    whole = presence_and_fitness([*population, *archive], probe, settings, inputs)
    return [*whole, presence_and_fitness(front, probe, settings, inputs)[1]]


def presence_and_fitness(
    models: Sequence[Probed], probe: Sample, settings: SymbolicSettings, input_count: int
) -> tuple[Array, Array]:
    """Equations 4.5 and 4.6, with R² as fitness, over the models within the settings' bounds."""
    if settings.max_error is not None:
        models = [model for model in models if model.error <= settings.max_error]
    if settings.max_complexity is not None:
        models = [model for model in models if model.complexity <= settings.max_complexity]
    presence, fitness = np.zeros(input_count), np.zeros(input_count)
    for model in models:
        is_active = shuffle_changes(model, probe) > max(_INERT_IN_ERROR * model.error, _INERT_IN_VARIANCE)
        if len(inputs := np.unique(probe.columns["input"][is_active])):
            presence[inputs] += 1 / len(models)
            fitness[inputs] += max(1 - model.error, 0.0) / len(inputs) / len(models)
    return presence, fitness


def shuffle_changes(model: Probed, probe: Sample) -> Array:
    """For each column, the share of the target's variance by which shuffling it moves the model, at most 1.

    The probe is changed and put back.
    """
    before, changes = model.values(probe), np.zeros(len(probe.x))
    for column in model.columns:
        x, logs = probe.x[column].copy(), probe.logs[column].copy()
        probe.x[column], probe.logs[column] = x[::-1], logs[::-1]
        with np.errstate(all="ignore"):
            change = (model.values(probe) - before) * probe.weight
            # A column that the probe shows no other value of, such as a rare level, gets the benefit of the doubt.
            changes[column] = 1.0 if (x == x[::-1]).all() else np.fmin(change @ change, 1.0)
        probe.x[column], probe.logs[column] = x, logs
    return changes

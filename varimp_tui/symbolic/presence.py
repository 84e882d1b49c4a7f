"""Importance from the inputs that a set of models uses (thesis §4.3.1)."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.genomes import columns_in, values_of
from varimp_tui.symbolic.kernels.layout import BLOCK, Genome, Sample

# An input is inert in a model if shuffling it moves the predictions by less than this share of the model's own
# squared error, or of the target's variance.
_INERT_IN_ERROR = 1e-4
_INERT_IN_VARIANCE = 1e-18


def presence_and_fitness(genomes: Array, sample: Sample, breeder: Breeder, input_count: int) -> tuple[Array, Array]:
    """Equations 4.5 and 4.6, with R² as fitness, over the genomes within the settings' bounds."""
    settings = breeder.settings
    if settings.max_error is not None:
        genomes = genomes[genomes["error"] <= settings.max_error]
    if settings.max_complexity is not None:
        genomes = genomes[genomes["complexity"] <= settings.max_complexity]
    rows = min(len(sample.y), 2 * BLOCK)
    x, logs = (values[:, :rows].copy() for values in (sample.x, sample.logs))
    probe = Sample(x, logs, sample.y[:rows], sample.weight[:rows] * np.sqrt(len(sample.y) / rows), sample.columns)
    presence, fitness = np.zeros(input_count), np.zeros(input_count)
    for genome in genomes:
        if inputs := active_inputs(genome, probe, breeder):
            presence[inputs] += 1 / len(genomes)
            fitness[inputs] += max(1 - genome["error"], 0.0) / len(inputs) / len(genomes)
    return presence, fitness


def active_inputs(genome: Genome, probe: Sample, breeder: Breeder) -> list[int]:
    """The inputs on which the genome's values depend. The probe is changed and put back."""
    before = values_of(genome, probe, breeder.bench)
    least = max(_INERT_IN_ERROR * genome["error"], _INERT_IN_VARIANCE)
    active = set()
    for column in columns_in(genome):
        x, logs = probe.x[column].copy(), probe.logs[column].copy()
        probe.x[column], probe.logs[column] = x[::-1], logs[::-1]
        with np.errstate(all="ignore"):
            change = (values_of(genome, probe, breeder.bench) - before) * probe.weight
            # A column that the probe shows no other value of, such as a rare level, gets the benefit of the doubt.
            if not change @ change <= least or (x == x[::-1]).all():
                active.add(int(probe.columns["input"][column]))
        probe.x[column], probe.logs[column] = x, logs
    return sorted(active)

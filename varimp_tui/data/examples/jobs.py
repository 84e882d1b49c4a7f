"""Made-up tables in everyday units, one for each worked page of the manual."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.random import Generator

from varimp_tui.core.arrays import Array, Arrays


def moulding(rng: Generator) -> Arrays:
    """Batches of a plastic part. The nozzle follows the melt's temperature, and the cycle follows the cooling."""
    rows = 300
    melt, hold, cooling = rng.uniform(210, 250, rows), rng.uniform(400, 700, rows), rng.uniform(12, 30, rows)
    regrind, supplier = rng.uniform(0, 30, rows), rng.choice(["north", "south", "west"], rows)
    strength = 48 - 0.015 * (melt - 234) ** 2 + 0.012 * (hold - 550) - 0.2 * regrind - 2 * (supplier == "west")
    return {
        "melt_temp": melt.round(1),
        "nozzle_temp": rng.normal(melt - 8, 5).round(1),
        "mould_temp": rng.normal(55, 6, rows).round(1),
        "hold_pressure": hold.round(),
        "screw_speed": rng.normal(120, 15, rows).round(),
        "cooling_time": cooling.round(1),
        "cycle_time": rng.normal(cooling + 14, 1.5).round(1),
        "regrind": regrind.round(1),
        "humidity": rng.uniform(30, 70, rows).round(),
        "supplier": supplier,
        "shift": rng.choice(["early", "late", "night"], rows),
        "strength": rng.normal(strength, 1).round(1),
    }


def reaction(rng: Generator) -> Arrays:
    """A face-centred central composite design in four factors with six centre runs. Stirring does nothing."""
    corners = np.array(list(product((-1, 1), repeat=4)))
    design = np.vstack([corners, np.eye(4), -np.eye(4), np.zeros((6, 4))])
    heat, time, catalyst, stirring = rng.permutation(design).T
    converted = 80 + 4 * heat - 7 * heat**2 + 3 * time - 3 * heat * time + 2.5 * catalyst
    return {
        "temperature": 160 + 20 * heat,
        "minutes": 60 + 30 * time,
        "catalyst": 2 + catalyst,
        "stirring": 300 + 100 * stirring,
        "yield": rng.normal(converted, 0.8).round(1),
    }


def dryer(rng: Generator) -> Arrays:
    """Hourly readings. The feed acts three hours later and the air at once; the other columns only wander."""
    rows, delay = 720, 3
    feed, air, fan, outdoor, level = (_wandering(rng, rows + delay, memory) for memory in (0.8, 0.8, 0.8, 0.97, 0.9))
    moisture = 8 + 0.9 * feed[:-delay] - 0.6 * air[delay:] + 0.25 * _wandering(rng, rows, 0.5)
    hours = np.datetime64("2024-03-01T00:00") + np.arange(rows) * np.timedelta64(1, "h")
    return {
        "time": np.char.replace(hours.astype(str), "T", " "),
        "feed_rate": (20 + 2 * feed[delay:]).round(2),
        "air_temp": (140 + 6 * air[delay:]).round(1),
        "fan_speed": (900 + 40 * fan[delay:]).round(),
        "outdoor_temp": (9 + 4 * outdoor[delay:]).round(1),
        "silo_level": (55 + 10 * level[delay:]).round(1),
        "moisture": moisture.round(2),
    }


def _wandering(rng: Generator, rows: int, memory: float) -> Array:
    """A series of variance 1, in which each value keeps the share `memory` of the one before."""
    series = rng.standard_normal(rows)
    for row in range(1, rows):
        series[row] = memory * series[row - 1] + np.sqrt(1 - memory**2) * series[row]
    return series


def curing(rng: Generator) -> Arrays:
    """Three specimens of two glues at each age. Both end equally strong, and one gets there in half the time."""
    hours = np.tile(np.repeat([1.0, 2, 3, 5, 8, 12, 18, 24, 36, 48], 3), 2)
    glue = np.repeat(["standard", "rapid"], len(hours) // 2)
    strength = 24 * (1 - np.exp(-hours / np.where(glue == "rapid", 5, 10)))
    return {"glue": glue, "hours": hours, "strength": rng.normal(strength, 0.6).round(1)}

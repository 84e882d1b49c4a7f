"""The cycles behind a date, which is a number of days since 1970."""

import math

import numpy as np

from varimp_tui.core.arrays import Array

YEAR = 365.2425


def season(days: Array) -> Array:
    """The time of year as an angle, from 0 at New Year."""
    return math.tau / YEAR * np.mod(days, YEAR)


def weekday(days: Array) -> Array:
    """From 1 for Monday to 7 for Sunday."""
    return np.mod(np.floor(days) + 3, 7) + 1


def weekend(days: Array) -> Array:
    return np.floor((weekday(days) - 1) / 5)


def hour(days: Array) -> Array:
    return 24 * np.mod(days, 1)


CYCLES = {"season": season, "weekday": weekday, "hour": hour}


def cycles_in(days: Array) -> tuple[str, ...]:
    """Those that vary and come round again. Any other would only repeat the trend."""
    periods = {"season": YEAR, "weekday": 7, "hour": 1}
    return tuple(name for name, cycle in CYCLES.items() if np.ptp(days) > periods[name] and np.ptp(cycle(days)) > 1e-6)


def cycle_terms(days: Array, cycles: tuple[str, ...]) -> list[Array]:
    """What a linear model needs of the cycles: two harmonics of the year and of the day, and each day of the week."""
    angles = [angle for name, angle in (("season", season(days)), ("hour", math.tau * days)) if name in cycles]
    waves = [wave(harmonic * angle) for angle in angles for harmonic in (1, 2) for wave in (np.sin, np.cos)]
    return waves + [(weekday(days) == day).astype(float) for day in range(1, 8) if "weekday" in cycles]

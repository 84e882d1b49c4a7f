"""Choosing between the conclusions of several readings."""

import math

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.symbolic.choice import OCCAM, Entry
from varimp_tui.symbolic.readings import Reading


def standing(reading: Reading, nats: float = math.inf, winner: Entry | None = None, effect: float = 1.0) -> Arrays:
    """`nats` and the design `effect` are of the weighted rows, given the reading's winner."""
    cost, constants = (0.0, 0) if winner is None else (winner.cost, winner.constants)
    figures = {"nats": nats, "cost": cost + reading.cost, "constants": constants, "effect": effect}
    return {name: np.array(value) for name, value in {**figures, "is_alike": reading.counts_rows_alike}.items()}


def best_of(conclusions: list[Arrays]) -> Arrays:
    """The shortest description decides between envelopes.

    A form from rows that were counted alike has paid for its description with their evidence. Under the weights it
    need only predict clearly better, by Akaike's criterion with the design effect.
    """
    if len(conclusions) == 1:
        return conclusions[0]
    effect, leaders = float(min(conclusions, key=lambda each: each["nats"])["effect"]), []
    for is_alike in (False, True):
        if rivals := [each for each in conclusions if each["is_alike"] == is_alike]:
            leaders.append(min(rivals, key=lambda each: each["nats"] / effect + each["cost"]))
    return min(leaders, key=lambda each: each["nats"] / effect + each["constants"] + OCCAM * each["is_alike"])

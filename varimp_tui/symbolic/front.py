"""The Pareto front of a search's formulas."""

import numpy as np

from varimp_tui.core.results.symbolic import Model
from varimp_tui.expression.assessment import EXACT_AS_PRINTED


def pareto_front(models: list[Model], chosen: Model) -> list[Model]:
    """In complexity and error, simplest first. A model that beats the chosen one in both owes that to its digits."""
    rivals = (model for model in models if model.complexity > chosen.complexity or model.error > chosen.error)
    front, least = [], np.inf
    for model in sorted([chosen, *rivals], key=lambda model: (model.complexity, model.error)):
        if model is chosen or (model.error < least and least > EXACT_AS_PRINTED):
            front.append(model)
            least = model.error
    return front


def entries_of(front: list[Model]) -> dict[str, int]:
    """The complexity at which each input is first used."""
    entries: dict[str, int] = {}
    for model in front:
        for name in model.variables:
            entries.setdefault(name, model.complexity)
    return entries

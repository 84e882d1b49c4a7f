"""The first task: the drivers of a target, or of one class against the rest, and how every other input stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import TypeAdapter

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.basis import basis_of
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.links import readings
from varimp_tui.model.prior import Prior
from varimp_tui.model.sample import CHOOSING_ROWS, sample_of
from varimp_tui.model.selection import renoised, row_weights, selected, target_of
from varimp_tui.model.terms import Term, inputs_of
from varimp_tui.verdict.standings import Standing, standings_of


@dataclass
class Choice:
    # None for a target of numbers.
    label: int | None
    # The place of the target's reading among those that it allows, by its scale and family.
    reading: tuple[str, str]
    # With the places of their variances.
    terms: list[tuple[Term, int]]
    # On a rough table, the one that a forest would drop last comes first.
    drivers: list[int]
    is_rough: bool
    # By about this much R², a refit of these terms would flatter them, since the same rows chose them.
    optimism: float
    # The correlation of errors within a group.
    intraclass: float
    standings: list[Standing] = field(default_factory=list)

    @property
    def has_formula(self) -> bool:
        return any(term[0].kind == "formula" for term, _ in self.terms)

    def refitted(self, data: Dataset, train: Array | None = None) -> Fit:
        """Its terms on the rows of a mask."""
        allowed = [*readings(target_of(data, self.label))]
        reading = next((one for one in allowed if one.name == self.reading), allowed[0])
        problem = Problem(Prior(basis_of(data)), reading, row_weights(data, train), data.units())
        return renoised(data, Fit(problem, dict(self.terms)), may_be_uneven=True)

    def without_standings(self) -> Choice:
        return replace(self, standings=[])


CHOICE = TypeAdapter(Choice)


def choose(data: Dataset, label: int | None, formulas: Sequence[str], alpha: float) -> Arrays:
    """A task."""
    sample = sample_of(data, CHOOSING_ROWS)
    selection = selected(sample, label, row_weights(sample), formulas, alpha)
    fit, drivers = selection.fit, list(selection.supports)
    choice = Choice(
        label=label,
        reading=fit.problem.reading.name,
        terms=[
            pair
            for pair in fit.variances.items()
            if pair[0] not in fit.problem.guesses and inputs_of(pair[0]) <= set(drivers)
        ],
        drivers=drivers,
        is_rough=selection.by_forest is not None,
        optimism=2 * fit.price / sample.rows * fit.unexplained,
        intraclass=fit.problem.noise.intraclass,
        standings=standings_of(selection, alpha),
    )
    return {"choice": np.array(CHOICE.dump_json(choice).decode())}

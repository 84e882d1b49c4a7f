"""The first task: the drivers of a target, or of one class against the rest, and how every other input stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import TypeAdapter

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.basis import basis_of
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.parts import Part, readings_of, row_weights
from varimp_tui.model.prior import Prior
from varimp_tui.model.sample import CHOOSING_ROWS, sample_of
from varimp_tui.model.selection import Selection, selected, with_position
from varimp_tui.model.spread import with_noise
from varimp_tui.model.terms import Term, inputs_of
from varimp_tui.verdict.standings import Standing, standings_of


@dataclass
class Choice:
    part: Part
    # As `Reading.name`.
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
    # Whether errors follow from those of the rows before.
    wanders: bool
    standings: list[Standing] = field(default_factory=list)

    @property
    def has_formula(self) -> bool:
        return any(term[0].kind == "formula" for term, _ in self.terms)

    def refitted(self, data: Dataset, train: Array | None = None) -> Fit:
        """Its terms on the rows of a mask."""
        allowed = [*readings_of(data, self.part)]
        reading = next((one for one in allowed if one.name == self.reading), allowed[0])
        problem = Problem(Prior(basis_of(data)), reading, row_weights(data, self.part, train), data.units())
        return with_noise(Fit(problem, dict(self.terms)), data, may_be_uneven=True)


CHOICES = TypeAdapter(list[Choice])


def choose(data: Dataset, part: Part, formulas: Sequence[str], alpha: float) -> Arrays:
    """A task."""
    sample = sample_of(data, CHOOSING_ROWS)
    selections = selected(with_position(sample, part), part, formulas, alpha)
    choices = [_choice(each, one, alpha / len(selections), len(sample.inputs)) for each, one in selections.items()]
    return {"choices": np.array(CHOICES.dump_json(choices).decode())}


def _choice(part: Part, selection: Selection, alpha: float, width: int) -> Choice:
    """Of the first so many inputs. A further one is the rows' position."""
    fit, drivers = selection.fit, [column for column in selection.supports if column < width]
    standings = standings_of(selection, alpha)[:width]
    for standing in standings:
        standing.twins = [twin for twin in standing.twins if twin < width]
        standing.leader = None if standing.leader == width else standing.leader
    terms = [(term, variance) for term, variance in fit.variances.items() if term not in fit.problem.guesses]
    return Choice(
        part=part,
        reading=fit.problem.reading.name,
        terms=[pair for pair in terms if inputs_of(pair[0]) <= set(drivers)],
        drivers=drivers,
        is_rough=selection.by_forest is not None,
        optimism=2 * fit.price / fit.problem.weights.sum() * fit.unexplained,
        intraclass=fit.problem.noise.intraclass,
        wanders=bool(fit.problem.noise.autoregression) or width in fit.inputs,
        standings=standings,
    )

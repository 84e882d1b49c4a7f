"""The drivers of a target, or of one class against the rest, and how every other input stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.standings import Standing, standings_of
from varimp_tui.model.basis import basis_of
from varimp_tui.model.evidence import Pool
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.parts import Part, readings_of, row_weights
from varimp_tui.model.prior import Prior
from varimp_tui.model.rough import seems_rough
from varimp_tui.model.sample import CHOOSING_ROWS, is_testable, sample_of
from varimp_tui.model.selection import Selection, by_formula, searched, selected, selected_by_terms, with_position
from varimp_tui.model.spread import with_noise
from varimp_tui.model.terms import Term, inputs_of

# The folds choose again if a refit would flatter the model by more R² than this.
MOST_OPTIMISM = 0.015
# A table is noisy if the terms leave more than this share of its variance.
_NOISY = 0.02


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
    # The drivers, from the one that would be missed most.
    ranking: list[int]
    # Whether so much is left unexplained that a formula is unlikely to win.
    is_noisy: bool
    # Of a noisy number: the mean size of the errors on unseen rows.
    typical_error: float | None
    standings: list[Standing] = field(default_factory=list)
    # As `Selection.is_surface`.
    is_surface: bool = False

    @property
    def is_settled(self) -> bool:
        """Whether the folds need not choose again."""
        return self.optimism <= MOST_OPTIMISM

    @property
    def has_formula(self) -> bool:
        return any(term[0].kind == "formula" for term, _ in self.terms)

    def refitted(self, data: Dataset, train: Array | None = None) -> Fit:
        """Its terms on the rows of a mask."""
        allowed = [*readings_of(data, self.part)]
        reading = next((one for one in allowed if one.name == self.reading), allowed[0])
        problem = Problem(Prior(basis_of(data)), reading, row_weights(data, self.part, train), data.units())
        return with_noise(Fit(problem, dict(self.terms)), data, may_be_uneven=True)


@dataclass
class Outcome:
    """Of one part of the target. A hurdle has two choices."""

    choices: list[Choice]
    # What a formula has to beat: the score of the best sum of terms, in which these units had a level.
    score: float
    levels: tuple[Term, ...]


@cache
def _outcomes() -> TypeAdapter[Outcome]:
    return TypeAdapter(Outcome)


def outcome_in(text: str) -> Outcome:
    return _outcomes().validate_json(text)


def named_by(choices: Sequence[Choice], is_ranked: bool = False) -> list[int]:
    return list(dict.fromkeys(column for one in choices for column in (one.ranking if is_ranked else one.drivers)))


def choose(data: Dataset, part: Part, alpha: float) -> Arrays:
    """A task. It gives nothing if the rows can show nothing."""
    if not is_testable(data):
        return {}
    sample = with_position(sample_of(data, CHOOSING_ROWS), part)
    return _outcome(sample, part, searched(sample, part), alpha, len(data.inputs))


def choose_by_terms(data: Dataset, part: Part, alpha: float) -> Arrays:
    """A task that needs no compiled kernel. It names nothing where a forest is likely to finish the choice."""
    if not is_testable(data):
        return {}
    sample = with_position(sample_of(data, CHOOSING_ROWS), part)
    selections = (
        {} if seems_rough(sample, fit := searched(sample, part)) else selected_by_terms(sample, part, fit, alpha)
    )
    named = [column for one in selections.values() for column in _ranking(one) if column < len(data.inputs)]
    return {"drivers": np.array(named, int)}


def choose_by_formula(data: Dataset, part: Part, formulas: Sequence[str], terms: Outcome, alpha: float) -> Arrays:
    """A task. It gives nothing unless one of the formulas beats the terms."""
    sample = with_position(sample_of(data, CHOOSING_ROWS), part)
    prior = Prior(basis_of(sample), levels=terms.levels)
    fit = by_formula(sample, part, prior, row_weights(sample, part), formulas, terms.score)
    return {} if fit is None else _outcome(sample, part, fit, alpha, len(data.inputs))


def _outcome(sample: Dataset, part: Part, fit: Fit, alpha: float, width: int) -> Arrays:
    selections = selected(sample, part, fit, alpha)
    choices = [_choice(sample, each, one, alpha / len(selections), width) for each, one in selections.items()]
    return {"outcome": np.array(_outcomes().dump_json(Outcome(choices, fit.score, fit.problem.prior.levels)).decode())}


def _ranking(selection: Selection) -> list[int]:
    if selection.by_forest is not None:
        return list(selection.supports)
    return sorted(selection.supports, key=Pool(selection.fit).subset(selection.fit.variances).missed, reverse=True)


def _typical_error(sample: Dataset, selection: Selection) -> float:
    fit, reading = selection.fit, selection.fit.problem.reading
    sums = fit.held_out(sample.folds(10, 0))
    if isinstance(reading.family, Normal):
        sums = np.clip(
            sums if selection.by_forest is None else selection.by_forest[1], reading.y.min(), reading.y.max()
        )
    return float(np.average(np.abs(sample.y - reading.link.value(sums)), weights=sample.weights))


def _choice(sample: Dataset, part: Part, selection: Selection, alpha: float, width: int) -> Choice:
    """Of the first so many inputs. A further one is the rows' position."""
    fit, drivers = selection.fit, [column for column in selection.supports if column < width]
    standings = standings_of(selection, alpha)[:width]
    for standing in standings:
        standing.twins = [twin for twin in standing.twins if twin < width]
        standing.leader = None if standing.leader == width else standing.leader
    terms = [(term, variance) for term, variance in fit.variances.items() if term not in fit.problem.guesses]
    is_noisy = bool(drivers) and (selection.by_forest is not None or fit.unexplained > _NOISY)
    return Choice(
        part=part,
        reading=fit.problem.reading.name,
        terms=[pair for pair in terms if inputs_of(pair[0]) <= set(drivers)],
        drivers=drivers,
        is_rough=selection.by_forest is not None,
        # A held-out row still had its part in the choice, which is worth about twice the price over the rows.
        optimism=2 * fit.price / fit.problem.weights.sum() * fit.unexplained,
        intraclass=fit.problem.noise.intraclass,
        wanders=bool(fit.problem.noise.autoregression) or width in fit.inputs,
        ranking=[column for column in _ranking(selection) if column < width],
        is_noisy=is_noisy,
        typical_error=_typical_error(sample, selection) if is_noisy and part is None else None,
        standings=standings,
        is_surface=selection.is_surface,
    )

"""The choice of drivers on one set of rows: all of them for the roles, or a fold's training rows for the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

import numpy as np
from pydantic import TypeAdapter

from varimp_tui.core.arrays import Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.elimination import POOL, eliminate
from varimp_tui.verdict.evidence import Examiner
from varimp_tui.verdict.linear import forward_path
from varimp_tui.verdict.plan import Inputs, Plan, joined, without
from varimp_tui.verdict.sample import Sample, folds_of, sample_of
from varimp_tui.verdict.search import STANDS_IN, TIED, Search
from varimp_tui.verdict.shapes import orthonormal
from varimp_tui.verdict.survey import survey


@dataclass
class Standing:
    """What the tests say of one input, given the other drivers."""

    log_p: float
    # Upper confidence limit of the R² that it adds.
    bound: float
    # Whether it passes the test with nothing given, or in a driver's place.
    is_related: bool
    # The share of its variance that the drivers leave. With little, even a large effect of its own would add little.
    tolerance: float = 1.0
    # The driver that it is tied to.
    leader: int | None = None
    # Of a driver: the inputs that the rows cannot tell from it, and as `Judgement.absence`.
    twins: list[int] = field(default_factory=list)
    absence: str | None = None
    # Of a driver of many classes: those that it tells from the rest.
    separates: list[int] = field(default_factory=list)


@dataclass
class Selection:
    plan: Plan
    # The drivers, and how much each adds on these same rows: only good for putting them in order.
    strengths: dict[int, float]
    # All inputs, in the order in which they join ever larger sets: the drivers first.
    path: list[int]
    # For each input. A fold has none.
    standings: list[Standing] = field(default_factory=list)

    @property
    def drivers(self) -> list[int]:
        return self.path[: len(self.strengths)]

    def to_arrays(self) -> Arrays:
        return {"selection": np.array(_JSON.dump_json(self).decode())}

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Selection":
        return _JSON.validate_json(str(arrays["selection"]))


_JSON = TypeAdapter(Selection)


def select_without(data: Dataset, plan: Plan, alpha: float, folds: int, fold: int) -> Arrays:
    """A task. It never sees the rows of `fold`."""
    training = sample_of(data, plan.seed).data.take(folds_of(data, plan.seed, folds) != fold)
    return _selection(Sample(training), plan, alpha, ()).to_arrays()


def select(data: Dataset, plan: Plan, alpha: float, by_fold: Sequence[Selection]) -> Arrays:
    """A task: on all rows, with the standing of every input."""
    return _selection(sample_of(data, plan.seed), plan, alpha, by_fold).to_arrays()


def _selection(sample: Sample, plan: Plan, alpha: float, by_fold: Sequence[Selection]) -> Selection:
    plan, guess, ranking = survey(sample, plan)
    examiner = Examiner(sample, plan)
    if plan.rough:
        lasting, guess = eliminate(sample, plan.seed, examiner.given(()).model.clean, joined(ranking[:POOL], *guess))
        ranking = [*lasting, *ranking]
    search = Search(examiner, alpha)
    others = list(dict.fromkeys(joined(one.drivers) for one in by_fold))
    drivers = search.drivers(guess, others)
    if others:
        drivers = search.exchanged(drivers)
        if flukes := _flukes(examiner, alpha, drivers, joined(chain(*others))):
            drivers = search.shrunk(without(drivers, *flukes))
        if unstable := _unstable(search, alpha, drivers, [joined(one.drivers) for one in by_fold]):
            drivers = search.shrunk(without(drivers, *unstable))

    strengths = {column: search.gain(drivers, column) for column in drivers}
    if plan.rough:
        path = [*(column for column in ranking if column in drivers), *ranking]
    else:
        fit = examiner.given(drivers)
        runner_up = sorted(fit.candidates(), key=fit.test)[:1]
        further, _ = forward_path(sample, plan, fit.model.scores, joined(drivers, *runner_up))
        path = [*_forward(examiner, drivers), *runner_up, *further, *ranking]
    standings = _standings(examiner, search, drivers, others, np.log(alpha)) if by_fold else []
    return Selection(examiner.plan, strengths, list(dict.fromkeys(path)), standings)


def _forward(examiner: Examiner, drivers: Inputs) -> list[int]:
    """In the order of forward selection, so that the first few are a good set by themselves."""
    order: list[int] = []
    while len(rest := without(drivers, *order)) > 1:
        fit = examiner.given(joined(order))
        order.append(rest[int(np.argmax([fit.test(column).share for column in rest]))])
    return [*order, *rest]


def _flukes(examiner: Examiner, alpha: float, drivers: Inputs, chosen: Inputs) -> list[int]:
    """Drivers that only a formula fitted to these same rows speaks for: no fold has `chosen` them, or their like."""
    plain = Search(Examiner(examiner.sample, replace(examiner.plan, formulas=())), alpha)
    instead = list(without(chosen, *drivers))
    lone = [one for one in without(drivers, *chosen) if not (examiner.sample.ties(one)[instead] > TIED).any()]
    return [one for one in lone if not plain.passes(drivers, one)]


def _unstable(search: Search, alpha: float, drivers: Inputs, by_fold: Sequence[Inputs]) -> list[int]:
    """As in stability selection: drivers that under half the folds choose, unless they pass the level twice over."""

    def is_stable(column: int) -> bool:
        either = {column, *search.twins(drivers, column, by_fold)}
        return 2 * sum(bool(either.intersection(chosen)) for chosen in by_fold) >= len(by_fold)

    return [one for one in drivers if search.evidence(drivers, one).log_p > 2 * np.log(alpha) and not is_stable(one)]


def _standings(
    examiner: Examiner, search: Search, drivers: Inputs, others: Sequence[Inputs], level: float
) -> list[Standing]:
    sample, full = examiner.sample, examiner.given(drivers)
    clean = full.model.clean
    unexplained = min(sample.mean((clean - full.model.left_out()) ** 2) / max(clean.var(), 1e-100), 1.0)
    standings = [
        Standing(beside.log_p, beside.bound * unexplained, bool(alone.log_p <= level))
        for beside, alone in zip(full.test_all(), examiner.given(()).test_all(), strict=True)
    ]
    if not drivers:
        return standings

    ties = np.array([sample.ties(driver) for driver in drivers])
    could_replace = np.array([examiner.given(without(drivers, one)).screened.log_p <= level for one in drivers])
    # Five standard errors of a correlation, squared.
    by_chance = 25 / (sample.rows if sample.units is None else sample.units.max() + 1)
    span = orthonormal(sample.outlines[0][list(drivers)].astype(float)).astype(np.float32)
    tolerances = 1 - ((sample.outlines[0] @ span.T) ** 2).sum(axis=1) / sample.rows
    for column, standing in enumerate(standings):
        standing.tolerance = float(tolerances[column])
        if column not in drivers:
            standing.is_related |= bool(could_replace[:, column].any())
        tied = ties[:, column] > (STANDS_IN if standing.is_related else max(by_chance, 0.5))
        if (leads := could_replace[:, column] & tied).any() or (leads := tied).any():
            standing.leader = drivers[int(np.where(leads, ties[:, column], -1).argmax())]
    for driver in drivers:
        standing, rest = standings[driver], examiner.given(without(drivers, driver))
        standing.log_p, standing.twins = search.evidence(drivers, driver).log_p, search.twins(drivers, driver, others)
        if sample.gaps(driver) is not None and rest.test_absence(driver).log_p <= level:
            standing.absence = "also" if rest.test_value(driver).log_p <= level else "only"
    return standings


def merged(each: Sequence[Selection], shares: Sequence[float]) -> Selection:
    """Of the selections for each class against the rest. A class weighs by its share of the variance, as in R²."""
    if len(each) == 1:
        return each[0]
    named = joined(column for one in each for column in one.drivers)
    strengths = {column: sum(one.strengths.get(column, 0.0) for one in each) for column in named}
    in_turn = chain.from_iterable(zip_longest(*(one.path for one in each)))
    path = list(dict.fromkeys([*sorted(named, key=lambda column: -strengths[column]), *in_turn]))
    standings = [_merged_standing(each, shares, column, named) for column in range(len(each[0].standings))]
    return Selection(each[0].plan, strengths, path, standings)


def _merged_standing(each: Sequence[Selection], shares: Sequence[float], column: int, named: Inputs) -> Standing:
    own, driving = [one.standings[column] for one in each], [one for one in each if column in one.strengths]
    first = min([one.standings[column] for one in driving] or own, key=lambda standing: standing.log_p)
    return replace(
        first,
        log_p=first.log_p + float(np.log(len(each))),
        bound=float(np.average([standing.bound for standing in own], weights=shares)),
        is_related=any(standing.is_related for standing in own),
        leader=next((standing.leader for standing in own if standing.leader is not None), None),
        twins=[
            twin
            for twin in first.twins
            if twin not in named and all(twin in one.standings[column].twins for one in driving)
        ],
        separates=[one.plan.label for one in driving if one.plan.label is not None],
    )

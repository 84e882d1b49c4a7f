"""The evidence for each input: the odds of the best model with it against the best without it.

The model without it is given every help, since an input may only be standing in for others, or mending their misfit.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.autoregression import memory
from varimp_tui.core.calendar import CYCLES
from varimp_tui.core.statistics import highest, sums_by
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.evidence import Pool
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit
from varimp_tui.model.formulas import with_input_held
from varimp_tui.model.guesses import FEW_CELLS, Guesser
from varimp_tui.model.odds import LINE_PRICE, NEGLIGIBLE, Support
from varimp_tui.model.proposals import Screen
from varimp_tui.model.search import MOST_ROUNDS, climbed, improved, likeliest
from varimp_tui.model.spread import with_noise
from varimp_tui.model.terms import Shape, Term, inputs_in, inputs_of, product

# One input stands in for another only if it explains this share of it.
TIED = 0.25
# An input that explains this share of another is the same quantity, so it does not matter which is named.
_SAME = 0.99
# A twin does as well as a driver within so many nats, beyond those that a driver needs.
TWIN_MARGIN, MOST_TWINS = 2.5, 8
# A slight effect of an input that follows another may only be mending a bent shape, and needs so many nats more.
_TIED_DOUBT = 3.0
# How long noise remembers is itself estimated, which costs so many nats of certainty.
_MEMORY_DOUBT = 1.5
# Odds beyond so many nats are not worked out again when another input leaves.
BEYOND_DOUBT = 20.0
# In a model with more columns or inputs than these, only the checks that can change much are made.
_FEW_COLUMNS, _FEW_INPUTS = 50, 12
_ONLY_ITS_OWN = ("formula", "guess", "missing", *CYCLES)


class Rivals:
    """`enough` is the log odds that an input needs."""

    def __init__(self, fit: Fit, enough: float, data: Dataset) -> None:
        self.fit, self._enough, self._basis, self._data = fit, enough, fit.problem.basis, data
        self._alone: dict[int, Fit] = {}
        self._allowed = np.ones(self._basis.width, bool)
        self._guesser, self._is_normal = Guesser(), isinstance(family := fit.problem.reading.family, Normal)
        self._is_unfiltered = (data.ordered or data.serial) and not (
            isinstance(family, Normal) and family.sides is None
        )

    def settle(self) -> dict[int, Support]:
        """Challenge every input of `fit`, and put out those that fail, until all stand."""
        standing: dict[int, Support] = {}
        start = Pool(self.fit).subset(self.fit.variances)
        required = {
            column: Support(max(start.missed(column) / 2, self._enough))
            for column in inputs_in(self.fit.problem.prior.required)
        }
        takeovers = 2 * len(self.fit.inputs) + 4
        while True:
            standing |= required
            if waiting := self.fit.inputs - standing.keys():
                now, before = Pool(self.fit).subset(self.fit.variances), self.fit.inputs
                column = min(sorted(waiting), key=now.missed)
                alone, rival = self._rivals(column)
                self._heed(rival if takeovers > 0 else alone)
                if joined := self.fit.inputs - before:
                    standing, takeovers = self._untouched(standing, joined), takeovers - 1
                elif column in self.fit.inputs:
                    standing[column] = self._support(column, alone, rival)
                    self._alone[column] = alone
            elif failing := [column for column in self.fit.inputs if standing[column].log_odds < self._enough]:
                # Only the weakest goes, since it may be all that hid another. Those that passed beside it stay passed.
                weakest = min(failing, key=lambda column: standing[column].log_odds)
                self._allowed[weakest], alone = False, self._alone[weakest]
                rest = self.fit.only(term for term in self.fit.variances if weakest not in inputs_of(term))
                helps = [term for term in alone.variances if inputs_of(term) <= self.fit.inputs - {weakest}]
                self.fit = improved(rest, helps)
                passed = {column: one for column, one in standing.items() if one.log_odds >= self._enough}
                standing = self._untouched(standing, {weakest}) | passed
            else:
                return {column: standing[column] for column in sorted(self.fit.inputs)}

    def _untouched(self, standing: dict[int, Support], changed: Iterable[int]) -> dict[int, Support]:
        """Of many inputs, those need no new challenge that are not tied to one that has come or gone."""
        if len(self.fit.inputs) <= _FEW_INPUTS:
            return {}
        ties = np.max([self._basis.ties(column) for column in changed], axis=0)
        return {column: support for column, support in standing.items() if ties[column] < TIED}

    def _heed(self, rival: Fit) -> None:
        """What a rival has found may serve beside the input too, or in its place."""
        if rival.variances.keys() - self.fit.variances.keys():
            both, before = improved(rival, list(self.fit.variances)), self.fit.inputs
            self.fit = likeliest([self.fit, both]) if both.inputs <= before else self._worthiest(self.fit, rival, both)
            if self.fit.inputs - before:
                self.fit = climbed(self.fit, self._basis.mask(self.fit.inputs), 2)

    def _rivals(self, column: int) -> tuple[Fit, Fit]:
        """The best without this input: of the fit's other inputs alone, and of any."""
        fit, allowed, is_small = self.fit, self._allowed.copy(), self._basis.x.size <= FEW_CELLS
        allowed[column] = False
        rest = fit.only(term for term in fit.variances if column not in inputs_of(term))
        inside = self._basis.mask(fit.inputs - {column})
        tied = [other for other in self._tied(column) if allowed[other]][:MOST_TWINS]
        helps = self._replacements(column, allowed)
        if inputs_in(helps) - fit.inputs and (fit.score - rest.score < BEYOND_DOUBT or is_small):
            helps += self._replacements(column, inside)
        helps += [term for term in self._basis.unit_levels if allowed[term[0].inputs[0]]]
        own = [term for term in helps if inputs_of(term) <= fit.inputs]
        alone = improved(rest, own)
        if not (is_thorough := is_small or len(fit.design) < _FEW_COLUMNS):
            # In a large model, the others can make up for an input only as far as they explain it.
            inside &= self._basis.ties(column) > TIED / 2
        if is_thorough or alone.variances.keys() - rest.variances.keys():
            alone = self._chasing(alone, rest, inside)
        if is_small and min(map(len, self._own(column))) > 1 and self._guesser.follows(fit, column, inside):
            # The other terms were chosen around its products, and may stand in the way of what it follows.
            alone = likeliest([alone, climbed(fit.only([]), inside, scans=True)])
        further = [term for other in tied[:3] for term in self._swapped(column, other)]
        further += [*helps, *Screen(rest, allowed).lines(2), *((self._basis.plain(other),) for other in tied)]
        if not (outside := inputs_in(further) - fit.inputs):
            return alone, alone
        rival = improved(rest, [*further, *alone.variances])
        inside[list(outside & (rival.inputs | inputs_in(helps)))] = True
        rival = self._chasing(rival, alone, inside) if rival.inputs - fit.inputs else rival
        return alone, self._worthiest(alone, rival)

    def _chasing(self, rival: Fit, before: Fit, allowed: Array) -> Fit:
        """Climbed further, for as long as its pace could bring it near the fit."""
        for step in range(MOST_ROUNDS if allowed.any() else 0):
            pace, lag = max(rival.score - before.score, 0), self.fit.score - rival.score
            if (step and pace < 1) or not -BEYOND_DOUBT < lag < BEYOND_DOUBT + pace:
                break
            rival, before = climbed(rival, allowed, 1), rival
        return rival

    def _worthiest(self, *fits: Fit) -> Fit:
        """Each input that is named must bring the odds of a driver.

        A step throws a reading's noise away, so the target cannot tell it from its sources. They come first, and free.
        """

        def worth(fit: Fit) -> float:
            paid = inputs_in(term for term in fit.variances if not self._guesser.is_of_a_step(term))
            costs = fit.problem.prior.input_costs
            return round(fit.score + costs[len(fit.inputs)] - costs[len(paid)] - self._enough * len(paid), 4)

        return max(fits, key=worth)

    def _support(self, column: int, alone: Fit, rival: Fit) -> Support:
        fit, tied, margin = self.fit, self._tied(column), self._enough + TWIN_MARGIN
        leads = self._leads(column, tied[:MOST_TWINS], margin)
        leads |= {one: min(leads.get(one, np.inf), fit.score - rival.score) for one in tied if one in rival.inputs}
        twins = tuple(other for other in tied if leads.get(other, np.inf) < margin)
        log_odds, adds = fit.score - alone.score, alone.unexplained - fit.unexplained
        if fit.problem.noise.autoregression:
            # An input that changes slowly does little from one row to the next, however much it does in all.
            log_odds, adds = log_odds - _MEMORY_DOUBT, max(adds, float(np.var(fit.plain_sums - alone.plain_sums)))
        if adds < NEGLIGIBLE and self._is_normal and self._guesser.only_mends(fit, alone, column):
            return Support(0.0)
        if log_odds < BEYOND_DOUBT and (len(fit.design) < _FEW_COLUMNS or fit.problem.noise.is_shared):
            # Tails, or what a unit shares, may take its place as well.
            log_odds = min(log_odds, fit.score - with_noise(alone, self._data).score)
        if 0 < log_odds + 2 < 4 * self._enough and len(fit.design) < _FEW_COLUMNS:
            log_odds += _company(fit) - _company(alone)
        log_odds -= max(_luck(fit, alone) - 1, 0)
        if self._is_unfiltered and not self._basis.inputs[column].is_time:
            # Several neighbours are one piece of evidence. The errors with the input understate how many, and those
            # without it overstate that.
            rows = np.prod([max(memory((fit.sums - alone.sums)[None], one.slopes[None]), 1) for one in (fit, alone)])
            price = np.log(self._basis.width) + LINE_PRICE
            log_odds = min(log_odds, (log_odds + price) / rows**0.5 - price)
        ties, is_slight = self._basis.ties(column), adds < 2 * NEGLIGIBLE
        is_bent = any(len(term) > 1 or term[0].kind not in ("line", "levels") for term in alone.variances)
        log_odds -= _TIED_DOUBT * (is_slight and is_bent and np.delete(ties, column).max(initial=0) > 2 * TIED)
        is_toss_up = any(lead < self._enough and ties[other] < _SAME for other, lead in leads.items())
        if is_toss_up and log_odds < BEYOND_DOUBT / 2 and is_slight:
            # Which of them acts is a toss-up, and too little is lost by naming none.
            return Support(min(log_odds, 0.0))
        return Support(log_odds, twins)

    def _leads(self, column: int, others: list[int], margin: float) -> dict[int, float]:
        """The nats that are lost with each of these inputs in this one's place, where they are few."""
        fit, own, found = self.fit, self._own(column), {}
        pool = Pool(fit, [term for other in others for term in self._swapped(column, other)])
        score, variances = pool.subset(fit.variances).score, [fit.variances[term] for term in own]
        rest = {term: variance for term, variance in fit.variances.items() if term not in own}
        for other in others:
            swapped = pool.subset(rest | dict(zip(self._swapped(column, other), variances, strict=True)))
            if score - swapped.score < 2 * margin and other in (swapped := swapped.tidied()).inputs:
                found[other] = score - swapped.score
        return found

    def _tied(self, column: int) -> list[int]:
        """The inputs outside the fit that follow this one, the closest first."""
        ties = self._basis.ties(column).copy()
        ties[list(self.fit.inputs)] = 0
        return highest(ties, len(ties), TIED)

    def _own(self, column: int) -> list[Term]:
        return [term for term in self.fit.variances if column in inputs_of(term)]

    def _swapped(self, column: int, other: int) -> list[Term]:
        """The input's terms, with another in its place."""
        basis = self._basis

        def swap(shape: Shape) -> Shape:
            if shape.inputs != (column,) and shape.kind not in ("formula", "guess"):
                return shape
            axis, is_plain = basis.axis(other), basis.is_category[[column, other]].any() or shape.kind in _ONLY_ITS_OWN
            if is_plain or axis.distinct <= 2 or (shape.kind == "log" and axis.low <= 0):
                return basis.plain(other)
            if shape.kind not in ("step", "above", "below", "bend"):
                return shape._replace(inputs=(other,))
            share = np.mean(basis.x[:, column] <= shape.at)
            is_reversed = basis.outlines[0, column] @ basis.outlines[0, other] < 0
            kind = {"above": "below", "below": "above"}.get(shape.kind, shape.kind) if is_reversed else shape.kind
            return Shape((other,), kind, float(np.quantile(basis.x[:, other], 1 - share if is_reversed else share)))

        return [product(*map(swap, term)) for term in self._own(column)]

    def _replacements(self, column: int, sources: Array) -> list[Term]:
        """What the `sources` can put in the place of the input's terms."""
        found = self._guesser.terms(self.fit, column, own := self._own(column), sources)
        for term in own:
            if term[0].kind == "formula":
                found += with_input_held(self._basis, term, column)
            elif term[0].kind == "guess":
                found += self._guesser.without(self.fit, term, sources)
        return [term for term in found if sources[list(inputs_of(term))].all()]


def _company(fit: Fit) -> float:
    """Evidence is a sum over models. A set of inputs with many good models is likelier than its best one says."""
    offered = Screen(fit, fit.problem.basis.mask(fit.inputs)).terms() if fit.inputs else []
    return Pool(fit, offered).subset(fit.variances).company()


def _luck(fit: Fit, rival: Fit) -> float:
    """The nats of a fit's lead that noise may owe it, where the family has missed how that is spread.

    It compares the sandwich variance of the difference with the family's own, which in a balanced design are equal.
    And however exact a fit is, a term that singles out one row meets the odd row by luck.
    """
    problem, family = fit.problem, fit.problem.reading.family
    gains = np.subtract(*(family.log_likelihoods(problem.y, one.sums, one.spread) for one in (fit, rival)))
    gains *= problem.weights
    change = fit.sums - rival.sums
    # A filter has already taken out what the rows of a stretch share.
    units = None if problem.noise.autoregression else problem.units
    loads = sums_by(units, fit.curvatures * change**2)
    if loads.sum() <= 0:
        return 0.0
    scores = sums_by(units, fit.slopes * change / np.sqrt(1 - np.minimum(fit.leverages, 0.9)))
    carriers = loads.sum() ** 2 / (loads @ loads)
    # Less its own standard error: a few rows must not veto what a small design shows.
    doubt = min(np.sqrt(2 / carriers), 2 / np.sqrt(problem.basis.rows) + 0.2)
    ratio = scores @ scores / (fit.variance * loads.sum()) / (1 + doubt)
    second, first = np.partition(gains, -2)[-2:]
    odd = max(first - 3 * max(second, 0), 0)
    lead, half = max(gains.sum() - odd, 0), problem.weights.sum() / 2
    # A likelihood ratio is a logarithm of the F ratio, and it is F that the sandwich divides.
    return float(odd + lead - half * np.log1p(np.expm1(lead / half) / max(ratio, 1)))

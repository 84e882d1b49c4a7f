"""The one test behind every role: does an input explain what a model of the given inputs leaves over?

The model never sees the tested input, so however closely it fits, an input that adds nothing has no hold on its
residual. Each input is tried in many shapes, alone and times the model's own terms, and pays for every try.
"""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.catalogue import highest, quick_gains
from varimp_tui.verdict.interactions import best_product
from varimp_tui.verdict.models import add_forest, term_model
from varimp_tui.verdict.plan import Inputs, Plan, joined
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.scales import Scale
from varimp_tui.verdict.shapes import Shapes, orthonormal
from varimp_tui.verdict.significance import Leftover, Tests
from varimp_tui.verdict.suggestions import formula_of, suggestions
from varimp_tui.verdict.terms import EXACT, Term

# So many inputs get the full test. The others are tested by their outlines only.
FULL_TESTS = 24
# The prior share of each outline, and of whether an input with gaps is missing.
OUTLINE_COSTS, ABSENCE = -np.log([0.4, 0.1, 0.025]), 0.25
PRODUCTS_TESTED, MOST_PRODUCTS, FITS_KEPT = 3, 5, 48
# Fewer rows above a mass of zeros get no model of their own.
FEWEST_SIZES = 20
_PARTIAL_KEPT = 2


class Evidence(NamedTuple):
    """As `Tests`, of one input. `log_p` has Bonferroni's correction for the number of inputs, and may exceed 0."""

    log_p: float
    share: float
    bound: float


class Fit:
    """A model of the given inputs, and the tests of others against it, each made when it is first asked for."""

    def __init__(self, sample: Sample, plan: Plan, scale: Scale, given: Inputs, sizes: "Fit | None") -> None:
        """`sizes` is the second part of a hurdle model: of the rows above a mass of zeros. Either part may speak."""
        self._sample, self._plan, self._given, self._sizes = sample, plan, given, sizes
        self.model = term_model(sample, plan, scale, given)
        if plan.rough:
            add_forest(sample, plan, given, self.model)
        self._tested: dict[int, Evidence] = {}
        self._partial: dict[bytes, Leftover] = {}

    @cached_property
    def leftover(self) -> Leftover:
        return Leftover(self._sample, self._plan, self.model)

    @cached_property
    def score(self) -> float:
        """Minus the log likelihood, with a price on terms: it ranks sets of inputs."""
        model, rows = self.model, self._sample.rows
        squares = model.deviance(model.fitted) if model.scale.is_logit else (self.leftover.residual**2).sum()
        misfit = squares if model.scale.is_binary else (rows - len(self._given)) * np.log(max(squares / rows, EXACT))
        # At their full cost, terms would favour a noisy proxy that is already bent into shape over its source.
        return float(misfit + model.cost) / 2 + (self._sizes.score if self._sizes else 0.0)

    def test(self, column: int) -> Evidence:
        if column not in self._tested:
            found = self.test_value(column)
            if self._sample.gaps(column) is not None:
                found = min(_paying(found, 1 - ABSENCE), _paying(self.test_absence(column), ABSENCE))
            if self._sizes:
                found = _paying(min(found, self._sizes.test(column)), 0.5)._replace(bound=found.bound)
            self._tested[column] = found
        return self._tested[column]

    def test_absence(self, column: int) -> Evidence:
        direction = self.leftover.outside(np.array([self._sample.gaps(column)], dtype=float))
        return self._best(self.leftover.test(direction, np.ones(1)), np.zeros(1))

    def _leftover_in(self, seen: Array) -> Leftover:
        """Inputs are often missing together, or tied to the same driver."""
        if (key := seen.tobytes()) not in self._partial:
            self._partial = dict(list(self._partial.items())[-_PARTIAL_KEPT:])
            self._partial[key] = Leftover(self._sample, self._plan, self.model, seen)
        return self._partial[key]

    def test_value(self, column: int) -> Evidence:
        sample, model, leftover = self._sample, self.model, self.leftover
        if model.is_exact:
            return Evidence(np.log(sample.width), 0.0, 0.0)
        if sample.data.gaps is not None:
            # Where a driver's cell was filled in, its proxies do know more than it does.
            tied = sorted(self._given, key=lambda other: -sample.ties(other)[column])
            seen = sample.seen([column, *(other for other in tied if sample.ties(other)[column] > 0.02)])
            leftover = leftover if seen.all() else self._leftover_in(seen)
        shapes, parent_costs = self._own_shapes(column), model.parent_costs()
        terms = suggestions(sample, self._plan, model.scale, self._given, column)
        if len(parent_costs) > 1:
            costs = parent_costs[1:, None] + shapes.costs
            profits = quick_gains(model, shapes.values.astype(np.float32))[1:] - costs
            for index in highest(profits.ravel(), PRODUCTS_TESTED):
                parent, shape = divmod(index, len(shapes.costs))
                terms.append(Term(model.parents[1 + parent] * shapes.values[shape], costs[parent, shape]))

        directions = leftover.outside(np.vstack([shapes.values, *(term.values for term in terms)]))
        costs = np.append(shapes.costs + parent_costs[0], [term.cost for term in terms])
        if (codes := sample.many_levels(column)) is None:
            mixes = [leftover.best_mix(directions[: len(shapes.costs)][block]) for block, _ in shapes.blocks]
        else:
            mixes = [leftover.level_mix(codes)]
        likeliest = np.argsort(costs - leftover.gains(directions), kind="stable")[:4]
        tests = leftover.test(
            np.array([*directions[likeliest], *(mix for mix, _ in mixes)]),
            np.array([1] * len(likeliest) + [max(weights, 1) for _, weights in mixes]),
        )
        return self._best(tests, np.array([*costs[likeliest], *(cost + parent_costs[0] for _, cost in shapes.blocks)]))

    def _best(self, tests: Tests, costs: Array) -> Evidence:
        best = (tests.log_p + costs).argmin()
        log_p = min(tests.log_p[best] + costs[best], 0.0) + np.log(self._sample.width)
        return Evidence(float(log_p), float(tests.share[best]), float(tests.bound[best]))

    def _own_shapes(self, column: int) -> Shapes:
        """An input's shapes, less what the given inputs say of them.

        Otherwise a proxy could pass by mending the model's misfit in the input that it follows.
        """
        sample, shapes = self._sample, self._sample.shapes(column)
        curves = [sample.curves(other) for other in self._given]
        ties = np.array([sample.explains(other, column) for other in self._given])
        tied = [index for index in np.argsort(-ties, kind="stable")[:2] if ties[index] > 0.05 + 18 / sample.rows]
        if not tied:
            return shapes
        span = orthonormal(np.vstack([*(own[0] for own in curves), *(curves[index] for index in tied)]))
        return shapes._replace(values=shapes.values - (shapes.values @ span.T) @ span)

    @cached_property
    def screened(self) -> Tests:
        """Of every input by its best outline, corrected as `Evidence` is."""
        found = np.array([self.leftover.screen(outlines) for outlines in self._sample.outlines])
        found[:, 0] = np.minimum(found[:, 0] + OUTLINE_COSTS[:, None], 0) + np.log(self._sample.width)
        found[:, 1:] *= not self.model.is_exact
        return Tests(*np.take_along_axis(found, found[:, :1].argmin(axis=0)[None], axis=0)[0])

    def candidates(self, most: int = FULL_TESTS) -> list[int]:
        """The other inputs with the best outlines, alone or in a product, and those that outlines could miss."""
        if self.model.is_exact:
            return []
        sample, plan = self._sample, self._plan
        suggested = [column for product in plan.products for column, _ in product]
        suggested += [column for text in plan.formulas for column in formula_of(sample, text).columns]
        suggested += self._sizes.candidates(most) if self._sizes else []
        unlike = [column for column in self._by_promise if not sample.is_plain[column]][: most**2 // 6]
        return [one for one in dict.fromkeys([*self._by_promise[:most], *suggested, *unlike]) if one not in self._given]

    @cached_property
    def _by_promise(self) -> list[int]:
        gains = quick_gains(self.model, self._sample.outlines[0])[1:] - self.model.parent_costs()[1:, None]
        promise = np.maximum(np.log(self._sample.width) - self.screened.log_p, gains.max(axis=0, initial=-np.inf) + 1)
        return [column for column in np.argsort(-promise, kind="stable").tolist() if column not in self._given]

    def test_all(self) -> list[Evidence]:
        found = [Evidence(*map(float, values)) for values in zip(*self.screened, strict=True)]
        if self.model.is_exact:
            return [Evidence(np.log(len(found)), 0.0, 0.0)] * len(found)
        for column in self.candidates():
            found[column] = self.test(column)
        return found


def _paying(evidence: Evidence, prior: float) -> Evidence:
    return evidence._replace(log_p=evidence.log_p - float(np.log(prior)))


class Examiner:
    """Fits each set of inputs once."""

    def __init__(self, sample: Sample, plan: Plan) -> None:
        self.sample, self.plan, self._scale = sample, plan, Scale(sample, plan)
        # How many sets have been fitted: the search's measure of its own effort.
        self.fits = 0
        self.given = lru_cache(FITS_KEPT)(self._fit)
        self._sizes, y = None, sample.data.y
        if plan.scale == "logit" and self._scale.mass[y.argmin()] and sample.unusual_rows >= FEWEST_SIZES:
            above = Sample(sample.data.take(y > y.min()))
            scale: Literal["log", "linear"] = "log" if y.min() >= 0 else "linear"
            self._sizes = Examiner(above, replace(plan, scale=scale, formulas=(), products=(), rough=False))

    def _fit(self, inputs: Inputs) -> Fit:
        self.fits += 1
        return Fit(self.sample, self.plan, self._scale, inputs, self._sizes.given(inputs) if self._sizes else None)

    def find_product(self, inputs: Inputs, barred: Inputs, least_share: float) -> Inputs:
        """The inputs of a new interaction that these inputs miss, if any. All later models are offered it."""
        if len(self.plan.products) >= MOST_PRODUCTS or (fit := self.given(inputs)).model.is_exact:
            return ()
        product = best_product(self.sample, fit.leftover, inputs, barred, least_share)
        if not product or product in self.plan.products:
            return ()
        self.plan = replace(self.plan, products=(*self.plan.products, product))
        self.given.cache_clear()
        return joined(column for column, _ in product)

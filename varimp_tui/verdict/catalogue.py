"""Growing a model of terms: in each round, the most promising products of its parents and its inputs' shapes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.kernels import best_cut
from varimp_tui.verdict.shapes import Shapes
from varimp_tui.verdict.terms import MOST_PARENTS, MOST_TERMS, Term, TermModel

SHORTLIST, STEPS_LISTED = 24, 3


def fit_terms(model: TermModel, inputs: Sequence[Shapes], terms: Sequence[Term], rounds: int) -> TermModel:
    """Grow an empty model from the shapes of these inputs and from terms found elsewhere."""
    if not inputs:
        return model
    basic = [shapes.values[shapes.basic] for shapes in inputs]
    model.add(np.concatenate(basic))
    model.parents += [values for own in basic for values in own[:6]][: MOST_PARENTS // 2]
    model.settle()
    catalogue, most, taken = _Catalogue(model, inputs), len(model.basis) + MOST_TERMS, list[Term]()
    for _ in range(rounds):
        if model.is_exact or len(model.basis) >= most:
            break
        if not (taken := model.take_best([*terms, *catalogue.shortlist(taken)])):
            break
        model.settle(passes=1)
    model.settle(passes=2)
    return model


def quick_gains(model: TermModel, shapes: Array, sizes: Array | None = None) -> Array:
    """Parents × shapes: about the log likelihood that each product would gain, ignoring the terms already in."""
    parents = model.single_parents
    errors = (model.scores / np.sqrt(2 * model.dispersion)).astype(np.float32)
    return ((parents * errors) @ shapes.T) ** 2 / (
        _sizes(model, parents, shapes, shapes**2) if sizes is None else sizes
    )


def _sizes(model: TermModel, parents: Array, shapes: Array, squares: Array) -> Array:
    """Parents × shapes: each product's weighted sum of squares about its mean."""
    weighted, total = parents * model.weights.astype(np.float32), float(model.weights.sum())
    return np.maximum((weighted * parents) @ squares.T - (weighted @ shapes.T) ** 2 / total, 1e-4 * total)


def highest(values: Array, count: int) -> list[int]:
    """Their places, highest first. Of equal ones, the first."""
    bar = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    places = np.flatnonzero(~(values < bar))
    return places[np.argsort(-values[places], kind="stable")[:count]].tolist()


class _Catalogue:
    """All shapes of a model's inputs. Only a logit's weights change as terms come in, so others keep their sums."""

    def __init__(self, model: TermModel, inputs: Sequence[Shapes]) -> None:
        self._model, self._inputs = model, inputs
        self._shapes = np.concatenate([shapes.values for shapes in inputs], dtype=np.float32)
        self._squares = self._shapes**2
        self._costs = np.concatenate([shapes.costs for shapes in inputs]) + np.log(len(inputs))
        self._places = [(owner, index) for owner, shapes in enumerate(inputs) for index in range(len(shapes.costs))]
        self._sizes = np.empty((0, len(self._costs)), np.float32)
        # By parent and input: the steps of the last shortlist, and what so many terms hold of each possible step.
        self._steps: dict[tuple[int, int], Term] = {}
        self._held: dict[tuple[int, int], tuple[int, Array]] = {}

    def shortlist(self, taken: Sequence[Term]) -> list[Term]:
        """After a round in which these were `taken`."""
        model, width = self._model, len(self._costs)
        costs = model.parent_costs()[:, None] + self._costs
        known = 0 if model.scale.is_logit else len(self._sizes)
        if len(new := model.single_parents[known:]):
            self._sizes = np.concatenate([self._sizes[:known], _sizes(model, new, self._shapes, self._squares)])
        # Quick gains fall short for a term that resembles those already in, so costs count for half.
        profits = (quick_gains(model, self._shapes, self._sizes) - costs / 2).ravel()
        main, products = highest(profits[:width], SHORTLIST // 2), highest(profits[width:], SHORTLIST // 2)
        # A step that was just taken may have a neighbour, or sit a few rows off, which no quick gain would show.
        step_costs = {key: term.cost for key, term in self._steps.items() if any(term is one for one in taken)}
        terms = []
        for parent, place in (divmod(index, width) for index in (*main, *(width + index for index in products))):
            owner, index = self._places[place]
            if not self._inputs[owner].steps[index]:
                values = self._inputs[owner].values[index]
                terms.append(Term(model.parents[parent] * values if parent else values, costs[parent, place], (), True))
            elif len(step_costs) < STEPS_LISTED or not any(bool(key[0]) == bool(parent) for key in step_costs):
                step_costs.setdefault((parent, owner), costs[parent, place] + 1)
        self._steps = {key: self._best_step(*key, cost) for key, cost in step_costs.items()}
        return [*terms, *self._steps.values()]

    def _best_step(self, parent: int, owner: int, cost: float) -> Term:
        """The parent, in the rows above the cut at which that adds most to the terms already in."""
        model, shapes, factor = self._model, self._inputs[owner], self._model.parents[parent]
        known, held = self._held.get((parent, owner)) or (0, np.zeros(len(factor)))
        cut = best_cut(model.basis[known:], shapes.order, shapes.rises, factor, model.weights, model.residual, held)
        if not model.scale.is_logit:
            self._held[parent, owner] = len(model.basis), held
        above = factor.copy()
        above[shapes.order[:cut]] = 0
        return Term(above, cost, (above, factor - above))

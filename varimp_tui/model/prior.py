"""What a set of terms costs before the target is seen, in nats. Every price of the model is here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from varimp_tui.core.arrays import Array
from varimp_tui.model.basis import Basis
from varimp_tui.model.terms import Shape, Term, inputs_of
from varimp_tui.syntax.tree import size

# The variances that a term may have, over the noise's: from barely visible among thousands of rows, to an exact law.
_DECADES = np.arange(-3.5, 9.1, 0.5)
VARIANCES = 10.0**_DECADES
USUAL_VARIANCE = int(np.searchsorted(VARIANCES, 1))
# Typical variances × variances. The terms of one model tend to be of a size, so that is paid for once; but some are
# far weaker than the rest, so the tails are long.
_VARIANCE_COSTS = 0.4 + 1.5 * np.log1p(((_DECADES - _DECADES[:, None]) / 1.2) ** 2)
_TYPICAL_COSTS = 1.5 * np.log1p(((_DECADES - 0.5) / 1.5) ** 2)
# The rows pin down the variance of a block more closely than that of one column.
BLOCK_COST = 0.7

# Minus the logarithm of about how often an input acts in each shape. A cut also pays for its place, and a wave for its
# order.
SHAPE_COSTS = {
    **{"line": 0.0, "levels": 0.0, "curve": 1.5, "gentle": 1.0, "square": 1.5, "log": 2.0, "rank": 2.0, "wave": 2.5},
    **{"wiggle": 4.0, "ripple": 2.0, "step": 2.5, "above": 2.5, "below": 2.5, "bend": 3.0, "level": 1.0},
    **{"missing": 2.0, "season": 1.0, "weekday": 1.0, "hour": 1.0, "guess": 2.5},
}
# An input of so few values has hardly another way to bend than a square, which is then cheap.
FEW_LEVELS = 5
# A node of a formula is about one choice in twelve.
NODE_COST = 2.5
# Of each product of two inputs, and of three. An input that acts only in products pays once more (weak heredity).
PAIR_COST, TRIPLE_COST, ORPHAN_COST = 0.3, 2.0, 1.0
# An input pays for this share of what is left unexplained: less than that is no driver, however certain.
LEAST_SHARE = 0.002
# A larger set is not a small one. Nor can rows test more inputs than half their number.
MOST_INPUTS = 40
# A rough surface would take terms for ever. What is left is for trees.
MOST_COLUMNS = 110


@dataclass(frozen=True, eq=False)
class Prior:
    """Each count of inputs or products is about as likely as the next, and each set of a count as likely as another.

    That is the correction for having looked at many (Scott and Berger). With terms that are `kept`, the inputs are
    settled, and a further term needs only to be likely to help a prediction.
    """

    basis: Basis
    kept: frozenset[Term] = frozenset()
    most_inputs: int = MOST_INPUTS
    # Beside those that are kept.
    most_columns: int = MOST_COLUMNS
    # The levels of units, once they are known to differ.
    levels: tuple[Term, ...] = ()

    @cached_property
    def required(self) -> list[Term]:
        """The terms that every model has."""
        basis = self.basis
        return [*self.levels, *((basis.plain(column),) for column, each in enumerate(basis.inputs) if each.is_adjusted)]

    @cached_property
    def input_costs(self) -> Array:
        """Of each count of inputs."""
        width, rows, counts = self.basis.width, self.basis.rows, np.arange(self.basis.width)
        steps = np.maximum(np.log((width - counts) / (counts + 1)), 0) + LEAST_SHARE * rows / 2
        steps[min(self.most_inputs, rows // 2) :] = 1e6
        return np.cumsum([0, *steps, 1e6]) * (not self.kept)

    @cached_property
    def _costs(self) -> dict[Term, float]:
        return {}

    @property
    def strictness(self) -> float:
        return 0.5 if self.kept else 1.0

    def cost(self, term: Term) -> float:
        """Of its shapes."""
        if term not in self._costs:
            self._costs[term] = sum(map(self._shape_cost, term))
        return self._costs[term]

    def _shape_cost(self, shape: Shape) -> float:
        if shape.kind == "formula":
            return NODE_COST * size(self.basis.tree(shape.formula))
        if shape.kind == "guess":
            return SHAPE_COSTS["guess"]
        distinct = self.basis.axis(shape.inputs[0]).distinct
        if distinct <= 2 and shape.kind != "missing":
            return 0.0
        if distinct <= FEW_LEVELS and shape.kind == "square":
            return 0.5
        places = {"step": 40, "above": 40, "below": 40, "bend": 8, "level": distinct}.get(shape.kind, 1)
        choices = shape.at**1.5 if shape.kind == "wave" else min(places, distinct)
        return SHAPE_COSTS[shape.kind] + math.log(choices)

    def tallies(self, terms: Sequence[Term], widths: Sequence[int]) -> Array:
        """A line for each term. The sum of a model's lines is all that `price` needs.

        It has the own cost, whether the term is a pair or a triple, and for each input whether it is used, whether
        alone, and what its delay cost.
        """
        places = {column: at for at, column in enumerate({column for term in terms for column in inputs_of(term)})}
        found = np.zeros((len(terms), 3 + 3 * len(places)))
        for line, term, width in zip(found, terms, widths, strict=True):
            line[0] = self.strictness * self.cost(term) + BLOCK_COST * (width > 1)
            for column in inputs_of(term):
                line[3 + places[column] :: len(places)] = 1, len(term) == 1, self.basis.inputs[column].delay_cost
            if len(term) > 1:
                line[min(len(term) - 1, 2)] = 1
        return found

    @staticmethod
    def uses(tallies: Array) -> slice:
        """Where tallies count the terms of each input."""
        return slice(3, 2 + tallies.shape[-1] // 3)

    @cached_property
    def _has_delays(self) -> bool:
        return not self.kept and any(each.delay_cost for each in self.basis.inputs)

    def price(self, tallies: Array) -> Array:
        """Of models, by their summed tallies along the last axis."""
        uses = self.uses(tallies)
        used, lone, delays = (
            tallies[..., uses],
            tallies[..., uses.stop : 2 * uses.stop - 3],
            tallies[..., 2 * uses.stop - 3 :],
        )
        inputs, alone = (used > 0).sum(axis=-1), (lone > 0).sum(axis=-1)
        naming = self.input_costs[inputs]
        if self._has_delays:
            naming = naming + (delays / np.maximum(used, 1)).sum(axis=-1)
        pairs, triples = tallies[..., 1], tallies[..., 2]
        slots = np.maximum(inputs * (inputs - 1) / 2, 1)
        products = _placings(slots, pairs) + _placings(np.maximum(slots * (inputs - 2) / 3, 1), triples)
        products += PAIR_COST * pairs + TRIPLE_COST * triples + ORPHAN_COST * (inputs - alone)
        return tallies[..., 0] + naming + self.strictness * products


def variance_costs(variances: Array) -> tuple[float, Array]:
    """What a model's variances cost together, and what each possible one would beside them."""
    totals = _VARIANCE_COSTS[:, variances].sum(axis=1) + _TYPICAL_COSTS
    return float(totals.min()), _VARIANCE_COSTS[totals.argmin()]


def _placings(slots: Array, count: Array) -> Array:
    """The logarithm of the ways to choose so many of the slots. Past half of them, one more is no surprise."""
    count = np.minimum(count, slots // 2)
    return gammaln(slots + 1) - gammaln(slots - count + 1) - gammaln(count + 1)

"""Other views of the target, in which some formulas are plain sums: its square, its reciprocal, its logarithm."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from varimp_tui.symbolic.features import error_weights
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import EXP, FIXED, GROUP, Sample


class Lens(NamedTuple):
    """Fit |y| ** power, where a power of 0 is the logarithm; at a power of 1, fit y itself."""

    power: float = 1.0
    # Whether small values count as much as large ones, which would otherwise hide them.
    relative: bool = False

    def view(self, sample: Sample) -> Sample:
        size = np.abs(sample.y)
        y = sample.y if self.power == 1 else size**self.power if self.power else np.log(size)
        typical = np.median(np.abs(y))
        emphasis = 1 / (np.abs(y) + 0.3 * typical) if self.relative and typical > 0 else None
        return sample._replace(y=y, weight=error_weights(y, emphasis))

    def undone(self, root: Node) -> Node:
        """A formula for y, from one for the view."""
        if self.power == 1:
            return root
        terms = [*root.children, term(weight=root.value)]
        return sum_of(term(Node(GROUP, 1 / self.power, FIXED, terms) if self.power else Node(EXP, 1.0, FIXED, terms)))


def lenses_for(sample: Sample, operators: Collection[str]) -> list[Lens]:
    """To draw from with equal chance."""
    lenses = [Lens(), Lens(), Lens(relative=True), Lens(relative=True)]
    if (sample.y > 0).all() or (sample.y < 0).all():
        needs = {Lens(2.0, True): "sqrt", Lens(-1.0, True): "div", Lens(0.0): "exp"}
        lenses += [lens for lens, operator in needs.items() if operator in operators]
    return lenses

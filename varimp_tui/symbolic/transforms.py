"""Transforms of the target under which some formulas are plain sums: its square, its reciprocal, its logarithm."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from varimp_tui.symbolic.features import weighted
from varimp_tui.symbolic.genomes import Node, sum_of, term
from varimp_tui.symbolic.kernels.layout import EXP, FIXED, GROUP, Sample


class TargetTransform(NamedTuple):
    """Fit |y| ** power, where a power of 0 is the logarithm; at a power of 1, fit y itself."""

    power: float = 1.0

    def view(self, sample: Sample) -> Sample:
        """Each row counts for as much as it did, to first order. One of the rarer sign, or 0, counts for nothing."""
        if self.power == 1:
            return sample
        usable = sample.y * np.median(sample.y) > 0
        size = np.where(usable, np.abs(sample.y), 1.0)
        emphasis = usable * sample.weight * size ** (1 - self.power)
        return weighted(sample._replace(y=size**self.power if self.power else np.log(size)), emphasis)

    def undone(self, root: Node) -> Node:
        """A formula for y, from one for the view."""
        if self.power == 1:
            return root
        terms = [*root.children, term(weight=root.value)]
        return sum_of(term(Node(GROUP, 1 / self.power, FIXED, terms) if self.power else Node(EXP, 1.0, FIXED, terms)))


def transforms_for(sample: Sample, operators: Collection[str]) -> list[TargetTransform]:
    """Those other than the identity. Noise may have pushed a few small values across zero."""
    if np.mean(sample.y * np.median(sample.y) > 0) < 0.75:
        return []
    needs = {2.0: "sqrt", -1.0: "div", 0.0: "exp"}
    return [TargetTransform(power) for power, operator in needs.items() if operator in operators]

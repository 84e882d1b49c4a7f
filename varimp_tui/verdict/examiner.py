"""The verdict's questions as tasks, each asked once."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.text import count
from varimp_tui.core.work import Task, Work
from varimp_tui.verdict.evidence import examine
from varimp_tui.verdict.interactions import scan_products
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.ties import measure_ties

MOST_PRODUCTS = 5


def without(inputs: Inputs, *dropped: int) -> Inputs:
    return tuple(column for column in inputs if column not in dropped)


def joined(inputs: Iterable[int], *added: int) -> Inputs:
    return tuple(sorted({*inputs, *added}))


class Examiner:
    """Lives in the stage's own process, and leaves the fitting to `work`."""

    def __init__(self, work: Work, plan: Plan, sample: Sample) -> None:
        self.work, self.plan, self.sample, self.width = work, plan, sample, sample.width
        # How many sets have been fitted: the search's measure of its own effort.
        self.fits = 0
        self._examined: dict[Inputs, Arrays] = {}
        self._ties: dict[int, Array] = {}

    def run(self, function: Callable[..., Arrays], label: str, *arguments: Any) -> Arrays:
        (result,) = self.work.map([Task(function, (self.plan, *arguments), label)])
        return result

    def prepare(self, sets: Iterable[Inputs]) -> None:
        """Examine these sets side by side."""
        new = [given for given in dict.fromkeys(sets) if given not in self._examined]
        tasks = [Task(examine, (self.plan, given), f"tests given {count(len(given), 'input')}") for given in new]
        if tasks:
            self._examined.update(zip(new, self.work.map(tasks), strict=True))
            self.fits += len(new)

    def given(self, inputs: Inputs) -> Arrays:
        """What `examine` finds."""
        self.prepare([inputs])
        return self._examined[inputs]

    def log_p(self, inputs: Inputs) -> Array:
        """For every input, the evidence that it adds to these, corrected for the number of inputs. May exceed 0."""
        return self.given(inputs)["log_p"] + np.log(self.width)

    def ties(self, inputs: Inputs) -> Array:
        """These inputs × all inputs: the share of the second that the first explains."""
        if new := tuple(column for column in inputs if column not in self._ties):
            self._ties.update(zip(new, self.run(measure_ties, "ties between inputs", new)["ties"], strict=True))
        return np.array([self._ties[column] for column in inputs]).reshape(len(inputs), self.width)

    def find_product(self, inputs: Inputs, barred: Inputs, least_share: float) -> Inputs:
        """The inputs of a new interaction that these inputs miss, if any. From then on every model is offered it."""
        if len(self.plan.products) >= MOST_PRODUCTS:
            return ()
        product = tuple(
            map(tuple, self.run(scan_products, "interactions", inputs, barred, least_share)["product"].tolist())
        )
        if not product or product in self.plan.products:
            return ()
        self.plan = replace(self.plan, products=(*self.plan.products, product))
        self._examined.clear()
        return joined(column for column, _ in product)

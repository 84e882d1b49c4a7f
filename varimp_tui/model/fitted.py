"""The model of the drivers, as a run stores it. It needs nothing of the rows that it was fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter, ValidationError

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import StoreError
from varimp_tui.data.dataset import Input
from varimp_tui.forest.model import Forest
from varimp_tui.model.axes import Axis
from varimp_tui.model.fit import Fit
from varimp_tui.model.links import Link
from varimp_tui.model.terms import Cells, Term

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Form:
    """A sum of terms, without its numbers."""

    terms: tuple[Term, ...]
    # The columns of each.
    widths: tuple[int, ...]
    link: Link


@dataclass(frozen=True, eq=False)
class TermSum:
    """Of a number, or of the log-odds of one class against the rest."""

    form: Form
    # The intercept, and then those of the terms' columns.
    coefficients: Array
    # A draw from their posterior is `coefficients + normal @ root`.
    root: Array

    @classmethod
    def of(cls, fit: Fit, link: Link, root: Array) -> TermSum:
        basis, plain = fit.problem.basis, np.eye(len(fit.design))
        for term, part in fit.parts.items():
            means, factor = basis.scaling(basis.block(term))
            plain[part, part], plain[part, 0] = factor, -factor * means
        form = Form(tuple(fit.variances), tuple(fit.widths), link)
        return cls(form, fit.coefficients @ plain, np.sqrt(fit.variance) * root @ plain)

    @cached_property
    def parts(self) -> dict[Term, slice]:
        ends = (1 + np.cumsum(self.form.widths)).tolist()
        return dict(zip(self.form.terms, map(slice, [1, *ends], ends), strict=True))

    def design(self, cells: Cells) -> Array:
        return np.concatenate([np.ones((1, len(cells.x))), *map(cells.block, self.form.terms)])

    def part(self, cells: Cells, terms: Sequence[Term]) -> Array:
        """For each row, the sum of these terms."""
        return sum((self.coefficients[self.parts[term]] @ cells.block(term) for term in terms), np.zeros(len(cells.x)))

    def sums(self, cells: Cells) -> Array:
        return self.coefficients[0] + self.part(cells, self.form.terms)


@dataclass(frozen=True)
class Layout:
    """All of a model but its arrays."""

    drivers: tuple[int, ...]
    axes: dict[int, Axis]
    forms: tuple[Form, ...]
    # The weight of the terms in a prediction, and of each forest.
    weights: tuple[float, ...]
    is_of_classes: bool
    # What is added to every prediction of a log.
    level: float = 0.0


@dataclass(frozen=True, eq=False)
class Model:
    """Every `x` has a column for each of `inputs`, of which only the drivers' are read.

    A prediction is a number for each row, or a probability for each row and class. It is the terms' own, blended with
    forests of the drivers where those help.
    """

    inputs: tuple[Input, ...]
    layout: Layout
    # One for a number, or two for a hurdle. Of two classes, that of the second; of more, one for each.
    sums: tuple[TermSum, ...]
    forests: tuple[Forest, ...]

    @property
    def drivers(self) -> list[int]:
        return list(self.layout.drivers)

    def cells(self, x: Array, gaps: Array | None) -> Cells:
        return Cells(x, gaps, self.inputs, self.layout.axes.__getitem__)

    def predict(self, x: Array, gaps: Array | None = None) -> Array:
        if len(x) > _ROWS_AT_ONCE:
            parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(x), _ROWS_AT_ONCE))
            return np.concatenate([self.predict(x[rows], None if gaps is None else gaps[rows]) for rows in parts])
        weight, *weights = self.layout.weights
        own = x[:, self.drivers], None if gaps is None else gaps[:, self.drivers]
        by_forests = sum(one * forest.predict(*own) for one, forest in zip(weights, self.forests, strict=True))
        found = weight * self.by_terms(x, gaps) + by_forests + self.layout.level
        return found if self.layout.is_of_classes else np.clip(found, *self.bounds)

    @property
    def bounds(self) -> tuple[float, float]:
        """Of a number: its floor and cap, which a forest of the terms' errors knows nothing of."""
        return self.sums[0].form.link.ends[0], self.sums[-1].form.link.ends[1]

    def by_terms(self, x: Array, gaps: Array | None) -> Array:
        cells = self.cells(x, gaps)
        return self.expected([each.sums(cells) for each in self.sums])

    def expected(self, sums: Sequence[Array]) -> Array:
        """What the terms alone predict, from their sums."""
        return expected([each.form.link for each in self.sums], sums, self.layout.is_of_classes)

    def to_arrays(self) -> Arrays:
        arrays = {"model": np.array(_LAYOUT.dump_json(self.layout).decode())}
        for place, each in enumerate(self.sums):
            arrays |= {f"sum_{place}_coefficients": each.coefficients, f"sum_{place}_root": each.root}
        for place, forest in enumerate(self.forests):
            arrays |= {f"forest_{place}_{name}": array for name, array in forest.to_arrays().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: tuple[Input, ...]) -> Model:
        """docs/run-folder.md describes them."""
        try:
            layout = _LAYOUT.validate_json(str(arrays["model"]))
            sums = (TermSum(form, **_under(arrays, f"sum_{at}_")) for at, form in enumerate(layout.forms))
            forests = (Forest.from_arrays(_under(arrays, f"forest_{n}_")) for n in range(len(layout.weights) - 1))
            return cls(inputs, layout, tuple(sums), tuple(forests))
        except (KeyError, TypeError, ValidationError) as error:
            raise StoreError("The stored model of the drivers is damaged. Run the analysis again.") from error


_LAYOUT = TypeAdapter(Layout)


def _under(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def expected(links: Sequence[Link], sums: Sequence[Array], is_of_classes: bool) -> Array:
    means = np.transpose([link.mean(each) for link, each in zip(links, sums, strict=True)])
    if not is_of_classes and len(links) == 2:
        # The first is the floor plus the chance of being above it.
        return links[0].base + (means[:, 0] - links[0].base) / links[0].unit * (means[:, 1] - links[0].base)
    if not is_of_classes:
        return means[:, 0]
    return np.column_stack([1 - means, means]) if len(links) == 1 else means / means.sum(axis=1, keepdims=True)

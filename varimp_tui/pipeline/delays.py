"""A result whose inputs are delayed as some formulas have them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from varimp_tui.core.arrays import Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.recipe import Prepared, Recipe
from varimp_tui.pipeline.store import Analysis, Stored
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import delays_in


@dataclass(frozen=True)
class _Redelayed:
    prepared: Prepared
    _stored: Stored

    @property
    def data(self) -> Dataset:
        return self.prepared.data

    @property
    def recipe(self) -> Recipe:
        return self.prepared.recipe

    @property
    def omitted(self) -> Arrays:
        return self.prepared.omitted

    def arrays(self, stage: str) -> Arrays:
        return self._stored.arrays(stage)


def for_formulas(result: Analysis, formulas: Iterable[str] | None = None) -> Analysis:
    """By default, for the chosen ones. The very result, unless a user's formula has delays of its own."""
    search, stored = result.report.symbolic, result.stored
    if formulas is None:
        formulas = [each.chosen.formula for each in search.searches] if search else []
    delays = delays_in(*(parse(text, stored.data.names) for text in formulas))
    if all(delays.get(each.name, each.delay) == each.delay for each in stored.data.inputs):
        return result
    from varimp_tui.data.prepare.redelay import redelayed

    return Analysis(result.report, _Redelayed(redelayed(stored.prepared, stored.data, delays), stored))

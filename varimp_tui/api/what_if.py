"""A training row with some of its cells changed, and what the model makes of it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from varimp_tui.api.prediction import explainable, intervals_of
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.results.effects import LEVEL, ExplainedCell, ExplainedRow
from varimp_tui.data.prepare.inverse import cell_text
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.intervals import Intervals
from varimp_tui.prediction.models import Explains


class WhatIf:
    def __init__(self, result: Analysis) -> None:
        self._model, self._data, self._recipe = explainable(result)[0], result.stored.data, result.stored.recipe
        self._explainers: dict[int, Explains] = {}
        self._intervals: Intervals | None = None
        with suppress(UsageError):
            self._intervals = None if self._data.classes else intervals_of(result, self._model.name)

    def explain(self, row: int, edits: Mapping[str, str], label: int | None = None) -> ExplainedRow:
        """`edits` has cells as they were typed. For classes, `label` is by default the likeliest one, unedited."""
        data, (x, gaps) = self._data, self._edited(row, edits)
        seen = None if data.gaps is None else gaps
        predicted, before = (self._model.predict(*cells)[0] for cells in ((x, seen), self._stored(row)))
        if label is None:
            label = int(np.argmax(before)) if len(data.classes) > 2 else data.positive
        if label not in self._explainers:
            assert self._model.explainer is not None
            self._explainers[label] = self._model.explainer(label)
        explainer, interval = self._explainers[label], None
        if self._intervals:
            with suppress(UsageError):
                lower, upper = self._intervals.around(np.array([predicted]), x, seen, LEVEL)
                interval = (lower[0], upper[0])
        steps, model = self._recipe.inputs, self._model
        cells = [
            ExplainedCell(
                steps[at].name,
                self._text(at, x, gaps),
                None if steps[at].levels or steps[at].date_format else float(x[0, at]),
                share,
                bool(is_beyond),
                steps[at].name in edits,
            )
            for at, share, is_beyond in zip(
                model.columns, explainer.contributions(x, seen)[0], model.beyond(x)[0], strict=True
            )
        ]
        return ExplainedRow(
            place=f"{'line' if data.has_lines else 'row'} {data.origins_of(np.array([row]))[0]}",
            observed=data.classes[int(data.y[row])] if data.classes else float(data.y[row]),
            label=data.classes[label] if data.classes else None,
            baseline=explainer.baseline,
            prediction=float(predicted[label] if data.classes else predicted),
            unedited=float(before[label] if data.classes else before),
            interval=interval,
            cells=cells,
            is_unusual=bool(edits and model.neighbours.are_unusual(x)[0]),
        )

    def _stored(self, row: int) -> tuple[Array, Array | None]:
        return np.array(self._data.x[[row]]), None if self._data.gaps is None else np.array(self._data.gaps[[row]])

    def _text(self, at: int, x: Array, gaps: Array) -> str:
        return "" if gaps[0, at] else cell_text(self._recipe.inputs[at], x[0, at])

    def _edited(self, row: int, edits: Mapping[str, str]) -> tuple[Array, Array]:
        """A derived column follows the inputs that it is made of."""
        (x, known_gaps), names = self._stored(row), self._data.names
        gaps = np.zeros(x.shape, bool) if known_gaps is None else known_gaps

        def read(name: str, cells: Mapping[str, str]) -> None:
            new = apply_recipe(self._recipe, {key: [text or None] for key, text in cells.items()}, [name])
            at = names.index(name)
            x[0, at], gaps[0, at] = new.x[0, at], new.gaps is not None and new.gaps[0, at]

        for name, text in edits.items():
            read(name, {name: text.strip()})
        derived = [name for name in self._recipe.derived if name in names and name not in edits]
        for name in derived if edits else ():
            sources = (step.name for step in self._recipe.sources if step.name in names and step.name != name)
            # One of its columns may be no input, and then it stays as it was.
            with suppress(DataError):
                read(name, {source: self._text(names.index(source), x, gaps) for source in sources})
        return x, gaps

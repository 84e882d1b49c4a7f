"""A training row, and what the model makes of it."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from varimp_tui.api.models import explainable, intervals_of
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.effects import LEVEL, ExplainedCell, ExplainedRow
from varimp_tui.data.prepare.inverse import cell_text
from varimp_tui.pipeline.store import Analysis
from varimp_tui.prediction.intervals import Intervals
from varimp_tui.prediction.models import Explains


class ExplainedRows:
    def __init__(self, result: Analysis) -> None:
        self._model, self._data, self._recipe = explainable(result)[0], result.stored.data, result.stored.recipe
        self._explainers: dict[int, Explains] = {}
        self._intervals: Intervals | None = None
        with suppress(UsageError):
            self._intervals = None if self._data.classes else intervals_of(result, self._model.name)

    def explain(self, row: int, label: int | None = None) -> ExplainedRow:
        """Of more than two classes, `label` is by default the likeliest one."""
        data, model, steps = self._data, self._model, self._recipe.inputs
        x, gaps = np.array(data.x[[row]]), None if data.gaps is None else np.array(data.gaps[[row]])
        predicted = model.predict(x, gaps)[0]
        if label is None:
            label = int(np.argmax(predicted)) if len(data.classes) > 2 else data.positive
        if label not in self._explainers:
            assert model.explainer is not None
            self._explainers[label] = model.explainer(label)
        explainer, interval = self._explainers[label], None
        if self._intervals:
            with suppress(UsageError):
                lower, upper = self._intervals.around(np.array([predicted]), x, gaps, LEVEL)
                interval = (lower[0], upper[0])
        cells = [
            ExplainedCell(
                steps[at].name,
                "" if gaps is not None and gaps[0, at] else cell_text(steps[at], x[0, at]),
                None if steps[at].levels or steps[at].date_format else float(x[0, at]),
                share,
            )
            for at, share in zip(model.columns, explainer.contributions(x, gaps)[0], strict=True)
        ]
        return ExplainedRow(
            place=f"{'line' if data.has_lines else 'row'} {data.origins_of(np.array([row]))[0]}",
            observed=data.classes[int(data.y[row])] if data.classes else float(data.y[row]),
            label=data.classes[label] if data.classes else None,
            baseline=explainer.baseline,
            prediction=float(predicted[label] if data.classes else predicted),
            interval=interval,
            cells=cells,
        )

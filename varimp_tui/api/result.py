"""A run's findings together with its models: what `analyze` returns and a run folder opens as."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.importance import ranking
from varimp_tui.pipeline.store import Analysis

if TYPE_CHECKING:
    import polars as pl

    from varimp_tui.runs.folder import RunFolder


class Result(Analysis):
    """What an analysis found. `report` has the same fields as the JSON of `varimp run`."""

    @property
    def drivers(self) -> list[str]:
        """The inputs that the verdict names as drivers, largest effect first; empty if it did not run."""
        return self.report.drivers

    @property
    def formula(self) -> str | None:
        """The chosen formula, if the symbolic search ran. For classes, the log-odds of `report.data.positive`."""
        return self.report.symbolic.chosen.formula if self.report.symbolic else None

    @property
    def importance(self) -> pl.DataFrame:
        """A row for each input, most important first: its `role` in the verdict, and its share of each measure."""
        import polars as pl

        measures, verdict = self.report.importance, self.report.verdict
        first = ranking(next(iter(measures.values()), {}))
        names = list(dict.fromkeys([*self.drivers, *first, *self.report.data.inputs]))
        columns = [pl.Series("input", names, pl.String)]
        if verdict:
            columns.append(pl.Series("role", [verdict[name].role if name in verdict else None for name in names]))
        for measure, scores in measures.items():
            columns.append(pl.Series(measure, [scores[name].share if name in scores else 0.0 for name in names]))
        return pl.DataFrame(columns)

    def predict(self, rows: Any, model: str | None = None) -> Array:
        """A prediction for each row of a path, frame or dict of arrays; NaN where a formula is undefined.

        `model` is "forest" or "formula": by default the forest, if there is one. For classes, a prediction is a label.
        """
        return self._predict(rows, model)["prediction"].to_numpy(writable=True)

    def predict_table(self, rows: Any, model: str | None = None, interval: float | None = None) -> pl.DataFrame:
        """As `predict`, with the further columns of `varimp predict`: `outside`, `low` and `high`, and `p_LABEL`.

        `interval=0.9` adds `lower` and `upper`, between which 90% of new rows fall.
        """
        return self._predict(rows, model, interval)

    def explain(self, rows: Any, label: str | None = None) -> pl.DataFrame:
        """For each row, `baseline` and each input's Shapley value. They sum to the forest's prediction.

        For classes, that is the probability of `label`, by default the positive class.
        """
        from varimp_tui.api.explanation import explain_table

        table, notes = explain_table(self, rows, None if label is None else str(label))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return table

    def proximity(self, rows: Any = None) -> Array:
        """Rows × rows: the share of the forest's trees in which two rows share a leaf. By default, training rows."""
        from varimp_tui.api.prediction import proximities

        return proximities(self, rows)

    def tree(self, index: int = 0, row: int | None = None, depth: int = 4) -> str:
        """One of the forest's trees as text, down to `depth` splits, with the path of a training `row` marked."""
        from varimp_tui.api.prediction import forest_of

        data = self.stored.data
        if row is not None and not 0 <= row < data.rows:
            raise UsageError(f"There is no training row {row}. It must be at least 0 and at most {data.rows - 1}.")
        return forest_of(self).tree_text(index, data, row, depth)

    def _predict(self, rows: Any, model: str | None, interval: float | None = None) -> pl.DataFrame:
        from varimp_tui.api.prediction import predict_table

        table, notes = predict_table(self, rows, model, interval=interval)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return table

    def __repr__(self) -> str:
        report = self.report
        facts: dict[str, object] = {"target": report.data.target, "rows": report.data.rows, "outcome": report.outcome}
        facts |= {"drivers": self.drivers or None, "formula": self.formula}
        return f"Result({', '.join(f'{name}={value!r}' for name, value in facts.items() if value is not None)})"


def result_of(folder: RunFolder) -> Result:
    from varimp_tui.runs.data import StoredRun

    return Result(folder.report(), StoredRun(folder))

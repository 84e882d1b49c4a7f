"""A run's findings together with its models: what `analyze` returns and a run folder opens as.

The commands and the app import this, so what is slow to import waits until a member needs it.
"""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varimp_tui.api.arguments import described, path_of, public, texts, whole_number
from varimp_tui.api.wording import in_python
from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError
from varimp_tui.core.outputs import refuse_to_replace, write_whole
from varimp_tui.pipeline.store import Analysis, Store
from varimp_tui.runs.catalog import find_run
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.folder import RunFolder
from varimp_tui.views.reports import formats

if TYPE_CHECKING:
    import polars as pl

    from varimp_tui.core.results.decisions import Check, Comparison, Optimum, Why
    from varimp_tui.syntax.tree import Expression

_TEXT_WIDTH = 80


class Result(Analysis):
    """What an analysis found. Get one from `analyze` or `load`, and print or display it for the answer.

    The tables are Polars frames; `.to_pandas()` converts one. `report` has all that `varimp run --json` prints.

    Where a method takes a `model`, that is "drivers", "forest", "formula" or a number from the `model` column of
    `front`. Where it takes a `label`, that is one of the target's classes, by default the positive one.
    """

    @property
    def drivers(self) -> list[str]:
        """The inputs that the verdict names as drivers, the largest share first; empty if it did not run."""
        return self.report.drivers

    @property
    def formula(self) -> str | None:
        """The chosen formula, if the symbolic search ran. For classes, the log-odds of `report.data.positive`."""
        return self.report.symbolic.chosen.formula if self.report.symbolic else None

    @property
    def verdict(self) -> pl.DataFrame:
        """A row for each input, drivers first: its role, which way and how far it moves the target, and how sure."""
        from varimp_tui.api.tables import verdict_table

        return verdict_table(self.report)

    @property
    def importance(self) -> pl.DataFrame:
        """A row for each input, most important first: its `role`, its share of each measure, `p` and `effect`."""
        from varimp_tui.api.tables import importance_table

        return importance_table(self.report)

    @property
    def front(self) -> pl.DataFrame:
        """A row for each formula on the Pareto front, simplest first. The errors are 1 − R²."""
        from varimp_tui.api.tables import front_table

        return front_table(self.report)

    @property
    def subsets(self) -> pl.DataFrame:
        """A row for the best set of inputs of each size, with its held-out RMSE, and which of them is `enough`."""
        from varimp_tui.api.tables import subsets_table

        return subsets_table(self.report)

    @property
    def effects(self) -> pl.DataFrame:
        """A row for each point of each driver's curve: the target less its mean, with a 90% band."""
        from varimp_tui.api.tables import effects_table

        return effects_table(self.report)

    @property
    def pairs(self) -> pl.DataFrame:
        """A row for each pair of drivers that act together, strongest first."""
        from varimp_tui.api.tables import pairs_table

        return pairs_table(self.report)

    @public
    def sympy(self, model: str | int | None = None, label: Any = None) -> Any:
        """The formula as a SymPy expression, in which an input is `Symbol(name)`. For classes, the log-odds.

        A category's level is a symbol that stands for 1 or 0, named as in `(sex == "M")`.
        """
        from varimp_tui.expression.sympy_bridge import for_users

        return for_users(self._formula(model, label))

    @public
    def latex(self, model: str | int | None = None, label: Any = None) -> str:
        """The formula as LaTeX mathematics, without the dollar signs. For classes, the log-odds."""
        from varimp_tui.expression.latex import to_latex

        return to_latex(self._formula(model, label))

    @public
    def predict(self, rows: Any, model: str | int | None = None) -> Array:
        """A prediction for each row of a path, frame or array; NaN where a formula is undefined. For classes, labels.

        Columns are found by name; those of an array, by position. The default model is that of the drivers, which needs
        only their columns; without drivers it is the forest.
        """
        predicted = self._predict(rows, model)["prediction"]
        if (classes := self.report.data.classes) and (typed := _typed_labels(classes)):
            predicted = predicted.replace_strict(typed)
        return predicted.to_numpy(writable=True)

    @public
    def predict_table(
        self, rows: Any, model: str | int | None = None, interval: float | None = None, keep: str | Sequence[str] = ()
    ) -> pl.DataFrame:
        """As `predict`, with the further columns of `varimp predict`: `outside`, `low` and `high`, and `p_LABEL`.

        `interval=0.9` adds `lower` and `upper`, between which 90% of new rows fall. `keep` copies columns.
        """
        return self._predict(rows, model, interval, texts("keep", keep))

    @public
    def explain(self, rows: Any, label: Any = None, model: str | None = None) -> pl.DataFrame:
        """For each row, `baseline` and each driver's Shapley value. They sum to what `predict` gives.

        For classes, that is the probability of `label`. With `model="forest"`, every input has a value.
        """
        from varimp_tui.api.explanation import explain_table

        table, notes = explain_table(self, rows, None if label is None else str(label), model=model)
        for note in notes:
            warnings.warn(in_python(note), stacklevel=3)
        return table

    @public
    def optimize(
        self, maximize: str | None = None, minimize: str | None = None, subject_to: str | Sequence[str] = ()
    ) -> Optimum:
        """The best settings for a formula of the target and the inputs, among those like the table's rows.

        `optimize(minimize="cement", subject_to="strength >= 40")` has `at`, `prediction`, `lower` and `upper`.
        """
        from varimp_tui.api.decisions import goal_of, optimize

        return optimize(self, goal_of(self, maximize, minimize, texts("subject_to", subject_to)))

    @public
    def suggest(
        self,
        count: int = 4,
        maximize: str | None = None,
        minimize: str | None = None,
        subject_to: str | Sequence[str] = (),
    ) -> pl.DataFrame:
        """The experiments to run next, with the target left empty: toward a goal, or to settle what is undecided."""
        from varimp_tui.api.decisions import goal_of
        from varimp_tui.api.suggestions import suggest

        return suggest(
            self, count, goal_of(self, maximize, minimize, texts("subject_to", subject_to), needs_aim=False)
        )[0]

    @public
    def check(self, rows: Any) -> Check:
        """Whether the run still `holds` on new rows that have the target: `rmse`, `bias`, `coverage` and `shifted`."""
        from varimp_tui.api.checking import check

        return check(self, rows)[0]

    @public
    def why(self, input: str, label: Any = None) -> Why:
        """Any column's `role` and `reason`, and its `slope` with the drivers held."""
        from varimp_tui.api.reasons import why

        return why(self, input, None if label is None else str(label))

    @public
    def compare(self, other: Result | str | os.PathLike[str]) -> Comparison:
        """The `settings`, `drivers` and `scores` that differ from those of another result, or of a stored run."""
        from varimp_tui.views.result.comparison import comparison_of

        return comparison_of(self.report, (other if isinstance(other, Result) else load(other)).report)

    @public
    def proximity(self, rows: Any = None) -> Array:
        """Rows × rows: the share of the forest's trees in which two rows share a leaf. By default, training rows."""
        from varimp_tui.api.prediction import proximities

        return proximities(self, rows)

    @public
    def tree(self, index: int = 0, row: int | None = None, depth: int = 4) -> str:
        """One of the forest's trees as text, down to `depth` splits, with the path of a training `row` marked."""
        from varimp_tui.api.models import forest_of

        data = self.stored.data
        if row is not None and (row := whole_number("row", row)) >= data.rows:
            raise UsageError(f"There is no training row {row}. It must be at least 0 and at most {data.rows - 1}.")
        return forest_of(self).tree_text(whole_number("index", index), data, row, whole_number("depth", depth))

    @public
    def export(
        self,
        path: str | os.PathLike[str] | None = None,
        format: str | None = None,
        model: str | int | None = None,
        *,
        rows: bool = False,
    ) -> str:
        """The text of a report, a table or the formula, which is also written to `path` if that is given.

        `format` is html, markdown, json, csv (the inputs), table (the data, reduced to the drivers), or the formula in
        python, latex, c or spreadsheet. By default it follows from how `path` ends. An html or markdown report holds
        only summaries, unless `rows` lets it show single rows.
        """
        from varimp_tui.api.choice import with_formula

        output = None if path is None else path_of("path", path)
        if not isinstance(format := formats.implied_by(output) if format is None else format, str):
            raise UsageError(f"format: give one of {', '.join(formats.FORMATS)}, or a path such as report.html.")
        if not isinstance(rows, bool):
            raise UsageError(f"rows: {described(rows)} will not do. It must be True or False.")
        place = _place(model)
        text = formats.export(self if place is None else with_formula(self, place), format, rows)
        if output:
            stored = self.stored
            table = stored.file if isinstance(stored, Store) else None
            refuse_to_replace(output, stored.folder.originals() if isinstance(stored, StoredRun) else [table])
            write_whole(output, text)
        return text

    @public
    def save(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Write a run folder, with the data and the models, and return its path.

        By default it goes among your runs, where the app lists it and `varimp show last` finds it. Nothing is replaced.
        """
        from varimp_tui.runs.copy import save_run

        return save_run(self, None if path is None else path_of("path", path)).path

    def _formula(self, model: str | int | None, label: Any) -> Expression:
        from varimp_tui.api.choice import formula_class, search_of
        from varimp_tui.syntax.parser import parse

        place = _place(model)
        search = search_of(self.report, formula_class(self.report, None if label is None else str(label)), place)
        return parse((search.chosen if place is None else search.front[place - 1]).formula, self.report.data.inputs)

    def _predict(
        self, rows: Any, model: str | int | None, interval: float | None = None, keep: Sequence[str] = ()
    ) -> pl.DataFrame:
        from varimp_tui.api.choice import with_formula
        from varimp_tui.api.prediction import predict_table

        result: Analysis = self
        if not (model is None or isinstance(model, str)):
            result, model = with_formula(self, whole_number("model", model, 1), is_assessed=False), "formula"
        table, notes = predict_table(result, rows, model, interval=interval, keep=keep)
        for note in notes:
            warnings.warn(in_python(note), stacklevel=4)
        return table

    def __repr__(self) -> str:
        report = self.report
        facts: dict[str, object] = {"target": report.data.target, "rows": report.data.rows, "outcome": report.outcome}
        facts |= {"drivers": self.drivers or None, "formula": self.formula}
        return f"Result({', '.join(f'{name}={value!r}' for name, value in facts.items() if value is not None)})"

    def __str__(self) -> str:
        from varimp_tui.views.layout.lines import as_text
        from varimp_tui.views.layout.look import Look
        from varimp_tui.views.page.terminal import summary_view
        from varimp_tui.views.result.answer_page import answer_blocks, notes_block, titled

        blocks = [*answer_blocks(self.report, in_python), notes_block(self.report, in_python)]
        return as_text(summary_view(titled(self.report, blocks), Look()), _TEXT_WIDTH)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    @public
    def _repr_html_(self) -> str:
        from varimp_tui.views.reports.html import to_notebook

        return to_notebook(self.report, in_python)


def _typed_labels(classes: list[str]) -> dict[str, int]:
    """Of Booleans or whole numbers, each label's value, so that a prediction can be compared with `y`."""
    if {label.lower() for label in classes} == {"false", "true"}:
        return {label: label.lower() == "true" for label in classes}
    is_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in classes)
    return {label: int(label) for label in classes} if is_whole else {}


def _place(model: str | int | None) -> int | None:
    """On the front; None for the chosen formula."""
    if isinstance(model, str) and model != "formula":
        raise UsageError(f'model: {described(model)} will not do. It must be "formula", or a number from the front.')
    return None if model is None or isinstance(model, str) else whole_number("model", model, 1)


def result_of(folder: RunFolder) -> Result:
    return Result(folder.report(), StoredRun(folder))


@public
def load(run: str | os.PathLike[str] = "last") -> Result:
    """Open a stored run, by its folder, its id, or the word "last". Its data and models are read when first needed."""
    return result_of(find_run(run if isinstance(run, str) else str(path_of("run", run).absolute())))

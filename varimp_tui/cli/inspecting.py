"""The work of `varimp expr`: find the formula and its data, do what was asked, and print it."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from varimp_tui.api.choice import formula_class
from varimp_tui.api.result import result_of
from varimp_tui.cli.mistakes import marking_mistakes
from varimp_tui.cli.output import console, print_json, show_page, tell_notes, write_text
from varimp_tui.core.errors import FormulaError, UsageError, did_you_mean
from varimp_tui.core.messages import Part, Setting, in_shell, worded
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.results.symbolic import Model
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count, visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import find_class, find_column, quoted
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.algebra import SECONDS, simplify_deeply
from varimp_tui.expression.assessment import Yardstick, loss_of
from varimp_tui.expression.behaviour import Fit, fit_of
from varimp_tui.expression.calculus import derive, eliminate
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.export import export
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.importance import formula_importance
from varimp_tui.expression.refit import refit, refit_warnings
from varimp_tui.pipeline.delays import for_formulas
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, complexity, size, variables


class Request(NamedTuple):
    formula: str | None
    data: str | None
    run: str | None
    model: int | None
    label: str | None
    derive: str | None
    eliminate: str | None
    simplify: bool
    refit: bool
    loss: str | None
    along: str | None
    error: str | None


class _Subject(NamedTuple):
    tree: Expression
    data: Dataset | None = None
    # Of the run, if there is one.
    seed: int | None = None
    recipe: Recipe | None = None
    loss: str = "squared"


class _Outcome(NamedTuple):
    title: str
    tree: Expression
    # None without data, and for a derivative, which does not predict the target.
    fit: Fit | None


class Inspection:
    """Each thing asked for is done to the formula as given, not to the result of another."""

    def __init__(self, request: Request, settings: Settings) -> None:
        self._tree, self._data, run_seed, self._recipe, run_loss = _subject(request, settings)
        self._loss = request.loss or run_loss
        self._refit: dict[str, Any] = {}
        self._assessed: Model | None = None
        self._seed = settings.seed if run_seed is None or "seed" in settings.model_fields_set else run_seed
        self._error = request.error or "sse"
        self._fit = self._fit_of(self._tree)
        self._along = request.along and self._variable(request.along, "along")
        self._outcomes = self._carry_out(request)

    def _fit_of(self, tree: Expression) -> Fit | None:
        return fit_of(tree, self._data) if self._data else None

    def _variable(self, name: str, given_as: str) -> str:
        """The name may come bare or, as in a formula, in backticks."""
        used = variables(self._tree)
        if name not in used and len(name) > 1 and name[0] == name[-1] == "`":
            name = name[1:-1].replace("``", "`")
        if self._data:
            name = find_column(name, self._data.names, given_as)
        if name not in used:
            tell_notes([f"The formula does not use {quoted(name)}.{'' if self._data else did_you_mean(name, used)}"])
        return name

    def _carry_out(self, request: Request) -> dict[str, _Outcome]:
        outcomes = {}
        if request.derive is not None:
            name = self._variable(request.derive, "derive")
            outcomes["derivative"] = _Outcome(f"Derivative by {name}", derive(self._tree, name), None)
        if request.eliminate is not None:
            name = self._variable(request.eliminate, "eliminate")
            rest = eliminate(self._tree, name)
            if rest == Constant(0.0) and name in variables(self._tree):
                tell_notes([f"Nothing is left of the formula without {quoted(name)}, so it is 0."])
            outcomes["eliminated"] = _Outcome(f"Without {name}", rest, self._fit_of(rest))
        if request.simplify:
            simplest, timed_out = simplify_deeply(self._tree, self._data)
            if timed_out:
                tell_notes([f"SymPy was stopped after {SECONDS:g} seconds, so a simpler form may exist."])
            outcomes["simplified"] = _Outcome("Simplified", simplest, self._fit_of(simplest))
        if request.refit and self._data:
            outcomes["refitted"] = self._refitted(self._data)
        return outcomes

    def _refitted(self, data: Dataset) -> _Outcome:
        fit = refit(self._tree, data, self._loss)
        tree, warnings = plain_signs(fit.tree), refit_warnings(fit, data)
        if fit.noise:
            yardstick = Yardstick.of(tree, data.take(np.isfinite(evaluate(tree, data.x, data.inputs))), self._loss)
            self._assessed = yardstick.assessed(tree)
            figures = {key: self._assessed.to_json()[key] for key in ("kind", "constants", "noise")}
            warnings += filter(None, [figures["noise"]["warning"]])
            self._refit = {"converged": fit.converged, "loss": yardstick.name, "warnings": warnings, **figures}
        tell_notes(warnings)
        return _Outcome("Refitted", tree, self._fit_of(tree))

    def _measures(self, data: Dataset) -> dict[str, Importance]:
        return formula_importance(self._tree, data, self._seed, self._error)

    def _code(self, language: str) -> str:
        if len(self._outcomes) > 1:
            raise UsageError("--format writes one formula: give one of --derive, --eliminate, --simplify and --refit.")
        tree = next((outcome.tree for outcome in self._outcomes.values()), self._tree)
        return export(tree, language, self._data.inputs if self._data else (), self._recipe)

    def write_code(self, language: str, output: Path | None) -> None:
        write_text(self._code(language), output)

    def print_json(self, language: str | None) -> None:
        tree = self._tree
        found: dict[str, Any] = {"formula": to_text(tree), "complexity": complexity(tree), "size": size(tree)}
        found["variables"] = variables(tree)
        names = self._data.names if self._data else None
        found |= {key: to_text(outcome.tree, names=names) for key, outcome in self._outcomes.items()}
        if self._data and self._fit:
            fits = {key: outcome.fit for key, outcome in self._outcomes.items() if outcome.fit}
            found["fit"] = {key: _fit_json(fit) for key, fit in {"formula": self._fit, **fits}.items()}
            found["importance"] = {
                key: {name: json.loads(score.model_dump_json()) for name, score in scores.items()}
                for key, scores in self._measures(self._data).items()
            }
        if self._refit:
            found["refit"] = self._refit
        if language:
            found["code"] = self._code(language)
        print_json(found)

    def show(self) -> None:
        from varimp_tui.views import expression as views
        from varimp_tui.views.layout.formulas import formula_text
        from varimp_tui.views.layout.lines import titled
        from varimp_tui.views.layout.themes import current_look
        from varimp_tui.views.result.formula import assessment

        look, tree, data, fit, out = current_look(), self._tree, self._data, self._fit, console()
        parts = [views.tree_view(tree, data, look)] if not self._outcomes else []
        if data and fit:
            parts.append(views.measures_view(self._measures(data), variables(tree), self._error, look))
            if self._along:
                parts.append(views.response_view(tree, data, self._along, look))
            elif not self._outcomes:
                parts.append(views.fit_view(tree, fit, data, look))

        def show_formula(outcome: _Outcome) -> None:
            out.print(titled(outcome.title, "", look))
            # Left for the terminal to wrap, so that it can be copied as one line.
            text = to_text(outcome.tree, names=data.names if data else None)
            out.print(formula_text(visible(text), look), soft_wrap=True)
            if len((mathematics := views.mathematics_view(outcome.tree, look)).lines(out.width)) > 1:
                out.print("", mathematics, "")
            out.print(views.facts_view(outcome.tree, outcome.fit, look, before=fit))

        show_formula(_Outcome("Formula", tree, fit))
        for part in parts:
            out.print("", part)
        for outcome in self._outcomes.values():
            out.print()
            show_formula(outcome)
        if self._assessed:
            show_page([assessment(self._assessed, self._refit["loss"])])


def _fit_json(fit: Fit) -> dict[str, float | None]:
    figures = {"sse": fit.errors["sse"], "rmse": fit.errors["rmse"], "r2": 1 - fit.errors["r2"]}
    figures["squared_correlation"] = 1 - fit.errors["correlation"]
    return {key: value if math.isfinite(value) else None for key, value in figures.items()} | {
        "undefined": fit.undefined
    }


def _subject(request: Request, settings: Settings) -> _Subject:
    if request.run is None:
        text = request.formula or ""
        if not request.data:
            return _Subject(_parsed(text))
        return _Subject(*_on_table(text, request.data, settings, request.label))
    from varimp_tui.runs.catalog import find_run

    folder = find_run(request.run)
    report, of_run = folder.report(), folder.settings()
    label = formula_class(report, request.label)
    report = report.for_class(label)
    if request.formula is not None:
        text = request.formula
    elif report.symbolic is None:
        raise UsageError(f"Run {folder.id} has no formula. Give one, or start a run with the method symbolic.")
    elif request.model is None:
        text = report.symbolic.chosen.formula
    elif 1 <= request.model <= len(report.symbolic.front):
        text = report.symbolic.front[request.model - 1].formula
    else:
        raise UsageError(f"--model: the front has {count(len(report.symbolic.front), 'formula')}, numbered from 1.")
    loss = loss_of(report.symbolic, of_run.loss)
    if request.data:
        # What the columns mean goes with the formula, whereas the dialect is the new file's own.
        carried = ("kind", "na", "date_format", "column")
        meaning = {name: getattr(settings, name) or getattr(of_run, name) for name in carried}
        meaning |= {"target": settings.target or report.data.target, "task": report.data.task}
        tree, data = _on_table(text, request.data, settings.model_copy(update=meaning), label)
        return _Subject(tree, data, of_run.seed, loss=loss)
    result = result_of(folder)
    tree, stored = _parsed(text, result.stored.data.names), for_formulas(result, [text]).stored
    return _Subject(tree, stored.data.against_rest(label), of_run.seed, stored.recipe, loss)


def _on_table(text: str, source: str, settings: Settings, label: str | None) -> tuple[Expression, Dataset]:
    from varimp_tui.data.infer.table import read_table
    from varimp_tui.data.prepare.target import find_target
    from varimp_tui.data.prepare.training_rows import prepare

    table = read_table(source, settings)
    tree = _parsed(text, list(table.kinds))
    # A column that would be set aside, such as a row number, is used if it is named.
    if label is not None:
        target = find_target(table, settings)
        label = find_class(label, target.classes, target.name, "label")
    named = {"inputs": ("*", *variables(tree)), "formula": (text,), "max_delay": 0, "positive": label}
    prepared = prepare(table, settings.model_copy(update=named))
    tell_notes(worded(note, _for_expr) for note in prepared.notes)
    if prepared.data.target in variables(tree):
        raise FormulaError(f"{quoted(prepared.data.target)} is the target, so the formula cannot use it.")
    return tree, prepared.data.against_rest()


def _for_expr(part: Part) -> str:
    """This command chooses a class by its label."""
    return in_shell(part._replace(name="label") if isinstance(part, Setting) and part.name == "positive" else part)


def _parsed(text: str, names: list[str] | None = None) -> Expression:
    with marking_mistakes(text):
        return parse(text, names)

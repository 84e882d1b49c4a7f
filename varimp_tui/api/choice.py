"""Making a member of the front, or the user's own formula, the formula of a run."""

from contextlib import suppress

import numpy as np

from varimp_tui.core.errors import FormulaError, StoreError, UsageError
from varimp_tui.core.messages import about, advice, command
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.importance import Importance
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import Choice, Choices, SymbolicReport
from varimp_tui.core.scoring import pooled
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import find_class, quoted
from varimp_tui.expression.assessment import Yardstick, loss_of
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.refit import refit, refit_warnings
from varimp_tui.pipeline.delays import for_formulas
from varimp_tui.pipeline.store import Analysis, Stored
from varimp_tui.prediction.intervals import intervals_of
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.files import write_record, writing
from varimp_tui.runs.folder import CHOICES, RunFolder
from varimp_tui.runs.upgrade import stored_settings
from varimp_tui.symbolic.ensemble import predictions
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression
from varimp_tui.views.result.status import absence


def choose(folder: RunFolder, wanted: int | str, label: str | None = None) -> list[str]:
    """`wanted` is a place on the front, from 1, or a formula to refit; `label` says for which class. Returns notes."""
    report = folder.report()
    if report.status == "running":
        raise UsageError(f"Run {folder.id} is still running." + advice("Wait for it {}", command("watch", folder.id)))
    choice, notes = _choice(Analysis(report, StoredRun(folder)), wanted, formula_class(report, label))
    write_record(folder.path / CHOICES, Choices(history=[*folder.choices().history, choice]))
    return notes


def with_formula(result: Analysis, place: int, is_assessed: bool = True) -> Analysis:
    """As if this member of the front had been chosen. Unless it `is_assessed`, it is only fit to predict with."""
    report = result.report
    search = search_of(report, None, place)
    if search.by_class:
        raise UsageError("model: each class has a front of its own, so one number does not say which formulas to use.")
    if search.front[place - 1].formula == search.chosen.formula:
        return result
    if is_assessed:
        return Analysis(report.with_choice(_choice(result, place, report.data.positive)[0]), result.stored)
    search = search.model_copy(update={"chosen": search.front[place - 1], "chosen_by": "user"})
    return Analysis(report.model_copy(update={"symbolic": search}), result.stored)


def search_of(report: Report, label: str | None, place: int | None = None) -> SymbolicReport:
    """The search for this class, whose front must reach to `place`."""
    if (search := report.for_class(label).symbolic) is None:
        raise UsageError(f"There is no formula. {absence(report, 'symbolic')}")
    if place is not None and not 1 <= place <= len(search.front):
        raise UsageError(f"There is no formula {place}: the front has {len(search.front)}, numbered from 1.")
    return search


def _choice(result: Analysis, wanted: int | str, label: str | None) -> tuple[Choice, list[str]]:
    report, settings = result.report, stored_settings(result.report.settings)
    search = search_of(report, label, wanted if isinstance(wanted, int) else None)
    others = (
        [each.chosen.formula for each in report.symbolic.searches if each.label != label]
        if report.symbolic and report.symbolic.by_class
        else []
    )
    stored = for_formulas(
        result, [*others, search.front[wanted - 1].formula if isinstance(wanted, int) else wanted]
    ).stored
    data, loss, notes = stored.data.against_rest(label), loss_of(search, settings.loss), list[str]()
    if isinstance(wanted, int):
        member = search.front[wanted - 1]
        tree = parse(member.formula, data.names)
        yardstick = Yardstick.of(parse(_first_choice(search), data.names), data, loss)
    else:
        member = None
        tree, notes = _fitted(parse(wanted, data.names), data, loss)
        yardstick = Yardstick.of(tree, data, loss)
    model = yardstick.assessed(tree)
    if member and member.held_out:
        model.error, model.held_out_error, model.held_out = member.error, member.held_out_error, member.held_out
    else:
        yardstick.score(model, yardstick.held_out(tree, data.folds(settings.folds, settings.seed)))
    choice = Choice(model=model, importance=yardstick.importance(tree, settings.seed), label=label)
    revised = report.with_choice(choice.model_copy(update={"held_out": model.held_out})).symbolic
    assert revised is not None
    if data.classes:
        choice.held_out, choice.importance = _of_all_classes(revised, stored, settings)
    elif report.intervals:
        with suppress(UsageError):
            choice.intervals = intervals_of(data, settings, "formula", {}, revised).widths()
    if holdout := stored.prepared.holdout:
        choice.holdout = holdout.response.accuracy(predictions(revised, holdout.x, holdout))
    return choice, notes


def formula_class(report: Report, wanted: str | None) -> str | None:
    """The class that `--class` means, by default the positive one; None for a target of numbers."""
    data = report.data
    if wanted is None:
        return data.positive
    label = find_class(wanted, data.classes or [], data.target, "label")
    if label != data.positive and len(data.classes or []) == 2:
        raise UsageError(
            about("label", f"of two classes only one has a formula, and here that is {quoted(data.positive or '')}.")
        )
    return label


def _of_all_classes(
    report: SymbolicReport, stored: Stored, settings: Settings
) -> tuple[Accuracy, dict[str, Importance]]:
    """The held-out error of the formulas together, since each changes the probabilities of all; and their measures."""
    arrays, response, log_odds, measures = stored.arrays("symbolic"), stored.data.response, [], []
    if not arrays:
        raise StoreError("The search's stored results are gone." + advice("Rebuild them {}", command("resume", "RUN")))
    for place, search in enumerate(report.searches):
        data, formulas = stored.data.against_rest(search.label), [model.formula for model in search.front]
        tree = parse(search.chosen.formula, data.names)
        yardstick = Yardstick.of(tree, data, settings.loss)
        if search.chosen.formula == _first_choice(search):
            log_odds.append(arrays["held_out"][place])
        elif search.chosen.formula in formulas:
            log_odds.append(np.full(data.rows, np.nan))
            log_odds[-1][arrays["scored_rows"]] = arrays[f"front_held_out_{place}"][
                formulas.index(search.chosen.formula)
            ]
        else:
            log_odds.append(yardstick.held_out(tree, data.folds(settings.folds, settings.seed)))
        measures.append(yardstick.importance(tree, settings.seed))
    return response.accuracy(response.predictions(np.array(log_odds)), in_detail=True), pooled(measures)


def undo_choice(folder: RunFolder) -> None:
    """Go back to the formula before. A damaged record of choices is dropped whole."""
    path, earlier = folder.path / CHOICES, []
    if not path.exists():
        raise UsageError(f"Run {folder.id} has the formula that its search chose, so there is nothing to undo.")
    with suppress(StoreError):
        earlier = folder.choices().history[:-1]
    if earlier:
        write_record(path, Choices(history=earlier))
    else:
        with writing(path):
            path.unlink()


def _first_choice(search: SymbolicReport) -> str:
    """The search's own, whose noise the whole front is measured by."""
    return next((model for model in search.front if model.noise), search.chosen).formula


def _fitted(tree: Expression, data: Dataset, loss: str) -> tuple[Expression, list[str]]:
    if undefined := int(np.isnan(evaluate(tree, data.x, data.inputs)).sum()):
        raise FormulaError(f"The formula is undefined on {count(undefined, 'row')} of the run's {data.rows:,}.")
    fit = refit(tree, data, loss, step=0.5)
    return plain_signs(fit.tree), refit_warnings(fit, data)

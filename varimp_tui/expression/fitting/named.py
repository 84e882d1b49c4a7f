"""Fitting a formula's named constants to a dataset, as a whole and group by group, and reporting it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import DataError, FormulaError
from varimp_tui.core.losses import LogLoss, NoiseModels, SquaredLoss, logistic, root_mean_square
from varimp_tui.core.messages import Message, about, advice, joined, kind_of, remedy, say
from varimp_tui.core.results.fit import FitReport, FittedConstant, GroupFit
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.prepare.as_given import GivenRows, Grouping
from varimp_tui.expression.fitting import doubts
from varimp_tui.expression.fitting.fitter import Fitted, columns_for, fitted, fitted_under, objective_of
from varimp_tui.expression.fitting.form import Form
from varimp_tui.expression.fitting.guesses import free_guesses
from varimp_tui.expression.fitting.naming import has_bare_e, refuse_typos, slips, start_of
from varimp_tui.expression.fitting.objective import ChanceLoss
from varimp_tui.expression.fitting.sharing import ALPHA, differences
from varimp_tui.expression.fitting.signs import plain_signs
from varimp_tui.expression.fitting.squares import Squares
from varimp_tui.expression.fitting.uncertainty import Uncertainty, uncertainty
from varimp_tui.expression.residuals import has_pattern
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import variables

# A deviance must be lower by this much to be clearly so.
_CLEARLY = 4.0
# A row counts as undefined if it is so under this many guesses.
_TRIES = 200
_MOST_GROUPS, _MOST_LINES = 200, 100


class Asked(NamedTuple):
    start: Mapping[str, float] = {}
    loss: str = "squared"
    interval: float = 0.9
    # All of the table's, for telling a misspelt one from a constant.
    columns: Collection[str] = ()


class Part(NamedTuple):
    """A group, or all rows, and their fit."""

    label: str
    rows: Array
    fit: Fitted
    known: Uncertainty


@dataclass(frozen=True)
class NamedFit:
    report: FitReport
    form: Form
    # The rows that were fitted, and each one's value or probability under its own group's constants.
    data: Dataset
    predicted: Array
    parts: list[Part] = field(repr=False)


def expected(values: Array, gives: str) -> Array:
    """What a formula's values predict of the target."""
    return logistic(values) if gives == "log-odds" else np.clip(values, 0, 1) if gives == "probability" else values


def fit_named(form: Form, given: GivenRows, asked: Asked) -> NamedFit:
    with np.errstate(all="ignore"):
        return _Fitting(form, given, asked).finished()


class _Fitting:
    def __init__(self, form: Form, given: GivenRows, asked: Asked) -> None:
        self._form, self._given, self._asked = form, given, asked
        self._data, self._grouping = given.data, given.grouping
        self._start, self._warnings = start_of(form, asked.start, asked.columns), list[str]()
        refuse_typos(form, asked.columns, given.data.target, asked.start)
        self._undefined = self._drop_undefined()
        self._check_enough()
        if self._grouping:
            self._drop_small_groups(self._grouping)
        self._whole = self._part("", np.arange(self._data.rows), self._fitted_whole())
        self._heed_slips()
        self._parts = self._fitted_groups(self._grouping) if self._grouping else [self._whole]

    def finished(self) -> NamedFit:
        data, form, whole, loss = self._data, self._form, self._whole, self._whole.fit.objective.loss
        gives: Literal["value", "log-odds", "probability"] = (
            "value" if isinstance(loss, SquaredLoss) else "log-odds" if isinstance(loss, LogLoss) else "probability"
        )
        predicted, far = np.empty(data.rows), np.zeros(data.rows, dtype=bool)
        for part in self._parts:
            predicted[part.rows], far[part.rows] = self._predicted(part.rows, part.fit.values, gives), part.fit.far
        near, weights = ~far, None if data.weights is None else data.weights[~far]
        rmse = root_mean_square((data.y - predicted)[near], weights)
        scale = loss if isinstance(loss, SquaredLoss) else SquaredLoss(1.0)
        r2 = 1 - scale.unexplained(data.y[near], predicted[near], weights)
        report = FitReport(
            formula=to_text(form.tree, names=data.names),
            fitted=self._text(whole),
            target=data.target,
            positive=data.classes[1] if data.classes else None,
            gives=gives,
            loss=self._loss_name(bool(far.any())),
            rows=data.rows,
            left_out=self._given.gaps + self._undefined,
            far_lines=data.origins_of(far)[:_MOST_LINES].tolist(),
            converged=all(part.fit.converged for part in self._parts),
            rss=self._rss(np.flatnonzero(near), predicted[near]),
            rmse=rmse,
            r2=r2,
            interval=self._asked.interval,
            constants=self._constants(whole),
            notes=[*self._given.notes, *self._about_start()],
            warnings=[*self._about_constants(), *self._warnings],
        )
        report.warnings += [doubts.WORSE_THAN_MEAN] if r2 < -1e-9 else self._about_residuals(predicted, far)
        if self._grouping:
            self._add_groups(report, self._grouping, predicted)
        return NamedFit(report, form, data, predicted, self._parts)

    def _keep(self, rows: Array) -> None:
        self._data = self._data.take(rows)
        if self._grouping:
            self._grouping = self._grouping._replace(codes=self._grouping.codes[rows])

    def _drop_undefined(self) -> int:
        """The rows on which no constants give the formula a value."""
        form, data = self._form, self._data
        squares, left = Squares(form, columns_for(form, data), data.y, np.ones(data.rows)), np.arange(data.rows)
        for values in [self._start, *free_guesses(squares, _TRIES)]:
            left = left[np.isnan(squares.take(left).residuals(values))] if len(left) else left
        if len(left) == data.rows:
            raise FormulaError("The formula is undefined on every row, under all constants that were tried.")
        if len(left):
            rows, named = count(len(left), "row"), doubts.rows_named(data, left)
            self._warnings.append(say("Left out {} where the formula is undefined: {}.", rows, named, kind="dropped"))
            self._keep(np.delete(np.arange(data.rows), left))
        return len(left)

    def _check_enough(self) -> None:
        data, size = self._data, len(self._start)
        if data.rows <= size:
            why = [note for note in (*self._given.notes, *self._warnings) if kind_of(note) == "dropped"]
            said = f"Fitting {count(size, 'constant')} needs at least {size + 1} rows, and the table gives {data.rows}."
            raise DataError(joined([said, *why]))
        if data.y.min() == data.y.max():
            raise DataError(f"The target {quoted(data.target)} is the same in every row, so there is nothing to fit.")

    def _drop_small_groups(self, grouping: Grouping) -> None:
        sizes, least = np.bincount(grouping.codes, minlength=len(grouping.labels)), len(self._start) + 1
        name, enough = quoted(grouping.name), int(np.count_nonzero(sizes >= least))
        small = [grouping.labels[code] for code in np.flatnonzero(sizes < least)]
        needs = f"a group needs at least {least} rows for {count(least - 1, 'constant')}"
        if enough < 2:
            why = f"{needs.capitalize()}, and there are fewer in {quoted_list(small)}." if small else "It has one."
            raise DataError(about("by", f"{name} does not give two groups to compare. {why}"))
        if enough > _MOST_GROUPS:
            raise DataError(about("by", f"{name} gives {enough:,} groups, and there may be {_MOST_GROUPS} at most."))
        if small:
            self._warnings.append(Message(f"Left out {quoted_list(small)} of {name}: {needs}.", kind="dropped"))
            self._keep(sizes[grouping.codes] >= least)

    def _fitted_whole(self) -> Fitted:
        form, data, start = self._form, self._data, self._start
        if not data.classes:
            fit = fitted(form, data, NoiseModels(data.y, self._asked.loss, data.weights), start, 1.0)[0]
        else:
            fit = fitted_under(objective_of(form, data, LogLoss(0.0, 1.0)), start, 1.0)
            fit = fit if form.is_linear.all() else self._as_meant(fit)
        if fit.objective.point(fit.values).error == np.inf:
            raise FormulaError("No constants were found under which the formula has a value on every row.")
        return fit

    def _as_meant(self, odds: Fitted) -> Fitted:
        """A formula gives a probability if it fits clearly better so, or stays within 0 and 1 even as log-odds."""
        chance = fitted_under(objective_of(self._form, self._data, ChanceLoss()), self._start, 1.0)
        gain = odds.objective.point(odds.values).error - chance.objective.point(chance.values).error
        is_within = (np.abs(odds.objective.predicted(odds.values) - 0.5) <= 0.5).all()
        return chance if gain > (-_CLEARLY if is_within else _CLEARLY) else odds

    def _part(self, label: str, rows: Array, fit: Fitted) -> Part:
        return Part(label, rows, fit, uncertainty(fit.objective, fit.values))

    def _heed_slips(self) -> None:
        """A misspelt column becomes a constant, and most often one that another can stand in for."""
        names, known = self._form.names, self._whole.known
        if has_bare_e(self._form) and np.isnan(known.errors[names.index("e")]):
            raise FormulaError(
                '"e" would be one more constant here. For Euler\'s number, write exp(x) in place of e^x.'
            )
        columns = [name for name in self._asked.columns if name != self._data.target]
        for name, column in slips([name for name in names if name not in self._asked.start], columns).items():
            is_unused, is_short = column not in variables(self._form.tree), len(name) < 3
            if np.isnan(known.errors[names.index(name)]) and (is_unused or not is_short):
                raise FormulaError(
                    f"There is no column {quoted(name)}, and as a constant it cannot be fitted. "
                    f"Did you mean {quoted(column)}?"
                )
            if is_unused:
                self._warnings.append(
                    f"{quoted(name)} was fitted as a constant. Did you mean the column {quoted(column)}?"
                )

    def _fitted_groups(self, grouping: Grouping) -> list[Part]:
        """Each starts from the constants of all rows, which also keeps like terms in one order."""
        codes, pooled, loss = np.unique(grouping.codes), self._whole.fit.values, self._whole.fit.objective.loss
        parts = []
        for code in codes.tolist():
            data = self._data.take(rows := np.flatnonzero(grouping.codes == code))
            if isinstance(loss, SquaredLoss):
                models = NoiseModels(data.y, self._loss_name(self._asked.loss != "squared"), data.weights)
                fit = fitted(self._form, data, models, pooled, 1 / len(codes))[0]
            else:
                fit = fitted_under(objective_of(self._form, data, loss), pooled, 1 / len(codes))
            parts.append(self._part(grouping.labels[code], rows, fit))
        return parts

    def _add_groups(self, report: FitReport, grouping: Grouping, predicted: Array) -> None:
        whole, parts = self._whole, self._parts
        report.by, report.groups, report.group_fits = grouping.name, {}, {}
        for part in parts:
            report.groups[part.label], near = self._constants(part), part.rows[~part.fit.far]
            report.group_fits[part.label] = GroupFit(
                fitted=self._text(part),
                rows=len(part.rows),
                rss=self._rss(near, predicted[near]),
                converged=part.fit.converged,
            )
        near = np.concatenate([part.rows[~part.fit.far] for part in parts])
        report.pooled_rss = self._rss(near, self._predicted(near, whole.fit.values, report.gives))
        # On one scale for all groups.
        common = objective_of(self._form, self._data, whole.fit.objective.loss)
        groups = [common.reweighted(1.0 * np.isin(whole.rows, part.rows[~part.fit.far])) for part in parts]
        own = np.array([group.solved(part.fit.values).values for group, part in zip(groups, parts, strict=True)])
        found = differences(groups, own, whole.fit.values, sum(part.known.freedom for part in parts))
        report.p = dict(zip(self._form.names, found.chances.tolist(), strict=True))
        report.differ = [name for name, chance in report.p.items() if chance < ALPHA]
        if found.is_partial:
            others = quoted_list([name for name in report.p if name not in report.differ], 8)
            report.warnings.append(f"The groups differ in at least one of {others}, but these rows cannot tell which.")

    def _predicted(self, rows: Array, values: Array, gives: str) -> Array:
        columns = {leaf: column[rows] for leaf, column in columns_for(self._form, self._data).items()}
        return expected(self._form.predicted(columns, values, len(rows)), gives)

    def _rss(self, rows: Array, predicted: Array) -> float:
        weights = 1.0 if self._data.weights is None else self._data.weights[rows]
        return float(np.sum(weights * (self._data.y[rows] - predicted) ** 2))

    def _text(self, part: Part) -> str:
        return to_text(plain_signs(self._form.filled(part.fit.values)), names=self._data.names)

    def _loss_name(self, has_far_rows: bool) -> str:
        if not isinstance(loss := self._whole.fit.objective.loss, SquaredLoss):
            return "log"
        return (
            "relative" if loss.is_relative else "robust" if has_far_rows or self._asked.loss == "robust" else "squared"
        )

    def _constants(self, part: Part) -> dict[str, FittedConstant]:
        from scipy.special import ndtri, stdtrit

        upper = (1 + self._asked.interval) / 2
        reach = ndtri(upper) if self._data.classes else stdtrit(part.known.freedom, upper)
        # Errors speak of a minimum, and there is none.
        errors = part.known.errors if part.fit.converged else np.full(len(self._start), np.nan)
        return {
            name: FittedConstant(value=value, error=error, low=value - reach * error, high=value + reach * error)
            for name, value, error in zip(self._form.names, part.fit.values.tolist(), errors.tolist(), strict=True)
        }

    def _about_start(self) -> Iterator[str]:
        objective, values = self._whole.fit.objective, self._whole.fit.values
        if not np.isnan(self._start[~self._form.is_linear]).any() and self._asked.start:
            nearby = objective.solved(np.nan_to_num(self._start))
            if objective.around(values).is_deeper(objective.point(values), nearby):
                yield "The start leads to a poorer fit than this one, which was found away from it."

    def _about_constants(self) -> Iterator[str]:
        labels = defaultdict(list)
        for part in self._parts:
            for doubt in doubts.about_fit(part.fit, part.known):
                labels[doubt].append(part.label)
        for doubt, where in labels.items():
            yield f"In {quoted_list(where)}: {doubt}" if self._grouping else doubt
        if labels:
            yield from doubts.about_origins(self._data)

    def _about_residuals(self, predicted: Array, far: Array) -> list[str]:
        data, loss, said = self._data, self._whole.fit.objective.loss, []
        if not isinstance(loss, SquaredLoss):
            return []
        fate = "the fit, which was made without such rows."
        residuals = loss.residuals(data.y, predicted) * (1 if data.weights is None else np.sqrt(data.weights))
        is_exact = root_mean_square(residuals) < 1e-6
        if not is_exact and has_pattern(residuals[~far], data.x[~far], list(range(len(data.inputs))), predicted[~far]):
            said.append(
                "The residuals follow a pattern, so this form does not quite fit, and its standard errors are rough."
            )
        elif self._asked.loss == "squared" and data.weights is None and not is_exact:
            noise = NoiseModels(data.y, "auto").estimate(predicted, len(self._start) * len(self._parts))
            far, robust = noise.far, advice("To fit without such rows, {}.", remedy("loss", "robust"))
            fate = "the fit, and may have pulled it." + robust
            if noise.loss.is_relative:
                relative = advice("To fit relative errors, {}.", remedy("loss", "relative"))
                return ["The residuals grow with the value." + relative]
        if far.any():
            lie = "lie" if far.sum() > 1 else "lies"
            said.append(doubts.rows_named(data, far, leads=True) + f" {lie} far from " + fate)
        return said

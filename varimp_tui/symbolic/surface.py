"""The model's terms as a polynomial, where the search has drawn a response surface with something stranger.

A steep power or a part of a wave takes fewer nats than a parabola and a product, but is true only on the rows seen.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick, loss_of
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.drivers import in_its_place, refitted
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.polish import simplified
from varimp_tui.symbolic.slide import is_left_to_us
from varimp_tui.symbolic.waves import partial_waves
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Constant, Expression, apply, variables

# The search's formula has failed if its error on unseen rows is so many times the model's.
_FAILED = 1.25
# The polynomial may have so many times its squared error on the rows seen, and no more.
_AS_CLOSE = 1.03
_ROWS = 3_000


def as_a_surface(
    data: Dataset,
    settings: SymbolicSettings,
    search: SymbolicReport,
    verdict: Findings,
    monomials: Sequence[Expression],
    is_design: bool,
) -> Findings:
    """What takes the place of the search's findings; nothing if its formula stands.

    In a design that was laid out for a polynomial, the formula also has to keep up with that.
    """
    model, chosen = verdict.conclusion and verdict.conclusion.by_drivers, parse(search.chosen.formula, data.names)
    has_operators = {"add", "mul", "pow"} <= set(settings.operators)
    if not (monomials and model and has_operators and is_left_to_us(settings)) or search.chosen.kind == "exact":
        return Findings()
    if search.chosen_by != "search":
        return Findings()
    has_failed = search.rmse > _FAILED * model.rmse or any(partial_waves(chosen, data, turns=0.5))
    if not (has_failed or is_design):
        return Findings()
    yardstick = Yardstick.of(chosen, data, loss_of(search, settings.loss))
    tree = simplified(_pruned(monomials, data), settings.operators, Features.of(data))
    if not set(variables(tree)) <= set(verdict.drivers):
        return Findings()
    if (
        not (fitted := refitted(tree, yardstick))
        or not yardstick.model(fitted).error <= _AS_CLOSE * search.chosen.error
    ):
        return Findings()
    found = in_its_place(simplified(fitted, settings.operators, Features.of(data)), search, yardstick, settings)
    return found if has_failed or (found.symbolic and search.rmse > _FAILED * found.symbolic.rmse) else Findings()


def _pruned(monomials: Sequence[Expression], data: Dataset) -> Expression:
    """Their least-squares sum, without those that Schwarz's criterion drops."""
    rows = slice(None, None, -(-data.rows // _ROWS))
    y, kept = data.y[rows], list(monomials)
    lines = {each: evaluate(each, data.x[rows], data.inputs) for each in monomials}

    def fit(terms: list[Expression]) -> tuple[float, list[float]]:
        design = np.column_stack([np.ones(len(y)), *(lines[each] for each in terms)])
        sizes = np.maximum(np.abs(design).max(axis=0), 1e-300)
        weights = np.linalg.lstsq(design / sizes, y)[0] / sizes
        # The noise is estimated on the rows that are left over, or a small design would keep every term.
        deviation = np.linalg.norm(y - design @ weights) / math.sqrt(max(len(y) - 1 - len(terms), 1))
        return len(y) * math.log(max(deviation, 1e-300)) + len(terms) * math.log(len(y)) / 2, weights.tolist()

    while len(kept) > 1:
        fewer = min(([each for each in kept if each != gone] for gone in kept), key=lambda terms: fit(terms)[0])
        if fit(fewer)[0] > fit(kept)[0]:
            break
        kept = fewer
    constant, *weights = fit(kept)[1]
    parts: list[Expression] = [apply("mul", Constant(weight), each) for weight, each in zip(weights, kept, strict=True)]
    return reduce(partial(apply, "add"), [*parts[1:], Constant(constant)], parts[0])

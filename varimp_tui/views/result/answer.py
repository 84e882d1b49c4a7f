"""What the answer says, in words that need no manual. `answer_page` puts them together.

It names one list of inputs, and gives one R² with its model. All other figures belong to the pages behind it.
"""

import math
from itertools import islice
from typing import NamedTuple

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.results.verdict import SHORTFALL, DriverFigures, Judgement
from varimp_tui.core.text import count, listing
from varimp_tui.runs.upgrade import figures_before_shares, headline_accuracy
from varimp_tui.views.layout.figures import fixed, percent
from varimp_tui.views.result.accuracy import drivers_accuracy
from varimp_tui.views.result.effects import amount, leading, slope_phrase
from varimp_tui.views.result.formula import noise_sentence, pattern_sentence
from varimp_tui.views.result.roles import by_role

SURENESS = (
    "Very sure: chance would give such evidence less than once in 1,000 times, and the driver is chosen whichever rows "
    "are left out. Sure: it is usually chosen. Less sure: it is chosen at most half the time."
)
TWINS = "Or a twin: the rows cannot tell it from another input, and one of them is a driver."
_SHARE = "Share: how much of the variation it explains."
_OTHERS = {
    "adjusted": ("Held", "always in the model"),
    "stand-in": ("Stand-ins", "no new information"),
    "undecided": ("Undecided", "more rows would tell"),
    "noise": ("Noise", "no effect found"),
}
# A formula's error deserves a word of its own once it is this many times that of the page's model.
_WORSE = 1.1
# And a longer formula does, if the chosen one's error is so many times its own.
_MUCH_WORSE = 1.25
# A few replicates may understate the noise, but hardly by this factor.
_SURELY_WORSE = 2.0
# What is left need not be noise, if an undecided input may add this much R².
_OPEN = 0.05
# Above this R², the error is that of rounding.
_EXACT = 1 - 1e-10
_MOST_SLOPES = 3


class Others(NamedTuple):
    """The inputs of one role, and what is said of them."""

    role: str
    title: str
    names: list[str]
    said: str


def lead(report: Report) -> str:
    """A filter comes first, since nothing after it holds for other rows."""
    conditions = report.settings.get("where") or ()
    joined = " and ".join(f"({each})" if len(conditions) > 1 else each for each in conditions)
    return (f"Only the rows where {joined} were used. " * bool(joined) + _finding(report)).strip()


def _finding(report: Report) -> str:
    if not report.conclusion:
        is_asked = "verdict" in report.settings.get("methods", ["verdict"])
        why = f"There is no verdict{' yet' * (report.status == 'running')}" if is_asked else "No verdict was asked for"
        return f"{why}, so the inputs are only ranked." * bool(report.importance)
    target, verdict = report.data.target, report.verdict or {}
    named = [_hedged(name, verdict[name]) for name in report.drivers]
    if report.outcome == "diffuse":
        said = f"{target} can be predicted, but only from many inputs together."
        return said + f" The clearest {'is' if len(named) == 1 else 'are'} {listing(named, 4)}." * bool(named)
    if not named:
        return report.conclusion.summary
    said = f"{listing(named)} {'drives' if len(named) == 1 else 'drive'} {target}"
    if (r2 := report.conclusion.drivers_r2) is not None and r2 < 0.005:
        return f"{said}, but too weakly to help in predicting new rows."
    if (enough := report.enough) and (size := len(enough.inputs)) < len(named):
        if set(enough.inputs) != set(report.drivers[:size]):
            return f"{said}. {size} of them {'predicts' if size == 1 else 'predict'} nearly as well."
        few = f"{enough.inputs[0]} alone predicts" if size == 1 else f"The first {size} predict"
        return f"{said}. {few} nearly as well."
    return f"{said}."


def _hedged(name: str, judgement: Judgement) -> str:
    """The name leads, so that the eye finds its row in the table."""
    if judgement.absence == "only":
        return f"{name} (only whether it is missing)"
    twins = judgement.interchangeable
    return f"{name} (or {' or '.join(twins) if len(twins) < 3 else f'one of {len(twins)} twins'})" if twins else name


def sureness(report: Report, name: str) -> str:
    judgement, effect = (report.verdict or {})[name], (report.effects or {}).get(name)
    stability = 1.0 if judgement.stability is None else judgement.stability
    if stability <= 0.5:
        return "less sure"
    if judgement.interchangeable:
        return "or a twin"
    holds = not effect or leading(effect)[1].direction_holds is not False
    return "very sure" if judgement.p < 0.001 and stability == 1 and holds else "sure"


def small_percent(fraction: float) -> str:
    share = 100 * fraction
    return "<0.1%" if share < 0.1 else ">99%" if share > 99 else percent(share, int(share < 9.95))


def weights(report: Report) -> DriverFigures:
    """The figure that the answer gives each driver."""
    if stored := figures_before_shares(report):
        return stored
    shares = {name: max((report.verdict or {})[name].share or 0.0, 0.0) for name in report.drivers}
    # They sum to the R² on the page, also where that is of the holdout rows.
    tested, total = (report.holdout or {}).get("verdict"), sum(shares.values())
    scale = max(tested.r2, 0) / total if tested and total and math.isfinite(tested.r2) else 1.0
    return DriverFigures("Share", {name: share * scale for name, share in shares.items()}, _SHARE)


def other_inputs(report: Report) -> list[Others]:
    if report.outcome == "too-few-rows":
        return []
    leaders = {name: f"{name} (for {each.follows})" for name, each in (report.verdict or {}).items() if each.follows}
    found = [
        Others(role, _OTHERS[role][0], [leaders.get(name, name) for name in names], _OTHERS[role][1])
        for role, names in by_role(report).items()
        if role in _OTHERS
    ]
    slopes = (
        Others("adjusted", "", [name], slope_phrase(report, each.slope))
        for name, each in (report.verdict or {}).items()
        if each.slope and each.follows in report.adjusted
    )
    return [*found[:1], *islice(slopes, _MOST_SLOPES), *found[1:]]


def how_well(report: Report) -> str:
    """The one figure of accuracy. Empty if no model has been scored."""
    if not (found := _scored(report)):
        return ""
    model, rows, accuracy = found
    if accuracy.accuracy is not None:
        shares = 100 * accuracy.accuracy, 100 * (accuracy.majority or 0)
        right, majority = (percent(share, int(share > 99)) for share in shares)
        auc = fixed(accuracy.auc or math.nan, 2)
        return f"{model} gets {right} of {rows} right (AUC {auc}); always naming the majority class gets {majority}."
    r2, decimals = accuracy.r2, 2 + (accuracy.r2 > 0.99) + (0.9995 <= accuracy.r2 < 0.99995)
    if r2 < 0.005:
        return f"{model} predicts {rows} no better than the average does (R² {fixed(max(r2, -99), 2)})."
    said = f"{model} explains {100 * r2:.{(decimals - 2) * (r2 < 0.99995)}f}% of the variation on {rows}"
    said += f" (R² {fixed(r2, decimals)})"
    if math.isfinite(accuracy.rmse) and not report.data.classes and r2 < _EXACT:
        said += f", and is typically off by {amount(accuracy.rmse)}"
    conclusion = report.conclusion
    if conclusion and (own := headline_accuracy(report)) and conclusion.r2 > own.r2 + SHORTFALL:
        return f"{said}. All inputs together {'do better' if report.outcome == 'diffuse' else 'may do better'}."
    return f"{said}."


def _scored(report: Report) -> tuple[str, str, Accuracy] | None:
    """The model that the answer speaks of, the rows that it is scored on, and its score there."""
    conclusion, drivers, inputs = report.conclusion, report.drivers, len(report.data.inputs)
    everything = "the one input" if inputs == 1 else f"all {inputs:,} inputs"
    engines = [("forest", f"A forest of {everything}", report.forest), ("symbolic", "The formula", report.symbolic)]
    models: list[tuple[str, str, Accuracy | None]] = [*engines]
    if not report.data.classes and report.forest and report.symbolic and report.symbolic.r2 > report.forest.r2:
        models.reverse()
    if conclusion:
        own = "", f"A model of {everything}", Accuracy(rmse=conclusion.rmse, r2=conclusion.r2)
        if by_drivers := headline_accuracy(report):
            name = f"A model of the {'driver' if len(drivers) == 1 else count(len(drivers), 'driver')}"
            if report.adjusted:
                name = f"{name} and what is held" if drivers else "A model of what is held"
            own = "verdict", name, by_drivers
        # Of classes, R² alone says less than the share that is right.
        models.insert(len(models) if report.data.classes and own[2].accuracy is None else 0, own)
    holdout = report.holdout or {}
    scored = [(name, "the holdout rows", holdout[method]) for method, name, _ in models if method in holdout]
    later = {"verdict": "later rows"} if report.data.order else {}
    scored += [(name, later.get(method, "unseen rows"), accuracy) for method, name, accuracy in models if accuracy]
    return next((each for each in scored if math.isfinite(each[2].r2)), None)


def has_formula(report: Report) -> bool:
    """A constant is no answer where the verdict has said that there is none. Nor is a likeness of two wanderings."""
    if report.outcome == "nothing" and report.conclusion and report.conclusion.wanders:
        return bool(report.symbolic and report.symbolic.chosen_by == "user")
    return bool(report.symbolic and (report.symbolic.variables or not report.conclusion))


def formula_remarks(report: Report) -> list[str]:
    """How far to trust the formula, and how its inputs stand to the drivers."""
    if not (search := report.symbolic):
        return []
    said = ["Your formula."] * (search.chosen_by == "user")
    found = _scored(report)
    is_headline = found is not None and found[0] == "The formula"
    if search.accuracy is not None:
        right = f"{percent(100 * search.accuracy, 0)} of unseen rows right"
        said += [] if is_headline else [f"Together they get {right}." if search.by_class else f"It gets {right}."]
    elif is_headline or not math.isfinite(search.rmse) or search.chosen.kind == "exact":
        said.append(_pattern(report, search))
        said += [noise_sentence(search.chosen, search.loss)] * (search.loss == "relative" or not is_headline)
    elif search.r2 < 0.005:
        said.append("On unseen rows, it does no better than the average.")
    elif search.chosen.kind != "within-noise":
        is_close = found and 1 / _WORSE < search.rmse / (found[2].rmse or math.inf) < _WORSE
        said.append(f"An approximation, typically off by {amount(search.rmse)} on unseen rows")
        said[-1] += ": about as close as the model." if is_close else "."
        least = min((each.held_out.rmse for each in search.front if each.held_out), default=math.inf)
        if search.chosen_by == "drivers" and not is_close and _MUCH_WORSE * least < search.rmse:
            said.append(f"A longer one is off by {amount(least)}.")
    else:
        said.append(_pattern(report, search))
        if found and search.rmse > _WORSE * found[2].rmse:
            said.append(f"It is typically off by {amount(search.rmse)} on unseen rows.")
        elif search.loss == "relative":
            said.append(noise_sentence(search.chosen, search.loss))
    if report.outcome == "too-few-rows":
        said.append("There are too few rows to confirm it.")
    elif report.verdict and (extra := [name for name in search.variables if name not in _possible_drivers(report)]):
        which = "is not a driver" if len(extra) == 1 else "are not drivers"
        said.append(f"{'They use' if search.by_class else 'It uses'} {listing(extra, 3)}, which {which}.")
    return [*filter(None, said)]


def _pattern(report: Report, search: SymbolicReport) -> str:
    if search.chosen.kind == "within-noise" and report.conclusion and report.conclusion.wanders:
        return "Its errors follow no input, but they wander from row to row."
    return pattern_sentence(search.chosen, _is_at_noise(report, search))


def _is_at_noise(report: Report, search: SymbolicReport) -> bool:
    """Whether, on unseen rows, the formula does as well as replicates agree, or as a model that leaves nothing open."""
    model, noise = drivers_accuracy(report), search.chosen.noise
    replicates = noise.between_replicates if noise else None
    if replicates is not None and not _WORSE < search.rmse / (replicates or 1e-300) < _SURELY_WORSE:
        return search.rmse <= _WORSE * replicates
    is_open = any((each.bound or 0) > _OPEN for each in (report.verdict or {}).values() if each.role == "undecided")
    return model is not None and search.rmse <= _WORSE * model.rmse and not is_open


def _possible_drivers(report: Report) -> set[str]:
    return {name for name, each in (report.verdict or {}).items() if each.may_drive}

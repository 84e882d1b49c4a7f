"""What the settings ask of this table, and whether it can be done. Imports no kernels."""

import numpy as np

from varimp_tui.core.errors import FormulaError, UsageError, did_you_mean
from varimp_tui.core.messages import about, advice, remedy, say, setting
from varimp_tui.core.settings.symbolic import PRESETS, SymbolicSettings
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import opened
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.features import Features
from varimp_tui.syntax.operators import CALENDAR
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Apply, Expression, Level, size, subtrees

_LEAST_THESIS_SIZE = 5


def check(data: Dataset, settings: SymbolicSettings) -> None:
    """Raise UsageError for settings that cannot be followed on this table."""
    required = required_inputs(data, settings)
    if settings.algorithm == "thesis":
        _check_thesis(settings)
    if (needed := least_size(data, settings)) > settings.max_size:
        larger = advice("To allow that, {}.", remedy("max_size", needed))
        raise UsageError(about("require", f"a formula with those inputs may need {needed} nodes.") + larger)
    if len(required) > 1 and not {"add", "sub", "mul", "div"} & set(settings.operators):
        more = advice("Put add or mul in {}.", setting("operators"))
        raise UsageError(about("require", "no operator can join several inputs in one formula.") + more)
    for text in settings.formula:
        try:
            _check_formula(parse(text, data.names), data.against_rest(), settings.max_size)
        except FormulaError as error:
            raise UsageError(about("formula", error.message, text)) from None


def least_size(data: Dataset, settings: SymbolicSettings) -> int:
    """The nodes that the required inputs may need."""
    return 4 * len(required_inputs(data, settings)) + 1


def _check_thesis(settings: SymbolicSettings) -> None:
    fast = advice("To use the other search, {}.", remedy("algorithm", "fast"))
    if settings.formula:
        raise UsageError(about("formula", "the thesis's search cannot start from a given formula.") + fast)
    if settings.loss in ("relative", "robust"):
        raise UsageError(about("loss", f"the thesis's search knows only squared error, not {settings.loss}.") + fast)
    if settings.max_size < _LEAST_THESIS_SIZE:
        raise UsageError(
            about("max_size", f"it must be at least {_LEAST_THESIS_SIZE}, to hold the thesis's scale and offset.")
        )


def idle_settings(data: Dataset, settings: SymbolicSettings) -> list[str]:
    """A warning for each setting that was changed, and can have no effect here."""
    usual = SymbolicSettings().model_dump() | PRESETS.get(getattr(settings, "preset", ""), {})
    is_fast, has_budget = settings.algorithm == "fast", settings.time or settings.cascades
    for_thesis = say("it is only for {}", setting("algorithm", "thesis"))
    causes = {
        "population": is_fast and for_thesis,
        "generations": is_fast and for_thesis,
        "effort": has_budget and say("{} sets the budget", setting("time" if settings.time else "cascades")),
        "loss": data.classes and "classes are always fitted by log loss",
        "guide": len(Features.of(data).leaves) == 1 and "there is only one input",
    }
    return [
        say("Changing {} had no effect: {}.", setting(name), cause)
        for name, cause in causes.items()
        if isinstance(cause, str) and getattr(settings, name) != usual[name]
    ]


def _check_formula(tree: Expression, data: Dataset, max_size: int) -> None:
    if undefined := int(np.isnan(evaluate(tree, data.x, data.inputs)).sum()):
        raise FormulaError(f"It is undefined on {undefined} of the {data.rows} rows.")
    if size(tree) > max_size:
        raise FormulaError(
            f"It has {size(tree)} nodes, and {max_size} are allowed."
            + advice("To allow it, {}.", remedy("max_size", size(tree)))
        )
    for node in subtrees(opened(tree, data).inner):
        if isinstance(node, Level) and node not in Features.of(data).leaves:
            raise FormulaError(f"{to_text(node)} is too rare a level for the search to use.")
        if isinstance(node, Apply) and node.operator in CALENDAR and node not in Features.of(data).leaves:
            raise FormulaError(f"The search can use {node.operator} only of a date in which it comes round.")


def required_inputs(data: Dataset, settings: SymbolicSettings) -> list[str]:
    """Each item of `require` is a name or, failing that, a comma list of names."""
    names = data.names
    required = []
    for item in settings.require:
        for name in [item] if item in names else filter(None, map(str.strip, item.split(","))):
            if name not in names:
                reason = visible(f'"{name}" is not among the inputs.{did_you_mean(name, names)}')
                raise UsageError(about("require", reason))
            required.append(name)
    return list(dict.fromkeys(required))

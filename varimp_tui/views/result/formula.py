"""A run's formulas, for reading: rounded, wrapped between terms, and with the four measures of the chosen one."""

import math
import re
from datetime import datetime, timedelta
from itertools import pairwise

from rich.text import Text

from varimp_tui.core.errors import FormulaError
from varimp_tui.core.results.report import Findings, Report
from varimp_tui.core.results.symbolic import USUAL_DIGITS, Estimate, KnownShape, Model, SymbolicReport
from varimp_tui.core.text import count, visible
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import number_text, to_text
from varimp_tui.views.layout.figures import brief, r_squared
from varimp_tui.views.layout.lines import Lines, clip, flow, remainder, shorten, window, wrap
from varimp_tui.views.layout.look import Look

# Derive is shown times the input's standard deviation: unscaled, its shares would mostly tell of the inputs' units.
_FOUR = ("formula.derive-scaled", "formula.mean", "formula.eliminate", "formula.shuffle")
# More constants than this are not worth naming, and more levels leave no room for errors.
_MOST_NAMED, _LEVELS_WITH_ERRORS = 6, 4
# Under a formula on a page. Reports and JSON list them all.
_LEVELS_LISTED = 30
# In days since 1970, about the years 1000 and 3000.
_FIRST_DAY, _LAST_DAY = -354_000, 376_000
_QUOTED = r'`(?:[^`]|``)*`|"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"{_QUOTED}|\d[\d.]*(?:e[-+]?\d+)?|\w+\(?")
_STRUCTURE = re.compile(rf"{_QUOTED}|[()]| (?=[-+] )")


def rounded(formula: str, digits: int = 4) -> str:
    """One safe line. A formula that this release cannot read is shown as it was stored."""
    try:
        return visible(to_text(parse(formula), digits))
    except FormulaError:
        return visible(formula)


def form_of(model: Model) -> str:
    """With a name for each constant that differs by level."""
    return model.shape.form if model.shape and model.shape.by else model.formula


def shown(model: Model, digits: int = USUAL_DIGITS) -> str:
    """One safe line, with more digits if it would predict otherwise without them."""
    return rounded(form_of(model), max(digits, model.digits or 0))


def level_sentences(model: Model, most: float = math.inf) -> list[str]:
    """The values of each constant that differs by level; of more than `most` levels, only their range."""
    if not (shape := model.shape) or not shape.levels:
        return []
    if len(shape.levels) > most:
        spreads = ((each.name, sorted(value.value for value in each.values)) for each in shape.constants)
        return [
            visible(
                f"{name} by {shape.by}: {len(own)} values, from {number_text(own[0], 4)} to {number_text(own[-1], 4)}"
            )
            for name, own in spreads
            if len(own) > 1
        ]
    text = estimate_text if len(shape.levels) <= _LEVELS_WITH_ERRORS else lambda each: number_text(each.value, 8)
    return [
        visible(
            f"{name} by {shape.by}: "
            + ", ".join(f"{level} {text(each)}" for level, each in zip(shape.levels, values, strict=True))
        )
        for name, values in ((constant.name, constant.values) for constant in shape.constants)
        if len(values) > 1
    ]


def date_sentences(model: Model) -> list[str]:
    """Which dates its numbers stand for."""
    return [
        visible(f"{name} is in days: " + ", ".join(f"{number_text(day, 12)} is {_date_text(day)}" for day in days))
        for name, days in (model.dates or {}).items()
        if all(_FIRST_DAY < day < _LAST_DAY for day in days)
    ]


def _date_text(day: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=round(day * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00").removesuffix(":00")


def shape_sentence(shape: KnownShape, variables: list[str], is_exact: bool = False) -> str:
    """Its name, and its constants by theirs; empty for a form that has none."""
    if not shape.title:
        return ""
    shared = [(each.name, each.values[0]) for each in shape.constants if len(each.values) == 1]
    told = [f"{name} {number_text(each.value, 8) if is_exact else estimate_text(each)}" for name, each in shared]
    title = shape.title[0].upper() + shape.title[1:] + f" in {shape.along}" * (len(set(variables) - {shape.by}) > 1)
    return visible(f"{title}: {', '.join(told)}." if 0 < len(told) <= _MOST_NAMED else f"{title}.")


def pieces(formula: str) -> list[tuple[str, bool]]:
    """The text in parts, each with whether it names a variable."""
    parts, done = [], 0
    for token in _TOKEN.finditer(formula):
        if not token[0][0].isdigit() and token[0][0] != '"' and token[0][-1] != "(":
            parts += [(formula[done : token.start()], False), (token[0], True)]
            done = token.end()
    return [*parts, (formula[done:], False)]


def terms_of(formula: str) -> list[str]:
    """The text cut before each + or − that is in no brackets."""
    depth, cuts = 0, [-1]
    for sign in _STRUCTURE.finditer(formula):
        depth += (sign[0] == "(") - (sign[0] == ")")
        if sign[0] == " " and not depth:
            cuts.append(sign.start())
    return [formula[start + 1 : stop] for start, stop in pairwise([*cuts, len(formula)])]


def formula_text(formula: str, look: Look) -> Text:
    return Text.assemble(*((part, look.palette.secondary if named else "") for part, named in pieces(formula)))


def formula_lines(target: str, model: Model, width: int, look: Look, most: int | None = None) -> Lines:
    """`target = formula`, broken before a + or − where it can be, and with fewer digits if that saves a line."""
    lead = Text(f"{shorten(target, width // 3)} = ")
    lines = min((_broken(shown(model, digits), lead, width, look) for digits in (7, 5, 4)), key=len)
    lines += [
        line
        for each in level_sentences(model, _LEVELS_LISTED) + date_sentences(model)
        for line in _indented(each, width)
    ]
    if most is not None and len(lines) > most:
        # The last line takes as much of the rest as fits, or a long first term would leave only `y = …`.
        last, *rest = lines[most - 1 :]
        lines[most - 1 :] = [clip(Text.assemble(last, *(line[1:] for line in rest)), width)]
    return lines


def _indented(sentence: str, width: int) -> Lines:
    """Broken between levels, so that each stays with its value."""
    joined = flow(map(Text, re.split(r"(?<=\d,) ", sentence)), width - 2, " ")
    return [Text.assemble("  ", line) for each in joined for line in wrap(each, width - 2)]


def _broken(formula: str, lead: Text, width: int, look: Look) -> Lines:
    first_term, *others = (formula_text(term, look) for term in terms_of(formula))
    terms = [Text.assemble(lead, first_term), *others]

    first, *rest = (line for joined in flow(terms, width - 2, " ") for line in wrap(joined, width - 2))
    return [first, *(Text.assemble("  ", line) for line in rest)]


def chosen_lines(report: Report, width: int, look: Look, most: int | None = None, most_classes: int = 6) -> Lines:
    """The chosen formula, or that of each class, in `most` lines each."""
    searches = report.symbolic.searches if report.symbolic else []
    places = window(len(searches), most_classes)
    targets = [report.for_class(search.label).formula_target for search in searches]
    lines = [line for at in places for line in formula_lines(targets[at], searches[at].chosen, width, look, most)]
    return lines + remainder(len(searches), places, look)


def formula_title(symbolic: SymbolicReport) -> str:
    return "Your formula" if symbolic.chosen_by == "user" else "Formula"


def model_facts(model: Model, loss: str) -> str:
    fits = f"R² {'of relative errors ' * (loss == 'relative')}{r_squared(1 - model.error)} as fitted"
    if model.held_out_error is not None:
        fits += f", {r_squared(1 - model.held_out_error)} held out"
    return f"{count(model.size, 'node')} · {fits}"


def kind_sentence(model: Model, loss: str, is_at_noise: bool = False) -> str:
    """What kind of result the chosen formula is, and under what noise; empty for a run that did not say."""
    if model.kind == "exact" or not (noise := model.noise):
        return "Exact, to rounding." * (model.kind == "exact")
    if loss == "log":
        is_whole = model.kind != "approximation"
        return "Its errors show no pattern." if is_whole else "An approximation: its errors follow a pattern."
    if loss == "relative":
        size = f"{brief(100 * noise.deviation, 2)}% of the value"
        size += f" above {brief(noise.floor, 2)}" if noise.floor else ""
    else:
        size = f"±{brief(noise.deviation, 2)}"
    size += f", {count(noise.far_rows, 'far row')} aside" if noise.far_rows else ""
    if model.kind == "approximation":
        return f"An approximation: its errors ({size}) follow a pattern."
    return f"{'As good as the noise allows: its' if is_at_noise else 'Its'} errors ({size}) show no pattern."


def estimate_text(estimate: Estimate) -> str:
    """A search has rounded its constants already, and they read as in its formula. A refit has not."""
    value, error, digits = estimate.value, estimate.error, 8
    if float(f"{value:.10g}") != value and 0 < error < math.inf:
        digits = max(2, min(digits, 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error))))
    return number_text(value, digits) + f" ± {brief(error, 2)}" * math.isfinite(error)


def constants_sentence(model: Model) -> str:
    said = [shape_sentence(model.shape, model.variables, model.kind == "exact")] if model.shape else []
    if not (model.shape and model.shape.constants):
        said.append(f"Its constants, with standard errors: {'; '.join(map(estimate_text, model.constants or ()))}.")
    return " ".join([*filter(None, said), *(f"{each}." for each in level_sentences(model) + date_sentences(model))])


def assessment_lines(model: Model, loss: str, width: int, look: Look) -> Lines:
    """The kind of result, and the constants with their standard errors."""
    lines = wrap(Text(sentence), width) if (sentence := kind_sentence(model, loss)) else []
    return lines + constant_lines(model, width, look)


def constant_lines(model: Model, width: int, look: Look, most: int = 100) -> Lines:
    """None if the formula is exact, or they are too many. Those of a known shape come with its name."""
    sentence = shape_sentence(model.shape, model.variables, model.kind == "exact") if model.shape else ""
    lines = wrap(Text(sentence), width) if sentence else []
    if model.shape and model.shape.constants:
        return lines
    constants = [] if model.kind == "exact" or len(model.constants or ()) > most else model.constants or []
    pieces = [Text(estimate_text(each)) for each in constants]
    return lines + (flow([Text("Constants", look.palette.muted), *pieces], width) if pieces else [])


def four_measures(findings: Findings) -> list[str]:
    """Those of the chosen formula that the report has."""
    return [name for name in _FOUR if name in findings.importance]


def formula_variables(findings: Findings) -> list[str]:
    """Those of the chosen formula, by their mean share over its measures."""
    rankings = [findings.importance[name] for name in four_measures(findings)]
    used = findings.symbolic.variables if findings.symbolic else []
    return sorted(used, key=lambda name: -sum(scores[name].share for scores in rankings if name in scores))

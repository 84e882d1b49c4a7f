"""A formula as a Python file that needs only NumPy, and reads cells as `varimp predict` does."""

from collections.abc import Sequence

from varimp_tui.core.delay import Delay
from varimp_tui.core.settings.data import DateForm, is_time_of_day
from varimp_tui.data.meaning import HOUR
from varimp_tui.data.prepare.recipe import BLANK, InputRecipe, Predictor, Recipe
from varimp_tui.data.timeline import History, Timeline
from varimp_tui.expression.columns import CodeColumn, Columns, Exported, Odds, gist, missing_codes, trees_of
from varimp_tui.expression.python_helpers import parts_for
from varimp_tui.syntax.conditions import parse_condition
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import LAG
from varimp_tui.syntax.printing import Piece, signed, spelt_out, written
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold, subtrees, variables

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "?", ".", "..", "-", "\\n")
_PATTERN_PARTS = {
    "%F": ["%Y-%m-%d"], "%D": ["%m/%d/%y"], "%T": ["%H:%M:%S"], "%R": ["%H:%M"], "%e": ["%d"], "%.f": ["", ".%f"],
    "%b": ["%B"], "%B": ["%B", "%b"],
}  # fmt: skip
_FILE = '''"""A formula exported by varimp. It needs only NumPy."""

{imports}
import numpy as np

MISSING = {missing!a}
{constants}'''
_NUMBERS = '''

@np.errstate(all="ignore")
def predict(columns):
    """Predict from a mapping of column name to array. NaN where the formula is undefined, or a cell unreadable."""
    unread = []
{reading}    result = {formula}
    return np.where(np.isfinite(result) & ~np.any(unread, axis=0), result, np.nan)
'''
_CLASSES = '''CLASSES = {classes!a}


@np.errstate(all="ignore")
def probabilities(columns):
    """For each class, its probability in each row of a mapping of column name to array; NaN where undefined."""
    unread = []
{reading}    log_odds = {{}}
{formulas}    values = np.array(np.broadcast_arrays(*(log_odds[label] for label in CLASSES)))
    logs = -np.logaddexp(0, -np.where(np.isfinite(values) & ~np.any(unread, axis=0), values, np.nan))
    chances = np.exp(logs - logs.max(axis=0))
    return dict(zip(CLASSES, chances / chances.sum(axis=0)))


def predict(columns):
    """The likeliest class of each row, or None."""
    chances = np.array(list(probabilities(columns).values()))
    return np.where(np.isnan(chances[0]), None, np.array(CLASSES, dtype=object)[chances.argmax(axis=0)])
'''


def to_python(model: Exported, columns: Columns, recipe: Recipe | None) -> str:
    writer = _Writer(columns, recipe)
    formulas = [fold(tree, writer.leaf, _branch).text for tree in trees_of(model)]
    reading = "".join(f"    {column.identifier} = {writer.filled(column)}\n" for column in columns.values())
    if not columns:
        reading = "    rows = len(next(iter(dict(columns).values()), [None]))\n"
        formulas = [f"np.full(rows, {formula})" for formula in formulas]
    if isinstance(model, Odds):
        lines = dict(zip(model.trees, formulas, strict=True))
        lines |= {label: f"-log_odds[{next(iter(lines))!a}]" for label in model.classes if label not in lines}
        assignments = "".join(f"    log_odds[{label!a}] = {formula}\n" for label, formula in lines.items())
        body = _CLASSES.format(classes=list(model.classes), reading=reading, formulas=assignments)
    else:
        body = _NUMBERS.format(reading=reading, formula=formulas[0])
    missing = [*_MISSING, *map(gist, recipe.reading.get("na", ()) if recipe else ())]
    imports, constants, helpers = parts_for(writer.called)
    return _FILE.format(imports=imports, missing=missing, constants=constants) + body + helpers


class _Writer:
    """Writes the code that reads each column, and remembers which helpers it calls."""

    def __init__(self, columns: Columns, recipe: Recipe | None) -> None:
        self._columns, self._recipe, self.called = columns, recipe or Recipe(target="", inputs=()), {"gist"}
        bare = (InputRecipe(name=c.name, date_format=c.date_format, meaning=c.meaning) for c in columns.values())
        self._steps = {step.name: step for step in (*bare, *self._recipe.sources, *self._recipe.inputs)}

    def leaf(self, node: Leaf) -> Piece:
        if isinstance(node, Constant):
            return signed(repr(float(node.value)))
        column = self._columns[node.name]
        if isinstance(node, Level):
            return Piece(self._call("level", column.identifier, ascii(node.level)))
        return Piece(self._ranked(column.identifier, column.levels))

    def filled(self, column: CodeColumn) -> str:
        recipe, step = self._recipe, column.step
        if any(column.delay):
            return self._lagged(self._read(column.name), column.delay, recipe.history)
        if self._looks_back(column.name):
            # Across a gap in time, `predict` has a value that the code lacks. A fill would pass for that.
            return self._read(column.name)
        if step and (imputer := step.imputer):
            law = (imputer.means, imputer.deviations, imputer.correlations, (imputer.low, imputer.high), step.fill)
            predictors = f"[{', '.join(map(self._predictor, imputer.predictors))}]"
            arguments = (self._read(column.name), predictors, *map(ascii, law))
            return self._call("imputed", *(f"\n        {argument}" for argument in arguments)).replace(", \n", ",\n")
        fill = None if column.fill is None else ascii(column.fill)
        if step and step.group_fills:
            by_group = dict(zip(recipe.groups, map(column.as_cell, step.group_fills), strict=True))
            fill = self._call("by_group", "columns", ascii(recipe.impute_by), ascii(by_group), fill or "None")
        return self._read(column.name, column.levels, fill)

    def _read(self, name: str, levels: Sequence[str] = (), fill: str | None = None) -> str:
        cells, step = f"columns[{name!a}]", self._steps.get(name) or InputRecipe(name=name)
        if tree := self._arithmetic(name):
            cells = fold(
                tree,
                lambda leaf: self.leaf(leaf) if isinstance(leaf, Constant) else self._known(leaf.name),
                self._derived,
            ).text
        elif not levels or step.meaning.holds == "durations":
            cells = self._values(cells, step)
        arguments = [cells, ascii(list(levels))] if levels else [cells]
        arguments += ["shortest=False"] * bool(levels and not step.meaning.is_shortest)
        if codes := missing_codes(step, self._recipe):
            arguments.append(f"codes={codes!a}")
        if fill:
            arguments.append(f"fill={fill}")
        elif step.has_blank:
            arguments.append(f"blank={BLANK!a}")
        return self._call("labels" if levels else "numbers", *arguments)

    def _values(self, cells: str, step: InputRecipe) -> str:
        """With only those options that are not the default."""
        meaning, options = step.meaning, dict[str, object]()
        if not step.date_format:
            options = {
                "unit": meaning.unit or None,
                "comma": meaning.has_decimal_commas or None,
                "scaled": meaning.is_scaled or None,
                "percent": 0.01 if meaning.holds == "shares" else None,
                "timed": meaning.holds == "durations" or None,
                "shortest": meaning.is_shortest and None,
            }
            arguments = [f"seconds={meaning.seconds}"] * (meaning.seconds != HOUR)
            helper = "quantities"
        elif is_time_of_day(step.date_format):
            helper, arguments, options = "hours", [ascii(_patterns(step.date_format))], {"wraps": meaning.wraps or None}
        else:
            helper, arguments = "moments", [ascii(_patterns(step.date_format))]
            options = {"first_year": DateForm.parse(step.date_format).first_year, "local": meaning.is_local and None}
        given = (f"{name}={value!a}" for name, value in options.items() if value is not None)
        return self._call(helper, cells, "unread", *arguments, *given)

    def _derived(self, node: Apply, operands: list[Piece]) -> Piece:
        if node.operator != LAG:
            return _branch(node, operands)
        steps, settling = (float(each.text) for each in operands[1:])
        return Piece(self._lagged(operands[0].text, Delay(int(steps), settling), self._recipe.lag_history))

    def _lagged(self, values: str, delay: Delay, history: History | None) -> str:
        arguments, timeline = (
            [values, str(delay.steps), ascii(delay.weights.tolist())],
            history.timeline if history else Timeline(),
        )
        if timeline.formats:
            times = " / 24 + ".join(self._read(name) for name in reversed(timeline.formats))
            given = " and ".join(f"{name!a} in columns" for name in timeline.formats)
            arguments += [f"times={times} if {given} else None", f"step={timeline.step!r}"]
        if timeline.units:
            arguments.append(f"units=[columns[name] for name in {timeline.units!a} if name in columns]")
        return self._call("lag", *arguments)

    def _known(self, name: str) -> Piece:
        """As numbers, with NaN for a gap."""
        step = self._steps.get(name) or InputRecipe(name=name)
        return Piece(self._ranked(self._read(name, step.levels), step.levels))

    def _predictor(self, predictor: Predictor) -> str:
        """New rows need not have it."""
        values = self._known(predictor.name).text
        if any(delay := self._steps[predictor.name].delay):
            values = self._lagged(values, delay, self._recipe.history)
        if predictor.level is not None:
            values = f"1 - np.abs(np.sign({values} - {predictor.level}))"
        given = " and ".join(f"{name!a} in columns" for name in self._sources(predictor.name))
        return f"{values} if {given} else np.nan"

    def _arithmetic(self, name: str) -> Expression | None:
        """The formula of a derived column, unless it compares or reads labels: such a column must be given."""
        derived = self._recipe.derived
        if name not in derived or (name in self._steps and self._steps[name].levels):
            return None
        tree = parse_condition(derived[name], [*derived, *self._steps])
        is_plain = all(node.operator in (*OPERATORS, LAG) for node in subtrees(tree) if isinstance(node, Apply))
        kinds = [self._steps[each].kind for each in variables(tree) if each in self._steps]
        return tree if is_plain and variables(tree) and "category" not in kinds else None

    def _looks_back(self, name: str) -> bool:
        if not (tree := self._arithmetic(name)):
            return False
        lags = (isinstance(node, Apply) and node.operator == LAG for node in subtrees(tree))
        return any(lags) or any(map(self._looks_back, variables(tree)))

    def _sources(self, name: str) -> list[str]:
        tree = self._arithmetic(name)
        return [source for each in variables(tree) for source in self._sources(each)] if tree else [name]

    def _ranked(self, cells: str, levels: Sequence[str]) -> str:
        return self._call("rank", cells, ascii(list(levels))) if levels else cells

    def _call(self, helper: str, *arguments: str) -> str:
        self.called.add(helper)
        return f"{helper}({', '.join(arguments)})"


def _patterns(date_format: str) -> list[str]:
    """Python's for one of Polars's, which takes a month in full or short, and seconds with or without a fraction."""
    form = DateForm.parse(date_format)
    patterns = [form.pattern, *form.shorter]
    for own, spellings in _PATTERN_PARTS.items():
        patterns = [pattern.replace(own, spelling) for pattern in patterns for spelling in spellings]
    return list(dict.fromkeys(patterns))


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    operator = OPERATORS[node.operator]
    if operator.recipe:
        return spelt_out(operator, operands[0], "np.mod", "np.floor")
    if operator.symbol and all(isinstance(operand, Constant) for operand in node.operands):
        # Python's own floats raise on 1/0 and go complex on (-1)**0.5.
        operands[0] = Piece(f"np.float64({operands[0].text})")
    return written(operator, operands, call="" if operator.symbol else f"np.{operator.function.__name__}")

"""A formula as a Python file that needs only NumPy, and reads cells as `varimp predict` does."""

from collections.abc import Sequence

from varimp_tui.core.delay import Delay
from varimp_tui.core.settings.data import is_time_of_day
from varimp_tui.data.prepare.recipe import BLANK, InputRecipe, Predictor, Recipe
from varimp_tui.data.timeline import History, Timeline
from varimp_tui.expression.columns import CodeColumn, Columns, Exported, Odds, gist, missing_codes, trees_of
from varimp_tui.syntax.conditions import parse_condition
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import LAG
from varimp_tui.syntax.printing import Piece, signed, spelt_out, written
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold, subtrees, variables

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "?", ".", "..", "-")
_FILE = '''"""A formula exported by varimp. It needs only NumPy."""

import numpy as np

MISSING = {missing!a}
'''
_NUMBERS = '''

@np.errstate(all="ignore")
def predict(columns):
    """Predict from a mapping of column name to array. The result is NaN where the formula is undefined."""
{reading}    result = {formula}
    return np.where(np.isfinite(result), result, np.nan)
'''
_CLASSES = '''CLASSES = {classes!a}


@np.errstate(all="ignore")
def probabilities(columns):
    """For each class, its probability in each row of a mapping of column name to array; NaN where undefined."""
{reading}    log_odds = {{}}
{formulas}    values = np.array(np.broadcast_arrays(*(log_odds[label] for label in CLASSES)))
    logs = -np.logaddexp(0, -np.where(np.isfinite(values), values, np.nan))
    chances = np.exp(logs - logs.max(axis=0))
    return dict(zip(CLASSES, chances / chances.sum(axis=0)))


def predict(columns):
    """The likeliest class of each row, or None."""
    chances = np.array(list(probabilities(columns).values()))
    return np.where(np.isnan(chances[0]), None, np.array(CLASSES, dtype=object)[chances.argmax(axis=0)])
'''
# The file gets those that it calls.
_HELPERS = {
    "by_group": '''
def by_group(columns, name, fills, otherwise):
    """What fills a gap in each row: the value of its group, if the column of groups is given."""
    if name not in columns:
        return otherwise
    return np.array([fills.get(group, otherwise) for group in labels(columns[name], list(fills))], dtype=object)
''',
    "imputed": '''
def imputed(values, predictors, means, deviations, correlations, limits, fill):
    """A gap gets its mean under a normal law of the column and its predictors, given those that are known."""
    means, deviations, correlations = np.array(means), np.array(deviations), np.array(correlations)
    scores = (np.array(np.broadcast_arrays(values, *predictors), dtype=float).T - means) / deviations
    for row in np.flatnonzero(np.isnan(values)):
        known = np.isfinite(scores[row])
        slopes = np.linalg.solve(correlations[known][:, known], correlations[0, known])
        values[row] = np.clip(means[0] + deviations[0] * slopes @ scores[row, known], *limits) if known.any() else fill
    return values
''',
    "lag": '''
def lag(values, steps, weights, times=None, step=1, units=()):
    """The values so many steps earlier, and a weighted mean with those before them.

    It is NaN unless the row's unit has one row at every step since. Without times, the rows are a step apart.
    """
    rows = np.arange(len(values))
    unit = np.unique(["\\t".join(map(str, cells)) for cells in zip(*units)] or rows * 0, return_inverse=True)[1]
    order = np.lexsort((rows if times is None else times, unit))
    gaps = np.ones(len(rows)) if times is None else np.diff(np.asarray(times)[order], prepend=np.nan) / step
    is_first = np.diff(unit[order], prepend=-1) != 0
    is_shared = np.append((gaps[1:] == 0) & ~is_first[1:], False)
    depths = rows - np.maximum.accumulate(rows * (is_first | ~(np.abs(gaps - 1) < 0.15)))
    alone = np.where(is_shared | np.roll(is_shared, 1), np.nan, values[order])
    found = np.roll(np.convolve(alone, weights)[: len(rows)], steps)
    return np.where(depths >= steps + len(weights) - 1, found, np.nan)[np.argsort(order)]
''',
    "moments": '''
def moments(column, form, zero, unit):
    """Dates or times, as objects or as text, in units since zero."""
    from datetime import datetime, timezone

    def since(cell):
        if isinstance(cell, (int, float, np.number)) or gist(cell) in MISSING:
            return cell
        text = str(cell).strip()
        try:
            moment = datetime.strptime(text, form)
        except ValueError:
            moment = datetime.fromisoformat(text if unit == "D" else f"{zero} {text}")
        if moment.tzinfo:
            moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
        return (np.datetime64(moment) - np.datetime64(zero)) / np.timedelta64(1, unit)

    return [since(cell) for cell in column]
''',
    "numbers": '''
def numbers(column, fill=np.nan, codes=()):
    """The cells as floats, with the fill for those that are missing."""
    cells = np.asarray(column)
    if cells.dtype.kind not in "fiub":
        cells = [np.nan if gist(cell) in MISSING else cell for cell in cells]
    values = np.asarray(cells, dtype=float)
    return np.where(np.isfinite(values) & ~np.isin(values, codes), values, fill).astype(float)
''',
    "labels": '''
def labels(column, known, fill=None, blank=None):
    """The cells as they are spelt among the known labels. The fill stands for another label, or a missing cell."""
    spelling = {}
    for each in known:
        spelling[gist(each)] = None if gist(each) in spelling else each

    def label(cell):
        text = str(cell).strip()
        if cell is None or (text in ("", "nan", "<NA>") and text not in known):
            return blank
        if blank and gist(cell) in MISSING and gist(cell) not in spelling:
            return blank
        return text if text in known else spelling.get(gist(cell), text if fill is None else None)

    found = np.array([label(cell) for cell in column], dtype=object)
    return np.where(np.equal(found, None), fill, found)
''',
    "level": '''
def level(column, label):
    """1 where the column holds the label, 0 where it holds another, and NaN where it is empty."""
    return np.where(np.equal(column, None), np.nan, column == label)
''',
    "rank": '''
def rank(column, order):
    """The position of each cell in the order, or NaN."""
    return np.array([order.index(cell) if cell in order else np.nan for cell in column], dtype=float)
''',
    "gist": '''
def gist(cell):
    """A cell without the differences that people overlook: case, spacing, and 1 against 1.0."""
    text = " ".join(str(cell).casefold().split())
    try:
        return float(text) if len(text) < 16 and text != "nan" else text
    except ValueError:
        return text
''',
}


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
    helpers = "".join(f"\n{code}" for name, code in _HELPERS.items() if name in writer.called)
    return _FILE.format(missing=missing) + body + helpers


class _Writer:
    """Writes the code that reads each column, and remembers which helpers it calls."""

    def __init__(self, columns: Columns, recipe: Recipe | None) -> None:
        self._columns, self._recipe, self.called = columns, recipe or Recipe(target="", inputs=()), {"gist"}
        self._steps = {step.name: step for step in (*self._recipe.sources, *self._recipe.inputs)}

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
        if step and (imputer := step.imputer):
            law = (imputer.means, imputer.deviations, imputer.correlations, (imputer.low, imputer.high), step.fill)
            predictors = f"[{', '.join(map(self._predictor, imputer.predictors))}]"
            arguments = (self._read(column.name), predictors, *map(ascii, law))
            return self._call("imputed", *(f"\n        {argument}" for argument in arguments)).replace(", \n", ",\n")
        fill = None if column.fill is None else ascii(column.fill)
        if step and step.group_fills:
            self.called.add("labels")
            by_group = dict(zip(recipe.groups, map(column.as_cell, step.group_fills), strict=True))
            fill = self._call("by_group", "columns", ascii(recipe.impute_by), ascii(by_group), fill or "None")
        return self._read(column.name, column.levels, fill)

    def _read(self, name: str, levels: Sequence[str] = (), fill: str | None = None) -> str:
        cells, step = f"columns[{name!a}]", self._steps.get(name)
        if tree := self._arithmetic(name):
            cells = fold(
                tree,
                lambda leaf: self.leaf(leaf) if isinstance(leaf, Constant) else self._known(leaf.name),
                self._derived,
            ).text
        elif step and step.date_format:
            scale = ("1900-01-01", "h") if is_time_of_day(step.date_format) else ("1970-01-01", "D")
            form = step.date_format.replace("%.f", "").replace("%#z", "%z")
            cells = self._call("moments", cells, *map(ascii, (form, *scale)))
        arguments = [cells, ascii(list(levels))] if levels else [cells]
        if codes := missing_codes(step or InputRecipe(name=name), self._recipe):
            arguments.append(f"codes={codes!a}")
        if fill:
            arguments.append(f"fill={fill}")
        elif step and step.has_blank:
            arguments.append(f"blank={BLANK!a}")
        return self._call("labels" if levels else "numbers", *arguments)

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

    def _sources(self, name: str) -> list[str]:
        tree = self._arithmetic(name)
        return [source for each in variables(tree) for source in self._sources(each)] if tree else [name]

    def _ranked(self, cells: str, levels: Sequence[str]) -> str:
        return self._call("rank", cells, ascii(list(levels))) if levels else cells

    def _call(self, helper: str, *arguments: str) -> str:
        self.called.add(helper)
        return f"{helper}({', '.join(arguments)})"


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    operator = OPERATORS[node.operator]
    if operator.recipe:
        return spelt_out(operator, operands[0], "np.mod", "np.floor")
    if operator.symbol and all(isinstance(operand, Constant) for operand in node.operands):
        # Python's own floats raise on 1/0 and go complex on (-1)**0.5.
        operands[0] = Piece(f"np.float64({operands[0].text})")
    return written(operator, operands, call="" if operator.symbol else f"np.{operator.function.__name__}")

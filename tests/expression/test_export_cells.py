"""On a source's own cells, every export gives the numbers of `predict`."""

import csv
import ctypes
import datetime
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.expression.sheet import worked_out
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.export import export
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Level, apply, variables

ROWS = 8
EPOCH, SHEET_EPOCH = datetime.datetime(1970, 1, 1), datetime.datetime(1899, 12, 30)
HOUR, DAY = datetime.timedelta(hours=1), datetime.timedelta(days=1)
DAY_FORMS = ["%d %b %Y", "%B %d, %Y", "%d/%m/%y", "%m/%d/%Y", "%Y%m%d", "%d-%b-%y"]
MOMENT_FORMS = ["%Y-%m-%d %H:%M:%S-05:00", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"]
DURATION_FORMS = [
    lambda span: f"{span // HOUR}:{span.seconds // 60 % 60:02}:{span.seconds % 60:02}",
    lambda span: str(span) if span >= DAY else f"{EPOCH + span:%I:%M:%S %p}",
    str,
    lambda span: str(pd.Timedelta(span)),
    lambda span: pd.Timedelta(span).isoformat(),
]


def column(cells, *first):
    """Its first cells settle how it is read."""
    rest = st.lists(st.none() | cells, min_size=ROWS - len(first), max_size=ROWS - len(first))
    return rest.map(lambda others: [*first, *others])


def each(convert, cells):
    return [None if cell is None else convert(cell) for cell in cells]


@st.composite
def sources(draw):
    """For each column: its text in a file, its Python objects, a spreadsheet's cells, and C's arguments."""
    form = draw(st.sampled_from(DAY_FORMS + MOMENT_FORMS))
    step = DAY if form in DAY_FORMS else datetime.timedelta(minutes=7)
    start = datetime.datetime(draw(st.sampled_from([1961, 1999, 2024])), 1, 20)
    days = each(lambda steps: start + steps * step, draw(column(st.integers(0, 3000), 0, 1)))
    spans = each(lambda seconds: datetime.timedelta(seconds=seconds), draw(column(st.integers(0, 10**6), 120270, 5)))
    percents = draw(column(st.integers(-500, 2000).map(lambda tenths: tenths / 10), 41.0, 7.5))
    prices = draw(column(st.integers(-(10**7), 10**7).map(lambda cents: cents / 100), 1234.5, 2.25))
    flags = draw(column(st.booleans(), True, False))
    label = draw(st.sampled_from(["two\nlines", 'a "b"', "é*", "tab\there"]))
    labels = draw(column(st.sampled_from([label, "other"]), label, "other", "other"))
    marks = str.maketrans(draw(st.sampled_from([{}, {",": ".", ".": ","}])))
    spelt = each(lambda value: f"{value:g}%".translate(marks), percents)
    return label, {
        "day": (
            each(lambda day: day.strftime(form), days),
            days,
            each(lambda day: int(day.strftime(form)) if form == "%Y%m%d" else (day - SHEET_EPOCH) / DAY, days),
            each(lambda day: (day - EPOCH) / DAY, days),
        ),
        "took": (
            each(draw(st.sampled_from(DURATION_FORMS)), spans),
            spans,
            each(lambda span: span / DAY, spans),
            each(lambda span: span / HOUR, spans),
        ),
        "p": (spelt, percents, each(lambda value: value / 100, percents), percents),
        "price": (each(lambda value: f"${value:,.2f}".translate(marks), prices), prices, prices, prices),
        "on": (each(draw(st.sampled_from([str, lambda flag: str(flag).upper()])), flags), flags, flags, flags),
        "kind": (labels,) * 4,
    }


def by_python(code, columns, folder):
    (folder / "model.py").write_text(code)
    return runpy.run_path(str(folder / "model.py"))["predict"](columns)


def by_c(code, rows, folder):
    (folder / "model.c").write_text(code)
    subprocess.run(["gcc", "-std=c99", "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
    predict = ctypes.CDLL(str(folder / "model.so")).predict
    predict.restype, predict.argtypes = ctypes.c_double, [*[ctypes.c_double] * 5, ctypes.c_char_p]
    return [predict(*(np.nan if cell is None else cell for cell in row[:5]), (row[5] or "").encode()) for row in rows]


@settings(max_examples=20)
@given(sources())
def test_every_export_gives_the_numbers_of_predict(tmp_path_factory, source):
    (label, columns), folder = source, tmp_path_factory.mktemp("exports")
    texts, objects, sheet, arguments = ({name: ways[at] for name, ways in columns.items()} for at in range(4))
    with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
        rows = zip(*texts.values(), [3, 1, 4, 1, 5, 9, 2, 6], strict=True)
        csv.writer(file, delimiter=";").writerows([[*texts, "y"], *rows])
    kinds = ["day=date", "kind=category"]
    run = load(folder / "table.csv", make_settings(target="y", kind=kinds, impute="mean", auto_groups=False))
    tree = apply("add", parse("day + 3*took + 5*p + price/7 + 11*on"), Level("kind", label))
    expected = evaluate(tree, apply_recipe(run.recipe, folder / "table.csv").x, run.data.inputs)
    first = [cells[0] for cells in arguments.values()]
    assert expected[0] == pytest.approx(first[0] + 3 * 120270 / 3600 + 5 * 41 + 1234.5 / 7 + 11 + 1, rel=1e-12)

    python, c, formula = (export(tree, name, run.data.inputs, run.recipe) for name in ("python", "c", "spreadsheet"))
    frames = (texts, objects, pl.DataFrame(objects), pd.DataFrame(objects), pd.read_csv(folder / "table.csv", sep=";"))
    found = [by_python(python, frame, folder) for frame in frames]
    found.append([worked_out(formula.splitlines()[0], row) for row in zip(*sheet.values(), strict=True)])
    if shutil.which("gcc"):
        found.append(by_c(c, zip(*arguments.values(), strict=True), folder))
    for numbers in found:
        np.testing.assert_allclose(numbers, expected, rtol=1e-11)


def fitted(table, formula, **settings):
    tree = parse(formula)
    return tree, load(table | {"y": [1, 2, 4]}, make_settings(settings, target="y", inputs=variables(tree)))


def test_without_a_run_an_export_knows_how_its_table_was_read(tmp_path):
    table = {"day": ["01 Jan 2020", "02 Jan 2020", "03 Jan 2020"], "p": ["41%", "7%", "9%"]}
    tree, run = fitted(table, "day + p")
    assert not run.data.inputs[0].cycles
    formula = export(tree, "spreadsheet", run.data.inputs).splitlines()[0]
    assert worked_out(formula, [43831, 0.41]) == pytest.approx(18262 + 41)
    assert by_python(export(tree, "python", run.data.inputs), table, tmp_path)[0] == 18262 + 41


def test_python_gives_no_number_for_a_cell_that_it_cannot_read(tmp_path):
    tree, run = fitted({"day": ["13/01/1970", "14/01/1970", "15/01/1970"], "x": [1, 5, 3]}, "day + min(x, 9)")
    code = export(tree, "python", run.data.inputs, run.recipe)
    new = {"day": ["02/01/1970"] * 5, "x": ["2", "<0.45", "3 kg", "lost", "(1,200.5)"]}
    np.testing.assert_equal(by_python(code, new, tmp_path), [3, np.nan, np.nan, 4, -1199.5])
    # To predict, the second shows that the month comes first in both.
    swapped = {"day": ["02/01/1970", "02/20/1970", "1970-01-03"], "x": [0, 0, 0]}
    np.testing.assert_equal(by_python(code, swapped, tmp_path), [np.nan, np.nan, 2])


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, dict])
def test_python_gives_zones_and_single_floats_their_meaning(tmp_path, frame):
    moments = pd.date_range("1970-01-02 21:00", periods=3, freq="D", tz="America/New_York")
    table = {"at": pd.Series(moments), "dose": np.array([0.1, 0.2, 0.3], np.float32)}
    tree, run = fitted(table, "hour(at) + dose")
    found = by_python(export(tree, "python", run.data.inputs, run.recipe), frame(table), tmp_path)
    np.testing.assert_allclose(found, [21.1, 21.2, 21.3], rtol=1e-13)

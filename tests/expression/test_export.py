import importlib.util
import random
import re
import shutil
import subprocess
from itertools import count

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.expression.strategies import AWKWARD_NAMES, mixed_table, names, points, random_tree, trees
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Input
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load as prepare
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.export import export
from varimp_tui.expression.typeset import typeset
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Level, Variable, apply, substitute, variables

MIXED = '2*dose + 5*(sex == "M") + grade'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("exports"), count()

    def loaded(code):
        path = folder / f"formula{next(numbers)}.py"
        path.write_text(code, encoding="ascii")
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.predict

    return loaded


@given(trees(), st.lists(names, min_size=3, max_size=3, unique=True))
def test_python_predicts_what_the_model_does_whatever_the_columns_are_called(load, tree, called):
    data = points()
    renamed = substitute(tree, dict(zip("xyz", map(Variable, called), strict=True)))
    predicted = load(export(renamed, "python"))(dict(zip(called, data.x.T, strict=True)))
    np.testing.assert_allclose(predicted, evaluate(tree, data.x, data.inputs), rtol=1e-9, strict=True)


def test_python_keeps_constants_that_nearly_cancel(load):
    predict = load(export(parse("1000000000.0000002*x - 1000000000.0000001*x"), "python"))
    assert predict({"x": [1]}).tolist() == [1000000000.0000002 - 1000000000.0000001]


def test_python_reads_labels(load):
    predict = load(export(parse(MIXED), "python", mixed_table().inputs))
    columns = {"dose": [1, 1, 1, 1], "sex": ["M", "F", None, "M"], "grade": ["high", "low", "low", "other"]}
    np.testing.assert_equal(predict(columns), [9, 2, np.nan, np.nan])
    for label, cells in [("4", [4.0, 6.0]), ("true", [True, False]), *((name, [name, "?"]) for name in AWKWARD_NAMES)]:
        assert load(export(Level("c", label), "python"))({"c": np.array(cells)}).tolist() == [1, 0]


RUN_FORMULA = '2*dose + 5*(sex == "M") + 3*(sex == "F") + grade + day + at'
NEW_ROWS = {
    "dose": [1.5, None, -999, np.inf],
    "sex": ["m ", None, "new", "F"],
    "grade": ["HIGH", "other", None, "low"],
    "day": ["31/01/2024", None, "NA", "01/02/2024"],
    "at": ["09:30", None, "23:59", "00:00"],
    "site": ["b", "a", "b", None],
}


def prepared_run(**settings):
    table = {
        "dose": [1, 2, 7, 10],
        "sex": ["F", "F", "M", "F"],
        "grade": ["low", "high", "high", "high"],
        "day": ["13/01/1970", "14/01/1970", "15/01/1970", "18/01/1970"],
        "at": ["06:00", "12:00", "12:00", "18:00"],
        "site": ["a", "a", "b", "b"],
        "y": [1, 2, 4, 3],
    }
    return prepare(
        table, make_settings(settings, target="y", na=["-999"], kind=["grade=ordinal:low,high", "day,at=number"])
    )


@pytest.mark.parametrize("settings", [{}, {"impute": "group-mean", "impute_by": "site"}])
@pytest.mark.parametrize("without", [[], ["site"]])
def test_a_runs_python_reads_and_fills_cells_as_predict_does(load, settings, without):
    run, tree, new = prepared_run(**settings), parse(RUN_FORMULA), pl.DataFrame(NEW_ROWS, strict=False).drop(without)
    expected = evaluate(tree, apply_recipe(run.recipe, new, variables(tree))[0], run.data.inputs)
    predict = load(export(tree, "python", run.data.inputs, run.recipe))
    assert np.isfinite(expected).all()
    dated = new.with_columns(pl.col("day").str.to_date("%d/%m/%Y", strict=False), pl.col("at").str.to_time("%H:%M"))
    as_text = {name: ["" if cell is None else str(cell) for cell in new[name]] for name in new.columns}
    for columns in (new, dated, as_text):
        np.testing.assert_allclose(predict(columns), expected, rtol=1e-14)


def test_a_runs_spreadsheet_formula_fills_empty_cells_and_counts_days_from_1970():
    run = prepared_run()
    assert export(parse('dose*(sex == "F") + day + at'), "spreadsheet", run.data.inputs, run.recipe).splitlines()[
        0
    ] == (
        '=IF(AND(OR(ISNUMBER(A2),A2&""=""),OR(1*EXACT(B2,"F")+1*EXACT(B2,"M")>0,B2&""=""),'
        'OR(ISNUMBER(C2),C2&""=""),OR(ISNUMBER(D2),D2&""="")),'
        'IF(AND(ISNUMBER(A2),A2<>-999),A2,5)*IF(OR(EXACT(B2,"F"),B2&""=""),1,0)'
        " + IF(ISNUMBER(C2),(C2-25569),14) + IF(ISNUMBER(D2),(D2*24),12),NA())"
    )


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
def test_c_agrees(tmp_path):
    draw, row = random.Random(3), {"x": 0.3, "y": -1.7, "z": 2.0}
    formulas = [apply(name, *map(parse, "xz"[: operator.arity])) for name, operator in OPERATORS.items()]
    formulas += [parse("1/2"), parse("x - -y"), parse("min(log(y), 1)"), *(random_tree(draw, 12) for _ in range(20))]
    expected = [evaluate(tree, np.array([[*row.values()]]), [*map(Input, row)])[0] for tree in formulas]
    calls = [(tree, [str(row[name]) for name in variables(tree)]) for tree in formulas]
    awkward = parse(MIXED)
    for name in AWKWARD_NAMES:
        awkward = apply("add", awkward, Variable(name))
    calls.append((awkward, ["1", '"M"', '"high"', *["1"] * len(AWKWARD_NAMES)]))
    code, main = "#include <stdio.h>\n", ""
    for number, (tree, arguments) in enumerate(calls):
        code += re.sub(
            r"(predict|modulo|lesser|greater)\(", rf"\g<1>{number}(", export(tree, "c", mixed_table().inputs)
        )
        main += f'printf("%.17g\\n", predict{number}({", ".join(arguments)}));'
    (tmp_path / "all.c").write_text(f"{code}int main(void) {{ {main} return 0; }}\n")
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "all.c", "-o", "all", "-lm"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "all"], capture_output=True, check=True).stdout.split()
    np.testing.assert_allclose([*map(float, printed)], [*expected, 9 + len(AWKWARD_NAMES)], rtol=1e-9)


@pytest.mark.parametrize(
    ("formula", "cell"),
    [
        ("-x**2", "=-(A2^2)"),
        ("(-x)**2", "=(-A2)^2"),
        ("x**y**z", "=A2^(B2^C2)"),
        ("min(x, 2*y)", "=MIN(A2, 2*B2)"),
        ("2*weekday(x)", "=2*(MOD(INT(A2) + 3, 7) + 1)"),
        ("log(x)*arcsin(y)/1e-9", "=LN(A2)*ASIN(B2)/1E-9"),
        ('(s == "a\\"b")', '=IF(EXACT(A2,"a""b"),1,0)'),
        ('(s == "True")', '=IF(AND(A2&""<>"",OR(A2=TRUE,LOWER(A2)="true")),1,0)'),
    ],
)
def test_spreadsheet(formula, cell):
    assert export(parse(formula), "spreadsheet", mixed_table().inputs).splitlines()[0] == cell


def test_a_spreadsheet_counts_a_tables_dates_from_1970_without_a_run():
    code = export(parse("2*day"), "spreadsheet", [Input("day", date_format="%Y-%m-%d")])
    assert code.splitlines()[0] == "=IF(ISNUMBER(A2),2*(A2-25569),NA())"


def test_a_name_never_starts_a_spreadsheets_line():
    assert export(parse("`=1+1`*`a\n=2`"), "spreadsheet") == "=A2*B2\nA2 is =1+1\nB2 is a\\n=2\n"


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("6.7e-11*m1/r**2", r"\frac{6.7 \times 10^{-11} \cdot m_{1}}{{r}^{2}}"),
        ("(a/b)**(c + 1) - (a - b)", r"{\left(\frac{a}{b}\right)}^{c + 1} - \left(a - b\right)"),
        ("sqrt(`\\x_%`)", r"\sqrt{\textrm{\textbackslash{}x\_\%}}"),
    ],
)
def test_latex(formula, latex):
    assert export(parse(formula), "latex") == latex + "\n"


def test_typesetting():
    assert typeset(parse("G*m1*m2/r**2"), 40).splitlines() == ["G⋅m1⋅m2", "───────", "   2", "  r"]
    assert typeset(parse("a - (b + c)*-d"), 40) == "a - (b + c)⋅(-d)"


@pytest.mark.parametrize("ascii", [False, True])
def test_typesetting_keeps_to_its_width(ascii):
    draw = random.Random(4)
    for nodes in [*range(3, 60, 2), 400]:
        text = typeset(substitute(random_tree(draw, nodes), {"x": Variable("x\x1b")}), 30, ascii)
        assert max(map(cell_len, text.splitlines())) <= 30
        assert "\x1b" not in text
        assert text.isascii() or not ascii


def test_a_formula_past_excels_limits_is_refused():
    with pytest.raises(UsageError, match="65 levels of functions"):
        export(parse("sin(" * 65 + "x" + ")" * 65), "spreadsheet")
    assert '"&"' in export(parse(f'(s == "{"a" * 300}")'), "spreadsheet")


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("ΔT", r"\ensuremath{\Delta}T"),
        ("µg/m³", r"\ensuremath{\mu}g/m\ensuremath{{}^{\textrm{3}}}"),
        ("größe", r"gr\"{o}\ss{}e"),
        ("温度", "[U+6E29][U+5EA6]"),
    ],
)
def test_latex_is_plain_ascii_whatever_the_names(name, spelt):
    assert export(parse(f"`{name}`", [name]), "latex") == rf"\textrm{{{spelt}}}" + "\n"

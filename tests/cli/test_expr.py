import json

import pytest

from tests.symbolic.helpers import model_of
from varimp_tui.cli.main import main
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.launch import create_run
from varimp_tui.syntax.parser import parse


@pytest.fixture
def expr(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["expr", *map(str, arguments)])
        out, err = capsys.readouterr()
        return ended.value.code, json.loads(out) if "--json" in arguments else out, err

    return run


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    rows = [f"{n},{n * 7 % 11 + 1},{'MF'[n % 2]},{2 * n + 3 * (n * 7 % 11 + 1)}" for n in range(1, 41)]
    path.write_text("\n".join(["id,flow [rate],sex,y", *rows]))
    return path


def test_json_has_only_what_was_asked_for(expr):
    plain = {"formula": "a*x**2 + b", "complexity": 19, "size": 7, "variables": ["a", "x", "b"]}
    assert expr("a*x^2+b", "--json") == (0, plain, "")
    asked = expr("a*x^2+b", "--derive", "x", "--eliminate", "a", "--json")[1]
    assert asked == {**plain, "derivative": "2*a*x", "eliminated": "x**2 + b"}


@pytest.mark.parametrize("formula", ["-x", "-omega*2", "-h*g", "-3 + x", "-(a + b)"])
def test_a_formula_may_start_with_a_minus(expr, formula):
    for arguments in ([formula, "--json"], ["--derive", "x", formula, "--json"], ["--json", "--", formula]):
        assert expr(*arguments)[1]["formula"] == formula


def test_removing_the_only_variable_is_explained(expr):
    status, found, err = expr("sin(a)", "--eliminate", "a", "--json")
    assert (status, found["eliminated"]) == (0, "0")
    assert "Nothing is left" in err


def test_with_data_it_measures_and_refits_even_on_a_row_number(expr, table):
    found = expr("1*id + 1*`flow [rate]`", "--data", table, "--target", "y", "--refit", "--json")[1]
    assert found["refitted"] == "2*id + 3*`flow [rate]`"
    assert found["fit"]["formula"]["rmse"] > 1e-9 > found["fit"]["refitted"]["rmse"]
    derive = found["importance"]["formula.derive"]
    assert {name: score["share"] for name, score in derive.items()} == {"id": 50, "flow [rate]": 50, "sex": 0}


def test_an_error_that_overflows_is_null(expr):
    status, found, _ = expr("1e200*m1", "--data", "newton", "--json")
    assert (status, found["fit"]["formula"]["sse"]) == (0, None)


def test_the_error_function_is_a_choice(expr):
    def shares(*more):
        found = expr("10*x1 + 10*x2 + 5*x3 + x4", "--data", "linear", "--json", *more)[1]
        return found["importance"]["formula.mean"]["x3"]["share"]

    assert (shares(), shares("--error", "rmse")) == pytest.approx((100 * 25 / 226, 100 * 5 / 26), abs=1.5)


def test_the_text_shows_every_side(expr, table):
    data = ["--data", table, "--target", "y"]
    shown = expr("id/`flow [rate]`", *data)[1]
    assert all(
        part in shown for part in ("─────", "└─ `flow [rate]`", "complexity 5", "Formula eliminate", "Observed y")
    )
    assert "stays between 0.0909 and 40.0" in shown
    assert "may have a pole" in expr("1/(id - 1.5)", *data)[1]
    assert "local derivative" in expr("id^2", *data, "--along", "id")[1]


def test_export_writes_the_result_that_was_asked_for(expr, tmp_path):
    assert expr("x^3", "--derive", "x", "--format", "spreadsheet")[1] == "=3*A2^2\nA2 is x\n"
    assert expr("x^3", "--format", "latex", "-o", tmp_path / "f.tex")[:2] == (0, "")
    assert (tmp_path / "f.tex").read_text() == "{x}^{3}\n"


def test_a_run_gives_its_data_and_its_formulas(expr, monkeypatch):
    settings = make_settings(methods="linear")
    prepared = load("newton", settings)
    report = create_run(prepared, settings).report()
    assert "has no formula" in expr("--run", "last")[2]
    assert expr("6.67428e-11*m1*m2/r^2", "--run", "last", "--json")[1]["fit"]["formula"]["r2"] == pytest.approx(1)
    front = [model_of(parse(text), prepared.data) for text in ("m1", "m1*m2")]
    report.symbolic = SymbolicReport(rmse=1, r2=0, chosen=front[1], front=front)
    monkeypatch.setattr(RunFolder, "report", lambda folder: report)
    assert expr("--run", "last", "--json")[1]["formula"] == "m1*m2"
    assert expr("--run", "last", "--model", 1, "--data", "newton@2", "--json")[1]["formula"] == "m1"
    assert "has 2 formulas" in expr("--run", "last", "--model", 3)[2]


def test_a_mistake_is_marked(expr):
    status, _, err = expr("a + sine(x)")
    assert status == 2
    assert err.splitlines()[1:] == ["  a + sine(x)", "      ^"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give a formula"),
        (["a", "+", "b"], "single quotes"),
        (["x", "--refit"], "needs data"),
        (["x", "--target", "y"], "needs --data"),
        (["x", "--model", "1"], "--run"),
        (["x", "-o", "file"], "--format"),
        (["x", "--derive", "x", "--eliminate", "x", "--format", "c"], "one formula"),
        (["m1*F", "--data", "newton"], "is the target"),
        (["m1", "--data", "newton", "--derive", "m3"], "Did you mean"),
        (["log(-m1)", "--data", "newton"], "undefined on every row"),
    ],
)
def test_bad_usage_is_explained(expr, arguments, words):
    status, found, _ = expr(*arguments, "--json")
    assert status == 2
    assert words in found["error"]["message"]


def test_another_table_is_read_with_the_runs_kinds_and_missing_codes(expr, table):
    settings = make_settings(target="y", kind=["sex=ordinal:F,M"], na=["11"])
    create_run(load(table, settings), settings)
    own, other = (expr("sex*`flow [rate]`", "--run", "last", *data, "--json")[1] for data in ([], ["--data", table]))
    assert other["fit"] == own["fit"]

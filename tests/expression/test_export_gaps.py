"""An export gives what `predict` does, or no number."""

import runpy
import shutil
import subprocess
from itertools import product

import numpy as np
import polars as pl
import pytest

from tests.expression.sheet import worked_out
from varimp_tui.core.losses import logistic
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.expression.columns import Odds
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.export import export
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import variables

TREE = parse('min(0.2*dose, 3) + (sex == "M") - 2*(sex == "F") + 0.5*grade')
ROWS = list(product([1.5, None, -999.0], ["M", "F", None, "m", "new"], ["high", None], ["a", "b", None, "NA", "new"]))
NEW = pl.DataFrame(ROWS, ["dose", "sex", "grade", "site"], orient="row").with_columns(twin=pl.lit(4.0))


def run_with_gaps(mode):
    """Gaps in the dose can be told from its twin and from the site, a blank one included."""
    random, rows = np.random.default_rng(0), np.arange(120)
    twin, site = random.normal(size=120), rows % 3
    dose = 5 + twin + 3 * site + 0.1 * random.normal(size=120)
    table = {
        "dose": np.where(rows % 11, dose, np.nan),
        "twin": twin,
        "site": [["a", "b", None][each] for each in site],
        "sex": [None if row % 13 == 0 else "M" if row % 3 == 1 else "F" for row in rows],
        "grade": ["low", "high", "high", "high"] * 30,
        "y": random.normal(size=120),
    }
    settings = {"impute": mode, "impute_by": "site" if mode == "group-mean" else None}
    return load(table, make_settings(settings, target="y", na=["-999"], kind=["grade=ordinal:low,high"]))


def by_python(code, has_classes, folder):
    (folder / "model.py").write_text(code)
    module = runpy.run_path(str(folder / "model.py"))
    columns = NEW.to_dict(as_series=False)
    return module["probabilities"](columns)["yes"] if has_classes else module["predict"](columns)


def by_c(code, has_classes, folder):
    def call(dose, sex, grade, _):
        arguments = ", ".join([str(dose or "NAN"), *(f'"{label}"' if label else "0" for label in (sex, grade))])
        return f"(probabilities({arguments}, p), p[1])" if has_classes else f"predict({arguments})"

    lines = "".join(f'printf("%.17g\\n", {call(*row)});\n' for row in ROWS)
    (folder / "model.c").write_text(f"#include <stdio.h>\ndouble p[2];\n{code}int main(void) {{\n{lines}}}\n")
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "model.c", "-o", "model", "-lm"], cwd=folder, check=True)
    return [*map(float, subprocess.run([folder / "model"], capture_output=True, check=True).stdout.split())]


def by_spreadsheet(code, has_classes, folder):
    return [worked_out(code.splitlines()[0], row) for row in ROWS]


@pytest.mark.parametrize(
    ("mode", "has_classes"),
    [*((mode, False) for mode in ("auto", "mean", "median", "group-mean", "proximity", "drop")), ("auto", True)],
)
def test_an_export_gives_what_predict_does_or_no_number(mode, has_classes, tmp_path):
    run = run_with_gaps(mode)
    expected = evaluate(TREE, apply_recipe(run.recipe, NEW, variables(TREE)).x, run.data.inputs)
    model, expected = (Odds({"yes": TREE}, ("no", "yes")), logistic(expected)) if has_classes else (TREE, expected)
    has_dose, has_sex = (np.array([row[at] in cells for row in ROWS]) for at, cells in enumerate([[1.5], ["M", "F"]]))
    is_spelt = np.array([row[1] in ("M", "F", None) for row in ROWS])
    answered = {"auto": has_dose & is_spelt, "group-mean": has_dose & has_sex}.get(mode, is_spelt)
    ways = {"python": by_python, "spreadsheet": by_spreadsheet} | ({"c": by_c} if shutil.which("gcc") else {})
    for language, way in ways.items():
        found = way(export(model, language, run.data.inputs, run.recipe), has_classes, tmp_path)
        wanted = expected if language == "python" else np.where(answered, expected, np.nan)
        np.testing.assert_allclose(found, wanted, rtol=1e-9, err_msg=language)


def test_without_a_runs_fills_an_empty_cell_is_not_taken_for_0():
    formula = export(TREE, "spreadsheet", run_with_gaps("mean").data.inputs).splitlines()[0]
    found = [worked_out(formula, row) for row in [(1.0, "M", "low"), (None, "M", "low"), (1.0, None, "low")]]
    np.testing.assert_equal(found, [1.2, np.nan, np.nan])

"""Whatever a column is called, the advice about it is right for each reader."""

import re
import shlex

import polars as pl
import pytest

import varimp_tui
from tests.runs.support import table
from varimp_tui.core.messages import Setting, found_in
from varimp_tui.tui.advice import has_key, with_keys

QUICK = {"methods": "forest", "trees": 30, "workers": 1}


@pytest.mark.parametrize("name", ["GDP", "LOW", "--exclude", "a b", "it's", "Avg. {}, *"])
def test_the_advice_on_a_leak_can_be_followed(name, tmp_path, varimp):
    columns = table(60, 2)
    pl.DataFrame(columns | {name: columns["y"] / columns["x1"]}).write_csv(file := tmp_path / "t.csv")
    result = varimp_tui.load(varimp_tui.analyze(file, "y", **QUICK).save(tmp_path / "saved"))
    (warning,) = result.report.warnings

    typed = varimp("show", tmp_path / "saved", "--json").json["warnings"][0].partition(" pass ")[2].removesuffix(".")
    again = varimp("run", file, "--target", "y", "--methods", "forest", "--trees", 30, "--json", *shlex.split(typed))
    assert (again.json["data"]["inputs"], again.json["warnings"]) == (["x1", "x2"], [])

    assert f'To leave it out, pass exclude="{name}".' in " ".join(str(result).split())

    assert with_keys(warning).endswith("worked out. To leave it out, press X.")
    assert [(part.name, part.value) for part in found_in(warning, Setting) if has_key(part)] == [("exclude", name)]

    first_page = re.sub(r"\\(.)", r"\1", result.export(format="markdown").partition("# Appendix")[0])
    assert f'"{name}" restates "y"' in first_page and "it hides the real drivers." in first_page
    assert "To leave it out" not in first_page


def test_an_error_leaves_a_name_that_looks_like_a_flag_alone():
    with pytest.raises(varimp_tui.VarimpError) as caught:
        varimp_tui.analyze(table(20, 2), "y", where="`--seed 3` > 1", **QUICK)
    assert str(caught.value).startswith('where="`--seed 3` > 1": Formula, character 1: there is no column "--seed 3".')

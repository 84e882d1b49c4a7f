import csv
import io
import json
import re
from dataclasses import asdict
from html.parser import HTMLParser
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tests.views.result.test_views import odd_reports
from tests.views.samples import AWKWARD, made_up
from varimp_tui.api.analysis import analyze
from varimp_tui.api.result import Result
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.data.prepare.recipe import InputRecipe, Recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.launch import create_run
from varimp_tui.views.charts.plots import Bar, Ranking
from varimp_tui.views.reports.delimited import safe_cell
from varimp_tui.views.reports.formats import export
from varimp_tui.views.reports.mathml import to_mathml
from varimp_tui.views.reports.svg import to_svg


def result_of(report, data=None):
    data = data or Dataset.of(np.ones((3, len(report.data.inputs))), np.arange(3), report.data.inputs)
    recipe = Recipe(target=data.target, inputs=[InputRecipe(**asdict(column)) for column in data.inputs])
    return Result(report, SimpleNamespace(data=data, recipe=recipe, omitted={}, arrays=lambda stage: {}))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href") or name.startswith("on")]

    def handle_data(self, text):
        self.texts.append(text)


def awkward():
    report = made_up([*AWKWARD, "_x_", "1. www.example.org", "$a$ &amp; ~~b~~"], all_methods=True)
    report.data.target, report.data.notes = "</title><img src=x>", ["- [a](b)", "2. # c"]
    return report


def test_html_stands_alone_and_names_stay_text():
    report = awkward()
    html = export(result_of(report), "html")
    page = Page(html)
    assert {"svg", "math", "table"} <= page.tags
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert all(link.startswith("#part-") for link in page.links)
    assert not re.search(r"url\(|@import|[\x00-\x09\x0b-\x1f]", html)
    assert {visible(name) for name in [*report.data.inputs, report.data.target]} <= set(page.texts)


def test_markdown_names_stay_text():
    report = awkward()
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(export(result_of(report), "markdown")))
    assert not page.tags & {"script", "img", "a", "em", "s", "ol"}
    assert {visible(name) for name in [*report.data.inputs, *report.data.notes]} <= set(page.texts)


@pytest.mark.parametrize("case", odd_reports())
def test_any_report_can_be_exported(case):
    result = result_of(odd_reports()[case])
    for format in ("html", "markdown", "csv"):
        assert not re.search(r"\b(nan|None|inf)\b", export(result, format))
    assert json.loads(export(result, "json")) == result.report.to_json()


def test_a_real_run_adds_its_predictions_and_the_shape_of_each_effect():
    x = np.random.default_rng(0).random(80)
    table = {"x": x, "kind": ["<a>", "b"] * 40, "y": x + np.arange(80) % 2}
    html = export(analyze(table, "y", methods=["forest"], trees=20), "html", rows=True)
    charts = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html)]
    titled = {chart.get("aria-label"): chart for chart in charts}
    assert "<a>" in titled["kind"].itertext()
    clouds = [path for path in titled["Forest: predicted against observed"] if "cloud" in path.get("class")]
    assert sum(path.get("d").count("M") for path in clouds) == pytest.approx(80, abs=3)


def test_svg_bars_have_their_true_lengths():
    chart = ElementTree.fromstring(to_svg(Ranking([Bar("a", 60, ""), Bar("b", 15, "")], "primary"), "", 400))
    long, short = (float(bar.get("width")) for bar in chart.iter("rect"))
    assert long == pytest.approx(4 * short, rel=0.01)


@pytest.mark.parametrize(
    ("formula", "reading"),
    [
        ("a - (b + c) + 2*d", "y=a−(b+c)+2·d"),
        ("(a + b)*(-3)", "y=(a+b)·(−3)"),
        ("-(a - b) - (-c)", "y=−(a−b)−(−c)"),
        ("(-a)**2*abs(b)*log(`c - d`)", "y=(−a)2·|b|·log(c - d)"),
        ('6.674e-11*(sex == "M")', "y=6.674×10−11·[sex=M]"),
    ],
)
def test_typeset_formulas_keep_the_brackets_that_matter(formula, reading):
    assert "".join("".join(ElementTree.fromstring(term).itertext()) for term in to_mathml("y", formula)) == reading


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =A1", "＝A1"])
def test_a_cell_that_would_be_run_is_made_text(text):
    assert safe_cell(text) == f"'{text}"


def test_csv_has_a_row_for_each_input_and_exact_numbers():
    report = made_up(AWKWARD)
    report.importance["forest.shuffle"]["=1+1"].score = -0.1234567890123
    rows = {row["input"]: row for row in csv.DictReader(io.StringIO(export(result_of(report), "csv")))}
    assert set(rows) == {safe_cell(name) for name in AWKWARD}
    assert (rows["'=1+1"]["role"], rows["'=1+1"]["forest.shuffle.score"]) == ("driver", "-0.1234567890123")
    assert float(rows["'=1+1"]["forest.shuffle.q3"]) == report.importance["forest.shuffle"]["=1+1"].quartiles[2]


def test_the_reduced_table_has_all_the_drivers_with_their_labels():
    report = made_up(["=a", "kind", "count"])
    report.conclusion.recommended, report.verdict["count"].role = 1, "stand-in"
    inputs = (Input("=a"), Input("kind", "category", ("x, y", "@z", "-5")), Input("count"))
    data = Dataset(np.array([[0.1, 1, 7], [-2.5, 0, 8], [3, 2, 9]]), np.array([1.0, 2.0, 3.0]), inputs, "yield")
    assert export(result_of(report, data), "table") == "'=a,kind,yield\n0.1,'@z,1\n-2.5,\"x, y\",2\n3.0,-5,3\n"


def test_the_formula_is_exported_as_code():
    assert "def predict(columns)" in export(result_of(made_up()), "python")


@pytest.mark.parametrize(
    ("format", "cause"), [("latex", "no formula"), ("table", "No columns are recommended"), ("htm", '"html"')]
)
def test_what_cannot_be_exported_is_refused_with_the_cause(format, cause):
    with pytest.raises(UsageError, match=cause):
        export(result_of(odd_reports()["just started"]), format)


def test_the_reduced_table_of_a_stored_run_has_the_rows_and_gaps_of_the_file(tmp_path):
    path, report = tmp_path / "table.csv", made_up(["a", "kind", "count"])
    report.verdict["count"].role = "noise"
    path.write_text("a,kind,count,y\n,p,1,2\n2.5,rare,3,\n4.5,q,2,1\n1.5,p,7,3\n0.5,q,5,9\n3.5,p,4,6\n")
    settings = make_settings(target="y", methods=["forest"], holdout=0.2)
    stored = StoredRun(create_run(load(path, settings), settings))
    path.unlink()
    assert export(Result(report, stored), "table") == "a,kind,y\n,p,2\n2.5,rare,\n4.5,q,1\n1.5,p,3\n0.5,q,9\n3.5,p,6\n"

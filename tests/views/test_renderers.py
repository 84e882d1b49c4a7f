"""The terminal, HTML and Markdown draw one tree, so each says what the others do."""

import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.views.reports.test_formats import result_of
from tests.views.samples import made_up, page
from varimp_tui import load
from varimp_tui.runs.folder import MANIFEST
from varimp_tui.views.reports.formats import export
from varimp_tui.views.result.details import full_page

STORED = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").rglob(MANIFEST))
_PARTS = {"p", "li", "td", "th", "h2", "h3", "summary", "pre"}


class Said(HTMLParser):
    """The words of each paragraph, heading and cell. Of a chart, only its finding is said everywhere."""

    def __init__(self, html):
        super().__init__()
        self.parts, self._open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        kind = dict(attributes).get("class") or ""
        if tag in _PARTS:
            is_said = kind == "finding" or not ("figure" in self._open or kind in ("note key", "facts"))
            self.parts.append([] if is_said else None)
        self._open.append(tag)

    def handle_endtag(self, tag):
        while self._open and self._open.pop() != tag:
            pass

    def handle_data(self, text):
        if _PARTS.intersection(self._open) and self.parts[-1] is not None:
            self.parts[-1].append(text)

    def texts(self):
        return [text for part in self.parts if part and (text := words("".join(part)))]


def words(text):
    """Without the marks, bars and conjunctions that each renderer sets in its own way."""
    return " ".join(word for word in re.findall(r"[^\W_]+(?:[.,]\d+)*%?", text) if word != "and")


def missing(texts, within):
    return [text for text in texts if f" {text} " not in f" {within} "]


def check_sameness(result):
    html = Said(export(result, "html", rows=True)).texts()
    markdown = Said(MarkdownIt().enable("table").render(export(result, "markdown", rows=True))).texts()
    terminal = words(" ".join(page(full_page(result.report), 400)))
    # These open the charts that only HTML has, and the exact text of a formula that it has typeset.
    folds = ("The other measures as charts", "Whether the forest has enough trees", "As text with exact constants")
    html = [text for text in html if text not in (*folds, "Partial dependence")]
    assert len(html) > 50
    assert missing(html, " ".join(markdown)) == []
    assert missing(markdown[1:], " ".join(html)) == []
    return html, terminal


def test_a_run_of_every_method_reads_the_same_everywhere():
    report = made_up(10, all_methods=True)
    report.warnings = ["Rows repeat.", "Some are far."]
    for model in report.symbolic.front:
        model.formula = " + ".join(f"{at + 2}*{name}" for at, name in enumerate(model.variables))
    html, terminal = check_sameness(result_of(report))
    assert missing(html, terminal) == []


@pytest.mark.parametrize("folder", STORED, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_stored_run_reads_the_same_everywhere(folder, tmp_path):
    result = load(shutil.copytree(folder, tmp_path / "run"))
    html, terminal = check_sameness(result)
    # The terminal rounds formulas, cuts tables after the leading inputs, and gives advice beside its warning.
    searches = result.report.symbolic.searches if result.report.symbolic else []
    formulas = [words(each.chosen.formula) for each in searches]
    sentences = [text for text in html if len(text.split()) > 3 and not any(map(text.endswith, formulas))]
    assert missing([text for text in sentences if text != "What to do about the warnings"], terminal) == []

"""The one page that answers the question, in the shell and at the top of the reports."""

import re

import pytest

from tests.views.samples import drawn, made_up, page
from varimp_tui.core.messages import advice, detail, remedy
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import NoiseReport
from varimp_tui.symbolic.doubts import poor_fit
from varimp_tui.views.layout.formulas import broken
from varimp_tui.views.layout.look import Look
from varimp_tui.views.reports.markdown import to_markdown
from varimp_tui.views.result import answer
from varimp_tui.views.result.answer_page import Screenful
from varimp_tui.views.result.importance import measure_blocks

LOOK = Look()


@pytest.fixture
def report():
    report = made_up()
    report.conclusion.drivers_r2 = 0.964
    report.warnings = ["Rows repeat." + advice("To keep them together, {}.", remedy("group_by", "batch"))]
    return report


def words(lines):
    return " ".join(" ".join(lines).split())


def test_the_shell_and_the_report_say_the_same_with_one_r2(report):
    lines, first_page = drawn(Screenful(report, LOOK)), to_markdown(report).partition("# Appendix")[0]
    assert len(lines) <= 23
    parts = [answer.lead(report), "How sure", "Stand-ins", "Undecided", "Noise", answer.how_well(report), "yield = "]
    for text in (words(lines), first_page):
        places = [text.index(part) for part in [*parts, "Beware"]]
        assert places == sorted(places)
        assert text.count("R²") == 1 and "A model of the 6 drivers explains 96%" in text
    assert "--group-by" in words(lines) and "--group-by" not in first_page


def test_the_drivers_that_are_enough_are_called_the_first_only_if_they_are(report):
    report.subsets[3].inputs = ["x1", "x2", "x3", "x6"]
    assert answer.lead(report) == "x1, x2, x3, x4, x5 and x6 drive yield. 4 of them predict nearly as well."


def test_a_filter_comes_before_everything(report):
    report.settings["where"] = ["age > 30"]
    assert answer.lead(report).startswith("Only the rows where age > 30 were used. x1")


def test_a_twin_and_an_unstable_driver_are_not_passed_off_as_certain(report):
    report.verdict["x1"].interchangeable, report.verdict["x2"].stability = ["x7"], 0.5
    assert answer.lead(report).startswith("x1 (or x7), x2")
    assert re.search("x1 or a twin .* x2 less sure", words(drawn(Screenful(report, LOOK))))


def test_the_one_figure_names_its_model_and_its_rows(report):
    report.holdout = {"forest": Accuracy(rmse=9, r2=0.99), "verdict": Accuracy(rmse=20, r2=0.9)}
    assert answer.how_well(report).startswith("A model of the 6 drivers explains 90% of the variation on the holdout")
    report.holdout, report.outcome = None, "diffuse"
    assert answer.how_well(report).startswith("A model of all 25 inputs explains 98%")
    report.conclusion = None
    assert answer.how_well(report).startswith("A forest of all 25 inputs explains 97%")
    report.forest.r2, report.symbolic = -0.2, None
    assert "no better than the average" in answer.how_well(report)


def test_a_formula_owns_up_to_other_inputs_and_to_rounding(report):
    assert "Rounded here." in words(drawn(Screenful(report, LOOK), screen=50))
    report.symbolic.chosen.formula, report.symbolic.chosen.variables = "6.674e-11*x1/x20**2", ["x1", "x20"]
    text = words(drawn(Screenful(report, LOOK)))
    assert "yield = 6.674e-11*x1/x20**2 An approximation" in text and "x20, which is not a driver" in text


def test_a_crowded_page_still_fits_and_loses_no_warning():
    report = made_up([f"expected_years_of_schooling_{at}" for at in range(500)])
    report.warnings = [f"Rows are alike ({at})." + detail("There is more to say.") * 6 for at in "abc"]
    lines = drawn(Screenful(report, LOOK))
    assert len(lines) <= 23 and "… An approximation" in words(lines) and "--full" in lines[-1]
    assert all(f"Rows are alike ({at})." in words(lines) for at in "abc")
    assert all(warning.strip() in words(drawn(Screenful(report, LOOK), screen=70)) for warning in report.warnings)


def test_every_measure_comes_with_its_meaning():
    report = made_up(all_methods=True)
    text = words(page(measure_blocks(report)))
    assert [name for name in report.importance if ": ".join(measure(name)) not in text] == []


@pytest.mark.parametrize(
    ("unseen", "remarks"),
    [
        (3.9, ["Its errors show no pattern.", "It is typically off by 3.9 on unseen rows."]),
        (2.1, ["As good as the noise allows: its errors show no pattern."]),
    ],
)
def test_the_answer_gives_a_formula_no_error_but_that_on_unseen_rows(report, unseen, remarks):
    report.conclusion.by_drivers, report.symbolic.rmse = Accuracy(rmse=2, r2=0.96), unseen
    report.symbolic.chosen.kind, report.symbolic.chosen.noise = "within-noise", NoiseReport(deviation=1.6)
    assert answer.formula_remarks(report) == remarks


@pytest.mark.parametrize(
    ("unseen", "remarks"),
    [
        (2.1, ["An approximation, typically off by 2.1 on unseen rows: about as close as the model."]),
        (3.0, ["An approximation, typically off by 3.0 on unseen rows."]),
        (5.0, ["An approximation, typically off by 5.0 on unseen rows.", "A longer one is off by 2.8."]),
    ],
)
def test_a_short_formula_says_what_it_gives_up(report, unseen, remarks):
    search, report.conclusion.by_drivers = report.symbolic, Accuracy(rmse=2, r2=0.96)
    search.rmse, search.chosen_by, search.chosen.kind = unseen, "drivers", "approximation"
    search.front = [search.front[-1].model_copy(update={"held_out": Accuracy(rmse=2.8, r2=0.9)})]
    assert answer.formula_remarks(report) == remarks


def test_noise_is_not_claimed_against_replicates_or_where_errors_wander(report):
    report.conclusion.by_drivers, report.symbolic.rmse = Accuracy(rmse=2, r2=0.96), 2.1
    chosen = report.symbolic.chosen
    chosen.kind, chosen.noise = "within-noise", NoiseReport(deviation=2, between_replicates=0.5)
    assert answer.formula_remarks(report) == ["Its errors show no pattern."]
    report.conclusion.wanders = True
    assert answer.formula_remarks(report) == ["Its errors follow no input, but they wander from row to row."]


def test_the_warnings_of_a_formula_go_when_another_takes_its_place(report):
    search = report.symbolic
    search.chosen.noise, search.chosen.held_out_error = NoiseReport(deviation=2, warning="Line 3 lies far."), 0.9
    report.warnings = ["Rows repeat.", "Line 3 lies far.", *poor_fit(search)]
    other = search.model_copy(update={"chosen": search.chosen.model_copy(update={"formula": "x1"})})
    assert len(report.merged(Findings(symbolic=search)).warnings) == 3
    assert report.merged(Findings(symbolic=other)).warnings == ["Rows repeat."]


@pytest.mark.parametrize("width", range(20, 40))
def test_a_long_term_breaks_before_an_operator(width):
    formula = "2*draught*sin(17.3*froude**2.5/(prismatic**3*sqrt(draught) + 1))"
    first, *rest = (line.plain for line in broken("y = ", formula, width, LOOK))
    assert "".join([first, *rest]).replace(" ", "") == "y=" + formula.replace(" ", "")
    assert all(line.lstrip()[0] in "*/+" for line in rest) and not any(line.endswith("*") for line in (first, *rest))

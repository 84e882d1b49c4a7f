"""No row can be read back from a report, unless it was asked to show them."""

import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from varimp_tui import VarimpError, analyze
from varimp_tui.views.reports.fits import dependence_figures, fit_figures
from varimp_tui.views.reports.groups import groups_of, mean_of_group
from varimp_tui.views.reports.summaries import summarised

QUICK = {"methods": "forest,verdict", "trees": 20, "folds": 2, "workers": 1}


def table(rows):
    a, b = np.random.default_rng(0).uniform(1, 9, (2, rows))
    return {"a": a, "b": b, "y": a * b + np.random.default_rng(1).normal(0, 0.1, rows)}


def charts(html):
    assert not re.search(r"\b(nan|inf|None)\b", html)
    return [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html)]


def marks(html):
    return {path.get("class").split()[0] for chart in charts(html) for path in chart.iter("path")}


def test_a_group_has_five_rows_keeps_ties_together_and_hides_a_far_value():
    keys = np.array([0, 0, 1, 1, 1, 1, 2, 3, 3, 3, 3, 4, 4])
    assert [keys[rows].tolist() for rows in groups_of(keys)] == [[0, 0, 1, 1, 1, 1], [2, 3, 3, 3, 3, 4, 4]]
    assert groups_of(np.arange(4)) == []
    assert mean_of_group(np.array([1.0, 2, 3, 4, 5])) == pytest.approx(3)
    assert mean_of_group(np.array([1.0, 2, 3, 4, 1e6])) == pytest.approx((1 + 2 + 3 + 4 + 6) / 5)


@pytest.mark.parametrize("rows", [19, 120])
def test_no_chart_has_a_point_at_a_row_and_the_curves_keep_their_course(rows):
    result = analyze(columns := table(rows), "y", **QUICK)
    report = summarised(result)
    assert set(report.effects) == {"a", "b"} and report.interactions
    for name, effect in report.effects.items():
        whole = result.report.effects[name]
        at, values = np.array([(point.at, point.value) for point in effect.curve]).T
        assert len(at) >= 8 and not np.isin(at, columns[name]).any()
        assert values == pytest.approx(np.interp(at, *np.array([(p.at, p.value) for p in whole.curve]).T))
        (leg,), (exact,) = effect.legs, whole.legs
        assert leg.change == exact.change
        assert (leg.start, leg.end) == pytest.approx((exact.start, exact.end), abs=0.05)
        assert not {leg.start, leg.end} & {*np.sort(columns[name])[[0, 1, 2, 3, -4, -3, -2, -1]]}
    assert not np.isin([at for each in report.interactions[0].slices for at in each.at], [*columns.values()]).any()

    observed, errors = (figure.chart.series[-1] for figure in fit_figures(result, rows=False))
    assert 2 <= len(observed.x) <= rows / 5 and not np.isin([*observed.y, *errors.x], columns["y"]).any()
    assert errors.x[0] == pytest.approx(np.sort(columns["y"])[: 5 if rows == 19 else 6].mean(), rel=0.05)
    assert not marks(result.export(format="html")) & {"cloud", "rug"}
    assert marks(result.export(format="html", rows=True)) >= {"cloud", "rug"}


def test_too_few_rows_for_two_groups_get_no_chart_of_the_fit_and_dependence_avoids_the_rows():
    result = analyze(columns := table(9), "y", **{**QUICK, "methods": "forest"})
    assert not fit_figures(result, rows=False)
    figures = dependence_figures(result, rows=False)
    assert len(figures) == 2 and not np.isin([f.chart.series[0].x for f in figures], [*columns.values()]).any()
    assert charts(result.export(format="html"))
    with pytest.raises(VarimpError, match="html and markdown"):
        result.export(format="csv", rows=True)


def test_a_level_of_one_row_is_not_shown_and_the_effect_runs_between_the_others():
    job = np.array(["clerk", "nurse", "pilot"] * 20 + ["president"])
    pay = np.array([10.0, 20, 30] * 20 + [45]) + np.random.default_rng(0).normal(0, 0.5, 61)
    result = analyze({"job": job, "pay": pay}, "pay", **QUICK)
    assert "president" in result.export(format="html", rows=True)
    assert "president" not in result.export(format="html") + result.export(format="markdown")
    (leg,) = summarised(result).effects["job"].legs
    assert (leg.start, leg.end, leg.change) == ("clerk", "pilot", pytest.approx(20, abs=0.6))


def test_a_designed_experiment_keeps_its_settings():
    dose = np.array([0.125, 0.375] * 4)
    result = analyze({"dose": dose, "y": 80 * dose + np.random.default_rng(0).normal(0, 0.1, 8)}, "y", **QUICK)
    effect = summarised(result).effects["dose"]
    assert [point.at for point in effect.curve] == [effect.legs[0].start, effect.legs[0].end] == [0.125, 0.375]


def test_notes_quote_no_cells(tmp_path):
    columns = {name: [f"{value:.2f}" for value in values] for name, values in table(60).items()}
    columns["a"][3:6] = 'ask "Doc" Who', "see Ann", ">9.731"
    columns["b"][7] = "54321"
    pl.DataFrame(columns).write_csv(tmp_path / "t.csv")
    result = analyze(tmp_path / "t.csv", "y", **{**QUICK, "methods": "forest"})
    cells = r"\bDoc\b|Who\b|Ann\b|9\.731|54321"
    for format in ("html", "markdown"):
        assert len(set(re.findall(cells, result.export(format=format, rows=True)))) == 5
        assert not re.search(cells, result.export(format=format))
    assert '"a" holds "…" on lines 5 and 6' in result.export(format="markdown")

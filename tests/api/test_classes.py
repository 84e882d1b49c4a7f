"""Whole analyses of classes and weighted rows."""

import re

import numpy as np
import pytest

from varimp_tui import analyze

QUICK = {"trees": 100, "workers": 1}


def two_classes(rows=600, offset=0.0, seed=0):
    random = np.random.default_rng(seed)
    a, b, idle = random.normal(size=(3, rows))
    is_ill = random.random(rows) < 1 / (1 + np.exp(-(3 * a * b + offset)))
    return {"a": a, "b": b, "idle": idle, "y": np.where(is_ill, "ill", "well")}


def three_classes(names=("low", "left", "right"), rows=300):
    random = np.random.default_rng(0)
    a, b, idle = random.normal(size=(3, rows))
    scores = np.array([-4 * a, 3 * b, -3 * b]) + random.gumbel(size=(3, rows))
    return {"a": a, "b": b, "idle": idle, "y": np.array(names)[scores.argmax(axis=0)]}


def test_the_log_odds_are_found_and_the_figures_hold_on_new_rows():
    result, new = analyze(two_classes(), "y", positive="ill", **QUICK), two_classes(4000, seed=1)
    assert sorted(result.drivers) == ["a", "b"]
    assert float(re.fullmatch(r"([\d.]+)\*a\*b", result.formula)[1]) == pytest.approx(3, abs=0.7)
    for model, scored in (("forest", result.report.forest), ("formula", result.report.symbolic)):
        with pytest.warns(UserWarning, match="outside"):
            assert np.mean(result.predict(new, model) == new["y"]) == pytest.approx(scored.accuracy, abs=0.06)


def test_a_rare_class_has_its_driver_and_an_unrelated_one_has_none():
    random = np.random.default_rng(0)
    table = {f"x{at}": random.normal(size=2500) for at in range(5)}
    is_rare = random.random(2500) < 1 / (1 + np.exp(5.5 - 2 * table["x0"]))
    assert 0.01 < is_rare.mean() < 0.03
    assert analyze({**table, "y": is_rare}, "y", **QUICK).drivers == ["x0"]
    assert analyze({**table, "y": random.permutation(is_rare)}, "y", **QUICK).report.outcome == "nothing"


def test_relabelling_classes_changes_nothing_and_a_driver_names_what_it_separates(short_cascades):
    first, second = (
        analyze(three_classes(names), "y", cascades=2, folds=2, evolutions=2, methods="all", **QUICK).report
        for names in (("low", "left", "right"), ("A", "C", "B"))
    )
    assert set(first.verdict["b"].separates) >= {"left", "right"}
    assert max(first.verdict["a"].separates, key=first.verdict["a"].separates.get) == "low"
    assert first.drivers == second.drivers
    assert first.symbolic.by_class["left"].chosen.formula == second.symbolic.by_class["C"].chosen.formula
    assert first.symbolic.log_loss == pytest.approx(second.symbolic.log_loss)
    for measure, scores in first.importance.items():
        others = second.importance[measure]
        assert [each.share for each in scores.values()] == pytest.approx(
            [each.share for each in others.values()], abs=1e-3
        )
    assert min(baseline.auc for baseline in first.baselines.values()) > 0.8


def test_every_method_follows_the_weights():
    """The heavy half of the rows obeys `a`, and the light half `b`."""
    random = np.random.default_rng(0)
    (a, b, noise), is_heavy = random.normal(size=(3, 400)), np.arange(400) % 2 == 0
    table = {"a": a, "b": b, "w": np.where(is_heavy, 500, 1), "y": np.where(is_heavy, 2 * a, 5 * b) + 0.3 * noise}
    report = analyze(table, "y", weights="w", methods="all", **QUICK).report
    assert (report.drivers, report.symbolic.chosen.variables) == (["a"], ["a"])
    assert min(model.r2 for model in (report.forest, report.symbolic, *report.baselines.values())) > 0.85
    for measure in ("forest.shuffle", "forest.gini", "linear.coefficient", "pls.vip", "forward.gain", "network.mean"):
        assert report.importance[measure]["a"].share > 70, measure


def test_an_input_whose_absence_matters_is_said_so():
    random = np.random.default_rng(0)
    (lab, x, noise), is_missing = random.normal(size=(3, 300)), random.random(300) < 0.3
    table = {"lab": np.where(is_missing, np.nan, lab), "x": x, "y": x + 2 * is_missing + 0.5 * noise}
    report = analyze(table, "y", methods=["verdict"], workers=1).report
    assert report.verdict["lab"].absence == "only"
    assert "absence of lab" in report.conclusion.summary

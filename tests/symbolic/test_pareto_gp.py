import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.symbolic.helpers import error_of, search, table
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.checks import check
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.genomes import urn_of
from varimp_tui.symbolic.pareto_gp.cascade import ARCHIVE, live, new_flock
from varimp_tui.symbolic.pareto_gp.evolution import archive_of, evolve, new_rules, subsets_of, table_of
from varimp_tui.symbolic.pareto_gp.layout import new_trees
from varimp_tui.symbolic.pareto_gp.trees import written
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Apply, complexity, size, subtrees

SMALL = {"algorithm": "thesis", "population": 100, "generations": 15}


@pytest.mark.parametrize("generations", [1, 6])
def test_a_tree_scores_as_its_formula_does(generations):
    data, random = table("x1*x2 + sin(x3)", rows=700, inputs=4, noise=0.1), np.random.default_rng(0)
    features, weights = Features.of(data), random.uniform(0.5, 2, data.rows)
    rules, flock = new_rules(data, make_settings(operators="all", max_size=24)), new_flock(new_trees(0), 200)
    rules["urn"] = urn_of(np.ones(4), random)
    live(flock, table_of(features.sample(np.arange(700)), weights), np.array([[30, 600]] * generations), rules)
    trees = flock.current[ARCHIVE:][flock.current[ARCHIVE:]["error"] < 1]
    assert len(trees) > 100
    agree = []
    for tree in trees:
        formula = written(tree, features)
        assert (tree["complexity"], size(formula) <= 20) == (complexity(formula), True)
        spread = np.cov(evaluate(formula, data.x, data.inputs)[30:630], data.y[30:630], aweights=weights[30:630])
        agree.append(tree["error"] == pytest.approx(1 - spread[0, 1] ** 2 / spread.diagonal().prod(), rel=1e-5))
    # A sine of a huge number is decided by its last digit.
    assert np.mean(agree) > 0.98


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(0, 400))
def test_the_archive_is_the_first_pareto_layers(seed, count):
    random, trees = np.random.default_rng(seed), new_trees(count)
    trees["length"], trees["complexity"], trees["error"] = 1, random.integers(1, 80, count), random.random(count)
    left = {*zip(trees["complexity"].tolist(), trees["error"].tolist(), strict=True)}
    kept = {(tree["complexity"], tree["error"]) for tree in archive_of(trees)}
    assert len(kept) == min(count, ARCHIVE)
    while kept:
        layer = {a for a in left if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in left)}
        assert layer <= kept or kept <= layer
        left, kept = left - layer, kept - layer


def test_subsets_grow_by_generation_to_all_rows():
    sample = Features.of(table("x1**6", rows=300)).sample(np.arange(300))
    found = {
        mode: subsets_of(sample, make_settings(search=mode, generations=9), np.random.default_rng(0))[1]
        for mode in ("ordinal", "essence", "pareto")
    }
    assert found["ordinal"][:, 1] == pytest.approx(np.linspace(60, 300, 9), abs=1)
    assert found["ordinal"][:, 0].any() and found["ordinal"].sum(axis=1).max() == 300
    # The most informative rows come first, so fewer of them hold the same share.
    assert not found["essence"][:, 0].any() and (found["essence"][:-1, 1] < found["ordinal"][:-1, 1]).all()
    assert (found["essence"][-1, 1], set(found["pareto"][:, 1])) == (300, {300})


def test_an_evolution_does_not_depend_on_how_its_cascades_are_cut_up():
    data, chosen = table("x1*x2 + x3", noise=0.1), make_settings(SMALL)
    whole, halves = (
        evolve(data, chosen, 1, (0, 4), {}),
        evolve(data, chosen, 1, (2, 4), evolve(data, chosen, 1, (0, 2), {})),
    )
    for name in "archive_code", "archive_error", "population_code", "evaluated":
        np.testing.assert_array_equal(whole[name], halves[name])


def test_it_finds_a_law_among_idle_inputs_and_does_not_stop_or_share():
    findings = search(table("6.674e-11*x1*x2/x3**2", rows=50, inputs=20), algorithm="thesis", cascades=12).findings
    assert findings.symbolic.chosen.formula in ("6.674e-11*x1*x2/x3**2", "6.674e-11*x2*x1/x3**2")
    assert (findings.symbolic.ended_by, findings.symbolic.cascades) == ("work", 12)
    assert set(ranking(findings.importance["symbolic.fitness"])[:3]) == {"x1", "x2", "x3"}


def test_presence_is_graded_and_the_report_is_true():
    data = table("10*x1 + 4*x2 + x3", rows=200, inputs=5, noise=0.05)
    findings = search(data, cascades=8, max_size=19, **SMALL).findings
    shares, report = findings.importance["symbolic.fitness"], findings.symbolic
    assert ranking(shares)[:3] == ["x1", "x2", "x3"] and shares["x3"].share < 0.7 * shares["x1"].share
    for model in report.front:
        assert (model.error, model.size <= 19) == (pytest.approx(error_of(parse(model.formula), data)), True)
    assert len(report.dominated) > 50
    assert all(any(model.complexity <= c and model.error < e for model in report.front) for c, e in report.dominated)


def test_it_keeps_to_the_operators_and_the_required_inputs():
    report = search(table("exp(x1)", inputs=3, noise=0.1), operators="add,mul", require="x3", **SMALL).findings.symbolic
    used = {
        node.operator for model in report.front for node in subtrees(parse(model.formula)) if isinstance(node, Apply)
    }
    assert used <= {"add", "sub", "neg", "mul"}
    assert all("x3" in model.variables for model in report.front)


def test_it_gives_log_odds_for_classes():
    x = np.random.default_rng(0).uniform(1, 2, (200, 3))
    data = Dataset(
        np.asfortranarray(x), 1.0 * (x[:, 0] / x[:, 1] > 1), Dataset.of(x, x[:, 0]).inputs, classes=("a", "b")
    )
    report = search(data, **SMALL).findings.symbolic
    assert (report.accuracy > 0.95, set(report.chosen.variables)) == (True, {"x1", "x2"})


@pytest.mark.parametrize("given", [{"formula": "x1"}, {"loss": "relative"}, {"max_size": 4}])
def test_what_it_cannot_do_is_refused(given):
    with pytest.raises(UsageError, match=f"--{next(iter(given)).replace('_', '-')}"):
        check(table("x1"), make_settings(given, algorithm="thesis"))


@pytest.mark.parametrize("algorithm", ["fast", "thesis"])
def test_a_search_stops_at_a_held_out_error(algorithm):
    data = table("3*x1*x2 + x3", rows=200, noise=0.3)
    reached = search(data, algorithm=algorithm, stop_at=0.1, cascades=30).findings
    assert (reached.symbolic.ended_by, reached.symbolic.cascades < 4) == ("stop-at", True)
    assert 1 - reached.symbolic.r2 <= 0.1
    missed = search(data, algorithm=algorithm, stop_at=1e-6, cascades=1).findings
    assert any("short of --stop-at 1e-06" in warning for warning in missed.warnings)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (
            {"search": "essence"},
            "There are so few rows that the search used them all, and --search essence had no effect.",
        ),
        ({"population": 50}, "Changing --population had no effect: it is only for --algorithm thesis."),
        ({"effort": 2}, "Changing --effort had no effect: --cascades sets the budget."),
    ],
)
def test_a_setting_without_effect_says_so(given, said):
    warnings = search(table("x1*x2", rows=100, noise=0.1), cascades=1, **given).findings.warnings
    assert warnings == [said]

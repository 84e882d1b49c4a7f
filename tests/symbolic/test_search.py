from itertools import pairwise

import numpy as np
import pytest

from tests.symbolic.helpers import error_of, model_of, prepared, search, table
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork, Stopped
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.checks import check
from varimp_tui.symbolic.ensemble import band, ensemble_of
from varimp_tui.symbolic.genomes import probed
from varimp_tui.symbolic.presence import presence_and_fitness, probe_of
from varimp_tui.symbolic.seeds import sparse_fits
from varimp_tui.symbolic.stage import run as run_symbolic
from varimp_tui.symbolic.subsets import informative_rows
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Apply, size, subtrees


@pytest.fixture
def noisy():
    return table("3*x1*x2 + 2*sin(2*x3)", rows=300, inputs=5, noise=0.3)


def test_a_law_among_idle_columns_reads_as_a_person_would_write_it():
    report = search(table("6.674e-11*x1*x2/x3**2", rows=50, inputs=53), cascades=5).findings.symbolic
    assert report.chosen.formula == "6.674e-11*x1*x2/x3**2"
    assert (report.ended_by, report.cascades) == ("exact", 1)
    assert report.r2 == pytest.approx(1)


@pytest.mark.parametrize("law", ["x1*exp(-x2/x3)", "x1/sqrt(4*x3 - x2)", "x1*(x2 + cos(x3))"])
def test_laws_are_found(law):
    found = [search(table(law), cascades=40, seed=seed).findings.symbolic.chosen for seed in (1, 2, 3)]
    assert all(chosen.error < 1e-20 for chosen in found)
    # Now and then a search ends on a longer way to write the law, and which does differs by CPU.
    assert min(chosen.size for chosen in found) <= size(parse(law)) + 3


def test_a_law_saved_with_six_digits_gets_its_own_constant():
    data = table("3.7*x1*x2/x3")
    saved = Dataset.of(data.x, [float(f"{value:.6g}") for value in data.y])
    assert search(saved).findings.symbolic.chosen.formula == "3.7*x1*x2/x3"


@pytest.mark.parametrize("mode", ["ordinal", "pareto", "essence"])
def test_the_report_is_true_to_its_formulas(mode):
    data = table("3*x1*x2 + 2*sin(2*x3)", rows=1200, inputs=5, noise=0.3)
    findings = search(data, search=mode, cascades=3, max_size=25, loss="squared").findings
    report = findings.symbolic
    for model in report.front + report.ensemble:
        tree = parse(model.formula)
        assert model.error == pytest.approx(error_of(tree, data))
        assert model.size == size(tree) <= 25
    assert all(a.complexity < b.complexity and a.error > b.error for a, b in pairwise(report.front))
    assert report.chosen in report.front
    assert set(report.chosen.variables) == {"x1", "x2", "x3"}
    assert report.rmse == pytest.approx(0.3, rel=0.15)
    assert report.entries["x1"] < report.entries["x3"]
    for name in ("symbolic.fitness", "symbolic.fitness-front", "formula.shuffle"):
        assert set(ranking(findings.importance[name])[:3]) == {"x1", "x2", "x3"}
    assert findings.importance["symbolic.presence"]["x1"].quartiles


def test_a_fold_does_not_see_its_own_rows(noisy):
    left_out = noisy.folds(2, 1) == 0
    spoilt = Dataset.of(noisy.x, np.where(left_out, -noisy.y, noisy.y))
    first, second = search(noisy), search(spoilt)
    np.testing.assert_array_equal(first.arrays["held_out"][left_out], second.arrays["held_out"][left_out])


def test_a_search_limited_by_time_is_repeated_by_its_cascades(noisy):
    class Ticking(SerialWork):
        tasks = 0

        def map(self, tasks):
            for result in super().map(tasks):
                self.tasks += 1
                yield result

        def elapsed(self):
            return float(self.tasks)

    work = Ticking(noisy)
    timed = run_symbolic(noisy, make_settings(time=30, folds=2, evolutions=2), work).findings.symbolic
    assert timed.ended_by == "time"
    assert 20 < work.elapsed() <= 30
    counted = search(noisy, cascades=timed.cascades).findings.symbolic
    assert counted.model_copy(update={"ended_by": "time"}) == timed
    assert search(noisy, seed=2).findings.symbolic.evaluations != search(noisy).findings.symbolic.evaluations


@pytest.mark.parametrize("allowed", [0, 1, 3])
def test_a_stopped_search_keeps_what_it_has(noisy, allowed):
    class Stopping(SerialWork):
        left = allowed

        def map(self, tasks):
            for task in tasks:
                if not self.left:
                    raise Stopped
                self.left -= 1
                yield task.function(noisy, *task.arguments)

    if not allowed:
        with pytest.raises(Stopped):
            run_symbolic(noisy, make_settings(), Stopping(noisy))
        return
    output = run_symbolic(noisy, make_settings(), Stopping(noisy))
    assert output.findings.symbolic.ended_by == "stopped"
    assert output.findings.symbolic.r2 > 0.8
    assert len(set(noisy.folds(4, 1)[np.isfinite(output.arrays["held_out"])])) == allowed


def test_noise_gets_the_mean_and_a_warning():
    data = table("7", noise=1.0, inputs=3)
    findings = search(data, cascades=None, effort=3).findings
    assert findings.symbolic.chosen.variables == []
    assert float(findings.symbolic.chosen.formula) == pytest.approx(data.y.mean(), abs=0.15)
    assert findings.symbolic.ended_by in ("stagnation", "noise")
    assert "it means little which inputs they use" in findings.warnings[0]


@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale", "y_shift"), [(1e30, 0, 1e-30, 0), (1e-30, 0, 1e30, 0), (1, 1e9, 1, 1e9)]
)
def test_units_do_not_change_the_variables(x_scale, x_shift, y_scale, y_shift):
    data = table("x1*x2 + 2*x3", noise=0.05)
    report = search(Dataset.of(data.x * x_scale + x_shift, data.y * y_scale + y_shift), cascades=3).findings.symbolic
    assert set(report.chosen.variables) == {"x1", "x2", "x3"}
    assert report.chosen.error < 0.001


def test_a_category_is_one_variable_with_a_term_for_each_level():
    random = np.random.default_rng(0)
    codes, x = random.integers(0, 4, 200), random.uniform(1, 2, 200)
    inputs = (Input("the kind", "category", ("a", "b", "c", "d")), Input("pi"))
    data = Dataset(np.asfortranarray(np.column_stack([codes, x])), 5.0 * (codes == 1) + 2 * x, inputs)
    assert search(data).findings.symbolic.chosen.formula == '2*`pi` + 5*(`the kind` == "b")'


@pytest.mark.parametrize("rows", [2, 3, 6])
def test_tiny_tables_get_an_answer(rows):
    assert np.isfinite(search(table("x1", rows=rows, noise=0.3), folds=4).findings.symbolic.chosen.error)


@pytest.mark.parametrize("operators", ["add,sub,mul", "arithmetic,sin", "mul,div,pow"])
def test_only_the_chosen_operators_appear(noisy, operators):
    report = search(noisy, operators=operators).findings.symbolic
    used = {
        node.operator for model in report.front for node in subtrees(parse(model.formula)) if isinstance(node, Apply)
    }
    assert used <= {*make_settings(operators=operators).operators, "neg"}
    assert report.r2 > 0.7


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_required_inputs_are_in_every_formula(noise):
    report = search(data := table("x1*x2", noise=noise), require="x3, x4").findings.symbolic
    assert all({"x3", "x4"} <= set(model.variables) for model in report.front)
    assert report.rmse == pytest.approx(np.std(data.y - table("x1*x2").y), rel=0.1, abs=1e-9)


def test_a_given_formula_is_refitted_even_with_operators_of_its_own():
    data = table("2*arctan(3*x1 - x2*tan(0.4*x3))*x4**x2")
    chosen = search(data, formula="arctan(2.8*x1 - x2*tan(0.39*x3))*x4**x2").findings.symbolic.chosen
    assert chosen.error < 1e-20


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"require": "x11"}, 'Did you mean "x1"'),
        ({"require": "x1,x2", "max_size": 5}, "pass --max-size 9"),
        ({"formula": "x1 +"}, "--formula"),
        ({"formula": "log(x1 - 2)"}, "undefined on"),
        ({"formula": "x1*x2*x3", "max_size": 3}, "5 nodes"),
        ({"operators": "sinn"}, 'Did you mean "sin"'),
    ],
)
def test_impossible_settings_are_explained(noisy, given, message):
    with pytest.raises(UsageError, match=message):
        check(noisy, make_settings(given))


def test_presence_follows_the_equations_and_ignores_inert_uses():
    breeder, sample, genomes = prepared(table("x1"), "x1 + x2", "x1 + 1e-30*x3 + sin(x4)**2 + cos(x4)**2", "x3")
    genomes["error"], genomes["complexity"] = [0.2, 0.4, 0.9], [5, 50, 1]
    models, probe = probed(genomes, breeder.bench), probe_of(sample)
    presence, fitness = presence_and_fitness(models, probe, breeder.settings, 4)
    np.testing.assert_allclose(3 * presence, [2, 1, 1, 0])
    np.testing.assert_allclose(3 * fitness, [0.4 + 0.6, 0.4, 0.1, 0])
    bounded, *_ = prepared(table("x1"), max_error=0.5, max_complexity=10)
    np.testing.assert_allclose(presence_and_fitness(models, probe, bounded.settings, 4)[0], [1, 1, 0, 0])


def test_a_law_with_an_intercept_leads_the_front_before_a_proxy():
    random = np.random.default_rng(1)
    people, wealth, misreading = np.exp(random.normal(size=(3, 150)) * [[2.0], [0.7], [0.2]])
    x = np.column_stack([people * wealth, people, (wealth * misreading) ** 0.2])
    data = Dataset.of(x, (1000 * wealth + 20) * (1 + 0.01 * random.normal(size=150)))
    shares = search(data).findings.importance["symbolic.fitness-front"]
    assert min(shares["x1"].share, shares["x2"].share) > shares["x3"].share


def test_the_band_holds_the_prediction_and_widens_away_from_the_data(noisy):
    report = search(noisy).findings.symbolic
    chosen = model_of(parse("3*x1*x2 + 2*sin(2*x3)"), noisy)
    rivals = ["3*x1*x2 + 2*sin(2*x3) + 0.02*(x1 - 2)**3", "3*x1*x2 + 2*sin(2.02*x3)", "x1"]
    report = report.model_copy(
        update={
            "chosen": chosen,
            "ensemble": ensemble_of(chosen, rivals, Yardstick.of(parse(chosen.formula), noisy, "squared")),
        }
    )
    (low, high), (far_low, far_high) = (band(report, x, noisy.inputs) for x in (noisy.x, noisy.x + 3))
    predicted = evaluate(parse(chosen.formula), noisy.x, noisy.inputs)
    assert len(report.ensemble) == 3
    assert ((low <= predicted) & (predicted <= high)).all()
    assert np.median(far_high - far_low) > 2 * np.median(high - low) > 0


def test_sparse_fits_find_a_pair_that_works_only_together():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 100))
    x[7] = x[3] + 0.02 * random.normal(size=100)
    assert set(sparse_fits(x, x[7] - x[3], np.ones(100), 4)[1]) == {3, 7}


def test_informative_subsets_are_nested_and_start_with_lone_rows():
    data = table("x1", rows=600, inputs=2)
    data.x[500] = 20.0
    _, sample, _ = prepared(data)
    few, more = informative_rows(sample, 128), informative_rows(sample, 384)
    assert few[0] == 500
    assert few.tolist() == more[: len(few)].tolist()
    assert len(few) < len(more) < 384

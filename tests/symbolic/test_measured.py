"""The whole search on rows as people measure them."""

from dataclasses import replace

import numpy as np
import pytest

from tests.symbolic.helpers import prepared, search, table
from varimp_tui.core.losses import NoiseModels
from varimp_tui.core.settings.symbolic import DEFAULT_OPERATORS
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.symbolic.genomes import genomes_of
from varimp_tui.symbolic.polish import written
from varimp_tui.symbolic.seeds import products
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import size


def measured(law, rows, share=0.03, decades=2, inputs=3):
    random = np.random.default_rng(rows)
    blank = Dataset.of(10 ** random.uniform(0, decades, (rows, inputs)), np.zeros(rows))
    y = evaluate(parse(law), blank.x, blank.inputs)
    return Dataset.of(blank.x, y * (1 + share * random.normal(size=rows)))


@pytest.mark.parametrize(("law", "rows"), [("365*x1**1.5", 9), ("2*x1**1.5/x2", 60), ("12*x1/(x1 + 8)", 20)])
def test_proportional_noise_leaves_the_law_and_no_more(law, rows):
    report = search(measured(law, rows, decades=3), cascades=3).findings.symbolic
    chosen = report.chosen
    assert (chosen.size, chosen.kind) == (size(parse(law)), "within-noise")
    assert report.loss == "relative" or rows == 20
    assert abs(chosen.constants[0].value - float(law.partition("*")[0])) < 4 * chosen.constants[0].error
    assert all(model.held_out_error is not None for model in report.front)


def test_a_target_of_both_signs_with_zeros():
    data = measured("2*x1*x2", 120)
    x = data.x * np.resize([1, -1, 1, -1, 1, 0], 120)[:, None] ** [1, 0, 0]
    report = search(Dataset.of(x, data.y * np.sign(x[:, 0])), cascades=2).findings.symbolic
    assert (report.loss, report.chosen.size, set(report.chosen.variables)) == ("relative", 5, {"x1", "x2"})


@pytest.mark.parametrize("slip", [lambda y: 1000 * y, lambda y: y / 100, lambda y: 1e300])
def test_a_slipped_cell_is_named_and_decides_nothing(slip):
    data = replace(table("3*x1 + 2*x2", rows=60, noise=0.1), origins=np.arange(60) + 2, has_lines=True)
    data.y[17] = slip(data.y[17])
    findings = search(data, cascades=2).findings
    chosen = findings.symbolic.chosen
    assert (findings.symbolic.loss, chosen.noise.far_lines) == ("robust", [19])
    assert evaluate(parse(chosen.formula), data.x, data.inputs) == pytest.approx(data.x[:, :2] @ [3, 2], abs=0.15)
    assert findings.warnings == ["Line 19 lies far from the formula, which was fitted without it."]
    assert chosen.held_out_error < 0.02


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_the_ends_of_the_floats_change_nothing(unit):
    data = table("3*x1 + 2*x2", rows=60, noise=0.1)
    findings = search(Dataset.of(data.x, data.y * unit), cascades=2).findings
    assert set(findings.symbolic.chosen.variables) == {"x1", "x2"}
    noise = np.std(data.y - data.x[:, :2] @ [3, 2])
    assert findings.symbolic.rmse / unit == pytest.approx(noise, rel=0.1)
    assert 1 - findings.symbolic.r2 == pytest.approx(noise**2 / data.y.var(), rel=0.2)
    assert findings.importance["formula.shuffle"]["x1"].share > 55


def test_a_formula_that_is_too_short_is_called_an_approximation():
    chosen = search(
        table("x1*sin(3*x2)", rows=300, noise=0.05), operators="add,mul", max_size=7
    ).findings.symbolic.chosen
    assert chosen.kind == "approximation"


def test_replicates_do_not_pass_for_evidence():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(25), 12)
    data = Dataset.of(
        random.uniform(1, 3, (25, 4))[groups], random.normal(size=25)[groups] + 0.05 * random.normal(size=300)
    )
    assert search(replace(data, groups=groups), cascades=2).findings.symbolic.chosen.variables == []


def test_a_pole_where_no_row_lies_does_not_cost_the_law():
    data = table("x1", rows=400)
    data = data.take(data.x[:, 0] > data.x[:, 1] + 0.1)
    y = (1 + 0.02 * np.random.default_rng(0).normal(size=data.rows)) / (data.x[:, 0] - data.x[:, 1])
    findings = search(Dataset.of(data.x, y), formula="1/(x1 - x2)").findings
    assert findings.symbolic.chosen.size == 5
    assert findings.warnings == []


@pytest.mark.parametrize(
    ("formula", "reason"), [("1/(x1 - x2)", "infinity between the rows"), ("x3 + x4**2", "nodes and an error")]
)
def test_a_given_formula_that_is_dropped_says_why(formula, reason):
    (warning,) = search(table("x1*x2", noise=0.05), formula=formula).findings.warnings
    assert warning.startswith(f'Your formula "{formula}" is not on the front')
    assert reason in warning


@pytest.mark.parametrize("law", ["x3/(x1**2 - x2**2)", "x1*sin(x2)/(1 + x3)", "x1*exp(-0.7/x2)", "x1*(1 + x2)**x3"])
def test_a_product_of_brackets_and_waves_is_guessed(law):
    breeder, sample, _ = prepared(table(law), allow_poles=True)
    assert breeder.refitted(genomes_of(products(sample, 6, DEFAULT_OPERATORS)), sample)[-1]["error"] < 1e-20


def test_a_variable_exponent_is_written_as_one():
    breeder, _, (genome,) = prepared(table("x1"), "x1*x2**x3")
    assert "x2**(1*x3)" in to_text(written(genome, breeder)).replace("x3*1", "1*x3")


def test_a_formula_of_small_counts_gives_their_mean():
    random = np.random.default_rng(0)
    means = np.exp(random.uniform(-0.5, 2, 500))
    counts = random.poisson(means).astype(float)
    noise = NoiseModels(counts).estimate(means)
    assert not noise.loss.is_relative and not noise.far.any()
    counts[7] = 99_999
    assert np.flatnonzero(NoiseModels(counts).estimate(means).far).tolist() == [7]

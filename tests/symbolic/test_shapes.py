"""Known shapes: that each is found from its own rows, priced against the search, and told to the reader."""

import numpy as np
import pytest

from tests.symbolic.helpers import prepared, table
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import Conclusion, Judgement
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.residuals import between_replicates
from varimp_tui.symbolic import stage
from varimp_tui.symbolic.drivers import with_drivers_only
from varimp_tui.symbolic.genomes import genomes_of
from varimp_tui.symbolic.shapes.curves import Points
from varimp_tui.symbolic.shapes.levels import damped_steps
from varimp_tui.symbolic.shapes.sowing import sown
from varimp_tui.symbolic.shapes.starts import Axis
from varimp_tui.symbolic.shapes.survey import Survey
from varimp_tui.symbolic.shapes.vocabulary import SHAPES
from varimp_tui.symbolic.slide import SLIDE_NODES
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Variable, subtrees
from varimp_tui.views.result.formula import constants_sentence, date_sentences, kind_sentence, level_sentences, shown

QUICK = {"cascades": 1, "folds": 2, "evolutions": 2}


def searched(data, **settings):
    settings = make_settings(**QUICK | settings)
    return stage.run(data, settings, SerialWork(data)).findings.symbolic


def noisy(y, deviation, seed=0):
    return y + deviation * np.random.default_rng(seed).normal(size=len(y))


def constants(model):
    return {each.name: [estimate.value for estimate in each.values] for each in model.shape.constants}


def surveyed(x, y, operators=None):
    points = Points(Axis(x), x, y, np.empty((0, len(x))), np.ones(len(x)))
    with np.errstate(all="ignore"):
        return Survey(points, operators or make_settings().operators, has_levels=False).ranked()


def test_each_constant_stands_once_in_its_shape():
    for shape in SHAPES:
        nodes = list(subtrees(shape.tree))
        assert [nodes.count(Variable(name)) for name in shape.constants] == [1] * len(shape.constants)
        assert shape.weights and set(shape.starts) <= set(shape.constants)


@pytest.mark.parametrize(
    ("law", "titles", "inner"),
    [
        ("80*exp(-exp(-0.9*(x - 4)))", ["Gompertz curve"], [0.9, 4]),
        ("9*(exp(-0.2*x) - exp(-1.7*x))", ["Bateman curve"], [0.2, 1.7]),
        ("4*(1 - exp(-0.7*max(x - 2.2, 0)))", ["delayed rise"], [0.7, 2.2]),
        ("3/(1 + exp(-4*(x - 3))) + 5/(1 + exp(-3.5*(x - 7)))", ["logistic curve"] * 2, [3, 3.5, 4, 7]),
        ("3*max(x - 6.3, 0) + 2", ["hinge", ""], [6.3]),
        ("5*exp(-((x - 4.2)/0.9)**2) + 4*exp(-((x - 5.9)/0.8)**2)", ["Gaussian peak"] * 2, [0.8, 0.9, 4.2, 5.9]),
    ],
)
def test_a_shape_is_found_from_its_rows_alone(law, titles, inner):
    x = np.linspace(0.1, 10, 60)
    best = surveyed(x, noisy(evaluate(parse(law), x[:, None], [Input("x")]), 1e-4))[0]
    assert [shape.title for shape in best.shapes] == titles
    assert sorted(best.inner) == pytest.approx(inner, rel=1e-3)


def test_shapes_keep_to_the_operators():
    x = np.linspace(0.1, 10, 30)
    found = surveyed(x, noisy(np.exp(-x), 0.01), ("add", "sub", "mul", "div"))
    assert found and not any(shape.operators & {"exp", "max", "pow"} for curve in found for shape in curve.shapes)


@pytest.mark.parametrize(
    ("low", "high", "origin"), [(1995, 2024, 1995), (1_700_000_040, 1_700_003_600, 1.7e9), (2, 30, 0), (-52, -50, -52)]
)
def test_an_input_far_from_zero_has_a_round_origin(low, high, origin):
    assert Axis(np.linspace(low, high, 9)).origin == origin


def test_a_decay_in_unix_time_is_named_and_right_as_printed():
    time = 1.7e9 + 30.0 * np.arange(100)
    law = 21 + 60 * np.exp(-(time - 1.7e9) / 900)
    data = Dataset.of(time[:, None], noisy(law, 0.2), ["time"])
    chosen = searched(data).chosen
    assert constants_sentence(chosen).startswith("The form is an exponential decay, with size = 60")
    assert constants(chosen)["rate"] == pytest.approx([1 / 900], rel=0.02)
    assert evaluate(parse(shown(chosen)), data.x, data.inputs) == pytest.approx(law, abs=0.3)


def test_only_the_constants_that_differ_are_given_for_each_level():
    dose, batch = np.tile(np.geomspace(0.2, 30, 14), 3), np.repeat([0.0, 1.0, 2.0], 14)
    law = np.array([10, 14, 8])[batch.astype(int)] * dose / (2 + dose)
    inputs = Input("K"), Input("batch", "category", ("A", "B", "C"))
    data = Dataset(np.asfortranarray(np.column_stack([dose, batch])), noisy(law, 0.1), inputs)
    chosen = searched(data).chosen
    assert (chosen.shape.title, chosen.shape.by) == ("a Michaelis–Menten curve", "batch")
    # A constant never takes the name of a column.
    assert constants(chosen) == {"Vmax": pytest.approx([10, 14, 8], rel=0.02), "K_": pytest.approx([2], rel=0.05)}
    assert shown(chosen).startswith("Vmax*K/(") and level_sentences(chosen)[0].startswith("Vmax by batch: A 10")
    assert evaluate(parse(chosen.formula), data.x, inputs) == pytest.approx(law, abs=0.2)


def test_a_hinge_stands_beside_the_other_terms():
    x = np.random.default_rng(1).uniform([-5, 1], [30, 5], (200, 2))
    chosen = searched(Dataset.of(x, noisy(3 * np.maximum(15 - x[:, 0], 0) + 4 * x[:, 1], 0.3), ["temp", "z"])).chosen
    assert chosen.formula == "3*max(15 - temp, 0) + 4*z"


def test_a_shape_is_named_where_another_input_multiplies_it():
    x = np.random.default_rng(1).uniform([400, 1], [500, 5], (120, 2))
    law = 40 * x[:, 1] * np.exp(-(((x[:, 0] - 455) / 9) ** 2))
    chosen = searched(Dataset.of(x, noisy(law, 0.5), ["nm", "z"])).chosen
    assert chosen.formula == "40*z*exp(-((nm - 455)/9)**2)"
    assert constants_sentence(chosen).startswith("The form is a Gaussian peak in nm, with height = 40")


@pytest.mark.parametrize("law", ["3*x1*(1 - exp(-x2/x3))", "x1*log(1 + x2/x3)", "5*exp(-4*(x1 - 2)**2) + 2"])
def test_a_shape_of_one_input_or_of_a_ratio_is_among_the_seeds(law):
    data = table(law, rows=60, inputs=3)
    breeder, sample, _ = prepared(data)
    seeds = genomes_of(sown(sample, [0, 1, 2], breeder.features, breeder.operators))
    for seed in seeds:
        breeder.fit(seed, sample)
    assert seeds["error"].min() < 1e-8


def grouped(x, law, levels):
    codes = np.repeat(np.arange(float(levels)), len(x))
    inputs = Input("x"), Input("batch", "category", tuple("ABCDEFGH"[:levels]))
    x = np.tile(x, levels)
    return Dataset(np.asfortranarray(np.column_stack([x, codes])), law(x, codes.astype(int)), inputs)


def test_peaks_that_lie_apart_share_their_other_constants():
    def law(x, level):
        return noisy(3 + 40 * np.exp(-(((x - np.array([440, 452, 470])[level]) / 9) ** 2)), 0.4)

    found = constants(searched(grouped(np.linspace(400, 500, 25), law, 3)).chosen)
    assert found["centre"] == pytest.approx([440, 452, 470], abs=0.3)
    assert found["width"] == pytest.approx([9], rel=0.03)


@pytest.mark.parametrize("differs", [[True, False, True], [True, True, True]])
def test_eliminating_each_level_gives_the_steps_of_the_whole_system(differs):
    random, differs = np.random.default_rng(0), np.array(differs)
    slopes, residuals = random.normal(size=(3, 40)), random.normal(size=40)
    members = 1.0 * (np.arange(40) % 4 == np.arange(4)[:, None])
    whole = np.vstack([slopes[~differs], *(slopes[differs] * rows for rows in members)])
    step = damped_steps(slopes, residuals, members, differs)[0]
    found = np.append(step[0, ~differs], step[:, differs])
    assert found == pytest.approx(np.linalg.lstsq(whole.T, residuals)[0])


def test_a_bend_that_the_rows_hardly_show_is_not_named():
    def law(x, level):
        # Each level's noise is the same and has no bend of its own, and the bend is two standard errors.
        noise = noisy(np.zeros(20), 1.0)
        noise -= np.polyval(np.polyfit(x[:20], noise, 2), x[:20])
        return np.array([0, 90, 36, 159])[level] + 2 * x - 0.0055 * x**2 + np.tile(noise, 4)

    chosen = searched(grouped(np.linspace(1, 20, 20), law, 4)).chosen
    assert shown(chosen).endswith("*x + baseline") and not chosen.shape.title


def test_a_users_hinge_competes_although_no_genome_can_hold_it():
    data = table("min(3*x1, 2*x2 + 1.5)", inputs=2, noise=0.02)
    assert searched(data, formula="min(2*x1, 1*x2 + 2)").chosen.formula == "min(3*x1, 2*x2 + 1.5)"


def test_the_dates_in_a_formula_are_spelt_out():
    days = 19423.0 + np.arange(40)
    data = Dataset(days[:, None], noisy(np.exp(-0.1 * (days - 19423)), 0.01), (Input("day", date_format="%Y-%m-%d"),))
    tree = parse("exp(-0.1*(day - 19423)) + 1e-5*max(19440.5 - day, 0)")
    model = Yardstick.of(tree, data, "squared").assessed(tree)
    assert date_sentences(model) == ["day is in days: 19423 is 2023-03-07, 19440.5 is 2023-03-24 12:00"]


def test_a_line_gets_no_name():
    x = np.linspace(1, 10, 30)
    chosen = searched(Dataset.of(x[:, None], noisy(2 * x + 5, 0.3), ["x"])).chosen
    assert chosen.shape is None and chosen.size == 5


def test_a_formula_is_shown_with_the_digits_that_it_needs():
    x = np.linspace(632.0, 633.0, 50)
    data = Dataset.of(x[:, None], noisy(100 * (x - 632.4567), 0.1), ["x"])
    tree = parse("100*(x - 632.4567)")
    assert shown(Yardstick.of(tree, data, "squared").model(tree)) == "100*(x - 632.4567)"
    assert shown(Yardstick.of(tree, data, "squared").model(parse("0.123456*x"))) == "0.1235*x"


def test_replicates_give_the_pure_error():
    x = np.repeat(np.arange(6.0), 2)[:, None]
    assert between_replicates(x, 10 * x[:, 0] + np.tile([1.0, -1.0], 6)) == pytest.approx(2**0.5)
    assert between_replicates(np.arange(12.0)[:, None], np.ones(12)) is None


def test_a_rough_table_gets_a_short_formula_of_its_drivers():
    x = np.random.default_rng(2).uniform(1, 5, (600, 4))
    y = 4 * x[:, 0] + 3 * np.sign(np.sin(3 * x[:, 1] * x[:, 2])) + x[:, 1] ** 2 + 2 * x[:, 3]
    data, settings = Dataset.of(x, noisy(y, 0.1), list("abcd")), make_settings(**QUICK)
    search = searched(data)
    assert search.chosen.size <= SLIDE_NODES and "d" in search.chosen.variables
    assert not kind_sentence(search.chosen, search.loss).startswith("As good as")

    def verdict(rmse):
        roles = {name: "undecided" if name == "d" else "driver" for name in data.names}
        judged = {name: Judgement(role=role, p=0.0, effect=0.1, reason="") for name, role in roles.items()}
        conclusion = Conclusion(summary="", rmse=rmse, r2=0.9, by_drivers=Accuracy(rmse=rmse, r2=0.9))
        return Findings(outcome="drivers", verdict=judged, conclusion=conclusion)

    revised = with_drivers_only(data, settings, search, verdict(search.rmse / 2)).symbolic
    assert revised.chosen_by == "drivers" and {"a", "b"} <= set(revised.chosen.variables) <= {"a", "b", "c"}
    assert revised.chosen in revised.front
    assert revised.rmse == pytest.approx(np.hypot(3, 2 * 4 / 12**0.5), rel=0.1)
    # One that beats the model stands.
    assert with_drivers_only(data, settings, search, verdict(2 * search.rmse)).symbolic is None

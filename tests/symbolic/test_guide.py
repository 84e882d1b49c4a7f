"""What the model of the drivers changes about the search and its formula."""

import numpy as np
import pytest

from tests.symbolic.helpers import table
from varimp_tui import analyze
from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork, StageOutput
from varimp_tui.symbolic import stage
from varimp_tui.symbolic.slide import SLIDE_NODES

SETTINGS = make_settings(folds=2, evolutions=2)


def told(names, typical_error):
    return lambda: StageOutput(Findings(), {"names": np.array(names), "typical_error": np.array(typical_error)})


def test_a_search_that_cannot_reach_the_model_ends_early_with_a_short_formula_of_the_drivers():
    data = table("3*x1*x2 + x3", rows=600, noise=1.0)
    found = stage.run(data, SETTINGS, SerialWork(data), told(["x1", "x2"], 0.4)).findings
    search = found.symbolic
    assert (search.cascades, search.chosen_by, set(search.chosen.variables)) == (2, "drivers", {"x1", "x2"})
    assert search.chosen in search.front and search.chosen.size <= SLIDE_NODES
    assert search.rmse == pytest.approx(np.std(data.y - 3 * data.x[:, 0] * data.x[:, 1]), rel=0.02)
    # The evolutions and their measures saw all inputs.
    assert "x3" in search.front[-1].variables and found.importance["symbolic.fitness"]["x3"].share > 10


def test_a_law_that_is_as_good_as_the_model_keeps_an_input_that_the_model_lacks():
    data = table("3*x1*x2 + x3", rows=600, noise=1.0)
    search = stage.run(data, SETTINGS, SerialWork(data), told(["x1", "x2"], 0.9)).findings.symbolic
    assert (search.chosen_by, set(search.chosen.variables)) == ("search", {"x1", "x2", "x3"})


def test_a_known_shape_of_the_drivers_keeps_its_place_although_the_evolutions_fall_short():
    data = table("10/(1 + exp(-6*(x1 - 2)))", rows=200, noise=1.0)
    search = stage.run(data, SETTINGS, SerialWork(data), told(["x1"], 0.4)).findings.symbolic
    assert (search.chosen_by, search.chosen.shape.title) == ("search", "a logistic curve")


def test_a_precise_law_does_not_wait_for_the_drivers():
    data = table("3*x1*x2", noise=0.05)
    search = stage.run(data, SETTINGS, SerialWork(data), lambda: pytest.fail("it asked")).findings.symbolic
    assert search.chosen.formula == "3*x1*x2"


def test_a_response_surface_is_written_as_its_quadratic():
    result = analyze("reaction", methods="symbolic,verdict", effects=False)
    heat, time, catalyst = np.random.default_rng(0).uniform(-1, 1, (3, 50))
    between = {"temperature": 160 + 20 * heat, "minutes": 60 + 30 * time, "catalyst": 2 + catalyst}
    law = 80 + 4 * heat - 7 * heat**2 + 3 * time - 3 * heat * time + 2.5 * catalyst
    assert "temperature**2" in result.report.symbolic.chosen.formula
    assert result.predict(between, "formula") == pytest.approx(law, abs=1.2)

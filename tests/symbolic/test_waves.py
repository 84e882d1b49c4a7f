import numpy as np
import pytest

from tests.symbolic.helpers import prepared, table
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.readings import PLAIN
from varimp_tui.symbolic.waves import is_believed, simplest_believed
from varimp_tui.syntax.parser import parse


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x2**2*sin(0.0349*x1)", True),
        ("x1*sin(0.5*x1)", True),
        ("x2*sin(x2)", True),
        ("x1 + sin(0.0349*x1)", False),
        ("sin(1.5*exp(-30/x1))", False),
    ],
)
def test_part_of_a_wave_is_believed_only_of_an_angle(formula, expected):
    x = np.column_stack([np.linspace(10, 80, 30), np.linspace(1, 2, 30)])
    data = Dataset.of(x, x.sum(axis=1))
    assert is_believed(parse(formula, data.names), data) == expected


@pytest.mark.parametrize(("other", "place"), [("x1", 0), ("x1 + x1**2 + x1**3 + x1**4", 1)])
def test_part_of_a_wave_gives_way_only_to_a_formula_that_comes_near(other, place):
    data = table("x1*sin(2.6*x1)", inputs=1, noise=0.01)
    hearing = Hearing.of(data, make_settings(), PLAIN)
    judge, genomes = hearing.judge(), prepared(data, "x1*sin(2.6*x1)", other)[2]
    candidates = [judge.converged(judge.judged(genome)) for genome in genomes]
    assert simplest_believed(candidates, hearing, judge) == place

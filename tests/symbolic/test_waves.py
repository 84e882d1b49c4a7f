import numpy as np
import pytest

from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.waves import is_believed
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

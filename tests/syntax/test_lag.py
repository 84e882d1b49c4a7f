import pytest

from varimp_tui.core.delay import Delay
from varimp_tui.core.errors import FormulaError
from varimp_tui.expression.export import export
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Variable


def test_a_lag_is_its_variable_at_an_earlier_time():
    assert parse("lag(x, 6, 2.5)") == Variable("x", Delay(6, 2.5))
    assert to_text(parse("lag(2*`a b`*y, 3) + lag(z, 0)")) == "2*lag(`a b`, 3)*lag(y, 3) + z"
    assert parse("lag*2", ["lag"]).operands[0] == Variable("lag")


@pytest.mark.parametrize(
    "text", ["lag(x)", "lag(x, -1)", "lag(x, 1.5)", "lag(x, n)", "lag(x, 1e9)", "lag(lag(x, 1), 1)"]
)
def test_a_lag_that_will_not_do_is_explained(text):
    with pytest.raises(FormulaError, match="lag"):
        parse(text)


def test_c_and_spreadsheets_read_the_earlier_cell():
    tree = parse("2*lag(x, 3) + y")
    assert "2.0*(1.0*x_x[3]) + x_y" in export(tree, "c")
    assert export(tree, "spreadsheet").startswith("=2*(A2) + B5\n")

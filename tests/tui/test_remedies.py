"""A warning's key takes its advice, and its line can be seen."""

import numpy as np
import pytest

import varimp_tui as varimp
from tests.runs.support import table, write_csv
from tests.tui.driving import press, screen_text, sees, until
from varimp_tui.core.messages import advice, places, remedy, say
from varimp_tui.runs.catalog import list_runs
from varimp_tui.tui.app import VarimpApp
from varimp_tui.tui.remedies import named_lines


@pytest.fixture
def leaky(request, working_folder):
    """A result from Python, saved outside the user's runs."""
    columns = table(60, 2)
    columns |= {"batch": np.arange(60) // 6, getattr(request, "param", "y by x1"): columns["y"] / columns["x1"]}
    result = varimp.analyze(write_csv("leaky.csv", columns), "y", methods="forest", trees=5, workers=1)
    way_out = advice("If the rows come in batches, {}.", remedy("group_by", example="COLUMN"))
    result.report.warnings.append(places("Line", [31]) + " is odd." + way_out)
    return str(result.save("saved"))


@pytest.mark.parametrize(("leaky", "name"), [(name, name) for name in ("y by x1", "LOW")], indirect=["leaky"])
async def test_one_key_runs_again_without_the_leak(leaky, name):
    async with (app := VarimpApp(leaky)).run_test():
        await sees(app, "[Answer]", "press X", "X Rerun: exclude")
        assert "--" not in screen_text(app)
        press(app, "X")
        await until(app, list_runs)
    assert list_runs()[0].settings().exclude == (name,)


async def test_the_named_line_is_shown_and_the_group_is_asked_for(leaky):
    async with (app := VarimpApp(leaky)).run_test():
        await sees(app, "[Answer]", "press B")
        press(app, "L", "enter")
        await sees(app, "[Rows]", "›   31 ")
        press(app, "4", "B", *"bat", "enter")
        await until(app, list_runs)
    assert list_runs()[0].settings().group_by == "batch"


def test_neither_a_count_nor_a_name_is_taken_for_a_line():
    said = [say("{} lie far from {}.", places("Line", [18, 110, 127, 130, 131]), '"line 9"'), places("row", [5, 7, 18])]
    assert said[0] == 'Lines 18, 110, 127 and 2 more lie far from "line 9".'
    assert named_lines(said) == [18, 110, 127, 5, 7]

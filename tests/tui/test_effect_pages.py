"""The pairs, one row with its values changed, and the decisions that a run leads to."""

import re

import numpy as np
import pytest

from tests.tui.driving import PATIENCE, press, screen_text, sees, until
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.launch import create_run, start
from varimp_tui.tui.app import VarimpApp


@pytest.fixture
def mixes(working_folder):
    random = np.random.default_rng(0)
    water, cement = random.uniform(1, 3, (2, 200))
    kinds = random.choice(["[red]", "plain"], 200)
    strength = 10 * cement / water + 5 * (kinds == "plain") + 0.3 * random.normal(size=200)
    rows = (",".join(map(str, row)) for row in zip(water.round(2), cement.round(2), kinds, strength, strict=True))
    (working_folder / "mixes.csv").write_text("water,cement,kind,strength\n" + "\n".join(rows))
    settings = make_settings(target="strength", methods="forest,verdict", trees=30, workers=1)
    folder = create_run(load("mixes.csv", settings), settings)
    start(folder).wait(PATIENCE)
    return folder


def prediction(app):
    return float(re.search(r"strength ([\d.]+) +90% interval", screen_text(app))[1])


async def test_a_row_is_changed_and_a_pair_becomes_a_column(mixes):
    async with (app := VarimpApp()).run_test(size=(80, 24)):
        press(app, "4")
        await sees(app, "[Answer]", "these interact", "[red] → plain: rises by 5")
        press(app, "tab", "tab", "tab", "/", *"999", "enter")
        await sees(app, 'no line "999"', "from 2 to 201")
        press(app, "ctrl+u", "7", "enter")
        await sees(app, "Line 7 has", "▸ water")
        before = prediction(app)
        press(app, "enter")
        await sees(app, "Profiler", "▸ water")
        assert prediction(app) == before
        press(app, "enter", *"wet", "enter")
        await sees(app, '"wet" is no value of "water"')
        press(app, "ctrl+u", *"0.2", "enter")
        await sees(app, "water 0.2", "unlike any row")
        assert prediction(app) > before + 5
        press(app, "u")
        await until(app, lambda: "unlike" not in screen_text(app) and prediction(app) == before)
        press(app, "right", "right")
        await until(app, lambda: prediction(app) < before)
        press(app, "escape")
        await sees(app, "Line 7 has")

        press(app, "shift+tab", "G")
        await sees(app, "Press c", "c Add column")
        press(app, "c")
        await until(app, lambda: len(list_runs()) == 2)
        assert list_runs()[0].settings().column == ("cement_per_water=cement/water",)


async def test_the_best_settings_the_next_runs_and_a_new_file(mixes, working_folder):
    (working_folder / "new.csv").write_text("water,cement,kind\n2,2,plain\n")
    async with (app := VarimpApp()).run_test(size=(80, 24)):
        press(app, "4")
        await sees(app, "[Answer]")
        press(app, "b", "up", "enter", *"red", "enter", "space", "b")
        await sees(app, "kind [red] held")
        await until(app, lambda: prediction(app) > 26)
        press(app, "g", *"minimize cement if strenth >= 20", "enter")
        await sees(app, 'Did you mean "strength"')
        press(app, "ctrl+u", *"min cement if strength >= 20", "enter")
        await until(app, lambda: "Goal: min cement" in screen_text(app) and 20 <= prediction(app) < 20.3)
        press(app, "d")
        await sees(app, "The best settings to minimize cement", "Confirm it by a trial")
        press(app, "escape", "x", "2", "enter")
        await sees(app, "next-runs.csv")
        press(app, "enter")
        await until(app, (runs := working_folder / "next-runs.csv").exists)
        assert len(runs.read_text().splitlines()) == 3

        press(app, "escape", "w", *"kind", "enter")
        await sees(app, "kind drives strength.", "90% interval")
        press(app, "escape", "s", *"mixes.csv", "enter")
        await sees(app, "the run was fitted on", "Expected")
        press(app, "escape", "s", *"new.csv", "enter")
        await sees(app, "has no strength to check against")
        press(app, "e", "enter")
        await until(app, (written := working_folder / "new-predicted.csv").exists)
        header, first = (line.split(",") for line in written.read_text().splitlines()[:2])
        row = dict(zip(header, first, strict=True))
        assert float(row["lower"]) < float(row["prediction"]) == pytest.approx(15, abs=0.3)
        assert float(row["upper"]) > float(row["prediction"])

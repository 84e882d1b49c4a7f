"""Running, reading the results, and looking after stored runs and studies."""

import asyncio
import json
import shutil
import time

import polars as pl
import pytest

from tests.tui.driving import PATIENCE, both_sizes, press, screen_text, sees, until
from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.examples.catalog import make
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.folder import MANIFEST, REPORT, RunFolder
from varimp_tui.runs.launch import create_run
from varimp_tui.tui.app import VarimpApp
from varimp_tui.tui.launching import launch
from varimp_tui.tui.screens import runs as runs_page

ENDLESS = {"trees": 10, "cascades": 100_000, "folds": 2, "evolutions": 2, "workers": 1}


@both_sizes
async def test_empty_pages_say_what_to_do(size):
    async with (app := VarimpApp()).run_test(size=size):
        for key, words in {"3": "No run is under way", "4": "no results yet", "6": "no runs yet"}.items():
            press(app, key)
            await sees(app, words, "Open a table with o")
        press(app, "escape", "escape")
        await sees(app, "No run is under way")
        press(app, "1")
        await sees(app, "Built-in datasets")


@both_sizes
async def test_every_view_of_the_results(size, finished):
    async with (app := VarimpApp()).run_test(size=size):
        press(app, "4")
        await sees(app, "[Answer]", "very sure", "rises by", "y = ", "run aaaa1111")
        steps = [
            (["tab"], ["[Verdict]", "● driver", "Without it, errors"]),
            (["tab"], ["[Effects]", "y rises by", "Change in y", "┴", "not cause"]),
            (["G"], ["Partial dependence", "Mean predicted y"]),
            (["tab"], ["[Explain]", "90% interval", "Row 1 has"]),
            (["m"], ["[Measures]", "Forest shuffle: How much", "Symbolic fitness: How many"]),
            (["j", "j"], ["How much error the splits"]),
            (["tab"], ["[Formulas]", ", chosen"]),
            (["g"], ["Formula 1 of"]),
            (["tab"], ["[Subsets]", "are enough, at an RMSE"]),
            (["tab"], ["[Fit]", "Observed y", "Rows, by rising y", "Forest, out of bag"]),
            (["n"], ["Formula, on held-out folds", "R² 1.000"]),
            (["tab", "n", "+", "]"], ["Tree 2 of 20, to depth 3", "path of row 2", "* all rows", "├─ x"]),
            (["tab"], ["[Notes]", "varimp run linear"]),
            (["?"], ["driver is needed", "Open the profiler"]),
        ]
        for keys, texts in steps:
            press(app, *keys)
            await sees(app, *texts)


async def test_a_formula_of_the_front_or_the_inspector_is_adopted_and_given_back(finished):
    (folder,) = list_runs()
    first = folder.report().symbolic
    async with (app := VarimpApp()).run_test():
        press(app, "4")
        await sees(app, "[Answer]")
        press(app, *["tab"] * 5, "g", "a")
        await sees(app, f"Formula 1 of {len(first.front)}, chosen")
        assert folder.report().symbolic.chosen.formula == first.front[0].formula
        press(app, "u")
        await until(app, lambda: folder.report().symbolic == first)
        press(app, "i")
        await sees(app, "Loss: ")
        press(app, "i", "ctrl+u", *"2*x1", "enter", "a")
        await until(app, lambda: folder.report().symbolic.chosen.variables == ["x1"])


async def test_a_model_of_the_front_opens_in_the_inspector_and_seeds_a_run(finished):
    async with (app := VarimpApp()).run_test():
        press(app, "4")
        await sees(app, "[Answer]")
        press(app, *["tab"] * 5, "G", "enter")
        await sees(app, "y: errors on the 500 rows", "Opened")
        press(app, "x")
        await sees(app, "Eliminated")
        press(app, "escape", "5")
        await until(app, lambda: app.page.SECTION == "inspector")
        await sees(app, "Eliminated")
        press(app, "u")
        press(app, "r")
        await until(app, lambda: len(list_runs()) == 2)
        seeds = list_runs()[0].settings().formula
        assert seeds == (finished.report().symbolic.front[-1].formula,)
        await until(app, lambda: app.session.run != finished)


async def test_export(finished, working_folder):
    async with (app := VarimpApp()).run_test():
        press(app, "4")
        await sees(app, "[Answer]")
        press(app, "e", "enter", "enter")
        await until(app, lambda: (working_folder / "linear-aaaa1111.html").exists() and app.screen is app.page)
        press(app, "e", *"json", "enter", "enter")
        await until(app, lambda: (working_folder / "linear-aaaa1111.json").exists() and app.screen is app.page)
        assert json.loads((working_folder / "linear-aaaa1111.json").read_text())["id"] == finished.id
        assert "<svg" in (working_folder / "linear-aaaa1111.html").read_text(encoding="utf-8")
        press(app, "e", *"rows", "enter", "enter")
        await until(app, lambda: (working_folder / "linear-aaaa1111-rows.html").exists())
        pages = [path.read_text(encoding="utf-8") for path in sorted(working_folder.glob("*.html"))]
        assert ["Rows, by rising" in page for page in pages] == [True, False]


async def test_run_again_on_the_drivers_from_another_folder(finished, working_folder, monkeypatch):
    table = working_folder / "linear.csv"
    pl.DataFrame(make("linear")).write_csv(table)
    settings = make_settings(target="y", methods="forest", trees=10, candidates=10, workers=1)
    run = create_run(load(table.name, settings), settings)
    shutil.copy(finished.path / REPORT, run.path)
    monkeypatch.chdir(working_folder.parent)
    async with (app := VarimpApp()).run_test():
        press(app, "4")
        await sees(app, "[Answer]", f"run {run.id}")
        press(app, "d")
        await until(app, lambda: app.session.run != run)
    again = list_runs()[0].report().data
    assert (again.source, set(again.inputs)) == (str(table.resolve()), set(finished.report().drivers))


def test_standard_input_is_not_read_again():
    with pytest.raises(UsageError, match="standard input"):
        launch("-", make_settings(), None)


async def test_runs_go_on_without_the_app_and_can_be_watched_stopped_and_resumed():
    async with (app := VarimpApp("diabetes", make_settings(ENDLESS))).run_test(size=(120, 40)):
        await sees(app, "Press r to run.")
        press(app, "r")
        await sees(app, "Tasks done", "Forest shuffle", "Complexity", seconds=PATIENCE)
        press(app, "escape", "r")
        await until(app, lambda: "Next run" in screen_text(app))
        press(app, "s")
        await sees(app, "Partial: stopped.")
    second, first = list_runs()
    assert (first.status(), second.status()) == ("running", "stopped")
    async with (app := VarimpApp()).run_test(size=(80, 24)):
        press(app, "3")
        await sees(app, f"run {first.id}", "Tasks done", "Forest shuffle", "Complexity")
        press(app, "s")
        await sees(app, "Partial: stopped.")
        press(app, "6")
        await sees(app, f"› {first.id}     stopped")
        press(app, "k")
        await sees(app, f"› {second.id}     stopped")
        press(app, "r")
        await sees(app, f"run {second.id}", "running")


@both_sizes
async def test_compare_two_runs_and_delete_one_after_asking(size, finished):
    other = RunFolder(shutil.copytree(finished.path, finished.path.with_name("bbbb2222")))
    async with (app := VarimpApp()).run_test(size=size):
        press(app, "6")
        await sees(app, "› bbbb2222", "finished", "2 runs")
        press(app, "c", "enter")
        await sees(app, "A  bbbb2222", "B  aaaa1111", "They agree on the drivers")
        press(app, "end")
        await sees(app, "overlap by 100%")
        press(app, "escape", "d")
        await sees(app, "Delete run bbbb2222")
        press(app, "n", "r")
        await sees(app, "Give the new total.")
        assert other.path.exists()
        press(app, "escape", "d", "y")
        await sees(app, "1 run ")
        press(app, "enter")
        await sees(app, "[Answer]", "run aaaa1111")
    assert list_runs() == [finished]


async def test_a_slow_look_at_the_runs_does_not_bring_back_a_deleted_one(finished, monkeypatch):
    shutil.copytree(finished.path, finished.path.with_name("bbbb2222"))

    def slow_with_two():
        found = list_runs()
        time.sleep(0.3 * (len(found) == 2))
        return found

    async with (app := VarimpApp()).run_test():
        press(app, "6", "d")
        await sees(app, "Delete run bbbb2222")
        remove = runs_page.remove_run
        monkeypatch.setattr(runs_page, "list_runs", slow_with_two)
        monkeypatch.setattr(runs_page, "remove_run", lambda folder: (time.sleep(0.1), remove(folder)))
        press(app, "y")
        await sees(app, "1 run ")
        await asyncio.sleep(0.4)
        assert "1 run " in screen_text(app)


async def test_escape_closes_what_enter_opened_before_it_leaves_the_page(finished, working_folder):
    (working_folder / "inner").mkdir()
    (working_folder / "inner" / "deep.csv").write_text("a,b\n1,2\n")
    async with (app := VarimpApp()).run_test(size=(80, 24)):
        await sees(app, "inner")
        steps = [
            (["/", *"inner", "enter"], "deep.csv"),
            (["escape"], "This folder"),
            (["4"], "b Tune  w Why  s Score  x Trials"),
            (["enter"], "Very sure: chance"),
            (["escape"], "enter More"),
            (["tab", "enter"], "─ Why"),
            (["escape"], "[Verdict]"),
            (["tab"] * 2 + ["enter"], "→ Raise"),
            (["enter"], "enter Accept"),
            (["escape"], "x Trials  space Hold"),
            (["escape"], "[Explain]"),
            (["tab", "tab", "enter"], "Loss: "),
            (["escape"], "[Formulas]"),
            # Results lies under these two pages.
            (["6"], "1 run "),
            (["enter"], "[Formulas]"),
            (["escape"], "1 run "),
            (["3"], "Press Enter for results."),
            (["enter"], "[Formulas]"),
            (["escape"], "Press Enter for results."),
            (["7", "enter"], "not yet started"),
            (["escape"], "forest-parameters"),
            (["2", "enter"], "esc Cancel"),
            (["escape"], "enter Change"),
        ]
        for keys, text in steps:
            press(app, *keys)
            await sees(app, text)
        assert app.page.SECTION == "setup"


async def test_damaged_runs_are_explained_in_place(finished):
    (finished.path / "stages" / "forest.npz").write_text("rubbish")
    async with (app := VarimpApp()).run_test():
        press(app, "4")
        await sees(app, "[Answer]")
        press(app, "left", "left")
        await sees(app, "forest.npz")
        for name, words in ((REPORT, "finished"), (MANIFEST, "unreadable")):
            (finished.path / name).write_text("{")
            press(app, "6")
            await sees(app, words)
            press(app, "enter")
            await sees(app, "! ", name)
            press(app, "escape")


async def test_a_plan_is_started_and_its_table_shown(working_folder):
    plan = 'title = "Leaves"\ndatasets = ["linear"]\n[settings]\nmethods = ["forest"]\ntrees = 10\nworkers = 1\n'
    (working_folder / "plan.toml").write_text(plan)
    async with (app := VarimpApp()).run_test():
        press(app, "7")
        await sees(app, "forest-parameters")
        press(app, "p", "enter")
        await sees(app, "Leaves", "1 run is not yet started")
        press(app, "r")
        await sees(app, "finished, 1 of 1 run", seconds=PATIENCE)


@both_sizes
async def test_a_built_in_study_opens_and_a_case_study_asks_for_its_file(size):
    async with (app := VarimpApp()).run_test(size=size):
        press(app, "7")
        await sees(app, "forest-parameters")
        press(app, "enter")
        await sees(app, "not yet started")
        press(app, "escape", "G", "enter", *"gone.csv", "enter")
        await sees(app, "gone.csv: there is no such file.")


async def test_every_view_of_a_run_on_classes():
    settings = make_settings(target="species", trees=20, cascades=1, folds=2, evolutions=2, workers=1)
    async with (app := VarimpApp("penguins", settings)).run_test():
        await sees(app, "Press r to run.")
        press(app, "r")
        await sees(app, "[Answer]", "log-odds(Gentoo)", "(AUC", seconds=PATIENCE)
        await until(app, lambda: list_runs()[0].status() == "finished")
        press(app, "tab", "tab")
        await sees(app, "[Effects]", "Probability")
        press(app, "tab")
        await sees(app, "P(Adelie) 1.000")
        press(app, "C", *"chin", "enter")
        await sees(app, "P(Chinstrap) 0.0")
        press(app, "tab", "tab", "C", *"chin", "enter", "g", "a")
        await until(app, lambda: list_runs()[0].report().symbolic.by_class["Chinstrap"].chosen_by == "user")
        press(app, "tab", "tab")
        await sees(app, "Confusion matrix", "Chinstrap", "How often it was so")
        press(app, "tab")
        await sees(app, "whose target is Adelie")
        press(app, "i")
        await sees(app, "Log-odds of Adelie", "RMSE")

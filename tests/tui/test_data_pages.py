"""Opening a table, looking at it, and setting up a run."""

import threading
import tomllib

from tests.tui.driving import both_sizes, press, screen_text, sees, until
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.tui.app import VarimpApp
from varimp_tui.tui.form import Form, as_text, from_text
from varimp_tui.tui.opened import Opened
from varimp_tui.tui.recent import recent_files

HEAT = "[red]T [°C]"


@both_sizes
async def test_browse_to_a_file_then_open_a_built_in(size, plant, working_folder):
    (working_folder / "inner").mkdir()
    (working_folder / plant).rename(working_folder / "inner" / plant)
    async with (app := VarimpApp()).run_test(size=size):
        await sees(app, "inner/", "linear-weak")
        press(app, "enter")
        await sees(app, "› plant.csv")
        press(app, "enter")
        await sees(app, "60 rows · 6 columns", HEAT)
        press(app, "enter", "o")
        await sees(app, "Recent")
        press(app, "tab", "j", "enter")
        # The last table's target is forgotten.
        await sees(app, "y from 10 inputs", "linear-imbalanced")
    assert recent_files() == [working_folder / "inner" / plant]


async def test_a_missing_file_is_explained_and_a_path_can_be_typed(plant, working_folder):
    async with (app := VarimpApp("plnt.csv")).run_test():
        await sees(app, "! plnt.csv", "Built-in datasets")
        press(app, "/", *f"./{plant}", "enter")
        await sees(app, "Press Enter on the column to explain.")


async def test_keys_are_answered_during_a_slow_read_which_can_be_given_up(plant, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(Opened, "read", lambda source, settings: released.wait())
    try:
        async with (app := VarimpApp(plant)).run_test():
            await sees(app, "Reading plant.csv…")
            press(app, "enter", "?")
            await sees(app, "Give up reading the table")
            press(app, "escape", "escape")
            await sees(app, "Choose a table.", "› plant.csv")
    finally:
        released.set()
    assert app.session.opened is None


@both_sizes
async def test_choose_the_target_and_inputs_with_search(size, plant):
    async with (app := VarimpApp(plant)).run_test(size=size):
        await sees(app, "› ● input   output")
        press(app, "r")
        await sees(app, "! First choose the column to explain")
        press(app, "enter", "/", *"gap", "enter", "space")
        await sees(app, "○ out     gappy", "1 of 6 columns", "output from 3 inputs")
        assert app.session.given == {"target": "output", "exclude": ("gappy",)}
        press(app, "escape", "a", "a", "/", *"[red", "enter", "space")
        await sees(app, "output from 1 input ")
        assert app.session.given == {"target": "output", "inputs": (HEAT,)}
        press(app, "t", *"flo", "enter")
        await sees(app, "flow from 1 input")


@both_sizes
async def test_every_view_of_the_table(size, plant):
    async with (app := VarimpApp(plant, make_settings(target="output"))).run_test(size=size):
        await sees(app, "Press r to run.")
        press(app, "tab")
        await sees(app, "[Plot]", "r = 0.8")
        press(app, "G", "k")
        await sees(app, "night", "mean")
        press(app, "tab")
        await sees(app, "[Rows]", "B11")
        press(app, "tab")
        await sees(app, "[Correlations]", "−1", "+1")
        press(app, "tab")
        await sees(app, "60 of 60 rows and 4 of 4 inputs")
        press(app, "enter", *"25%")
        await sees(app, "60 of 60 rows and 3 of 4 inputs")
        press(app, "escape", "j", "enter", "0", "enter")
        await sees(app, "30 of 60 rows and 4 of 4 inputs", "30 rows of plant.csv")
        press(app, "d", "tab", "enter", *"night", "enter", "tab")
        await sees(app, "[Notes]", '"batch"')
        await until(app, lambda: app.session.opened.table.missing("shift").sum() == 20)


async def test_a_kind_is_overridden_and_a_bad_reading_keeps_the_table(plant):
    async with (app := VarimpApp(plant)).run_test():
        await sees(app, "Press Enter")
        press(app, "g", "j", "c", *"cat", "enter")
        await until(app, lambda: app.session.opened.table.kinds["flow"] == "category")
        press(app, "left", "left", "j", "enter", *"nothing=number", "enter")
        await sees(app, '! kind: there is no column "nothing"')
        press(app, "d", "tab", "tab")
        await sees(app, "[Columns]", "output")
        await until(app, lambda: app.session.opened.table.kinds["flow"] == "number")


async def test_a_table_of_thousands_of_columns(working_folder):
    rows = [",".join(f"c{column}" for column in range(2000))]
    rows += [",".join(str((row * column + row**2) % 89 / 8) for column in range(2000)) for row in range(7)]
    (working_folder / "wide.csv").write_text("\n".join(rows))
    async with (app := VarimpApp("wide.csv")).run_test():
        await sees(app, "2,000 columns", "c1999")
        press(app, "tab", "tab")
        await sees(app, "from column 1 of 2,000")
        press(app, "n", "n", "p")
        await sees(app, "from column 11 of 2,000")


@both_sizes
async def test_the_form_checks_as_you_type_and_gives_the_command(size, plant):
    async with (app := VarimpApp(plant, make_settings(target="output"))).run_test(size=size):
        await sees(app, "Press r to run.")
        press(app, "2", "j", "j", "enter", "0", "enter")
        await sees(app, "! 0 is out of range", "varimp run plant.csv --target output")
        assert set(app.screen.query_one(Form).rows.items) >= set(Settings.model_fields)
        assert "trees" not in app.session.given
        press(app, "backspace", *"75", "enter", "p", *"thesis", "enter")
        await sees(app, "--trees 75", "--preset thesis")
        assert app.session.settings().repeats == 20
        press(app, "d", "escape")
        await sees(app, "[Columns]")
        assert app.session.given == {"target": "output", "preset": "thesis"}


async def test_settings_are_saved_and_loaded_as_toml(working_folder):
    saved = working_folder / "varimp.toml"
    saved.write_text("leaf-size = 0")
    async with (app := VarimpApp(None, make_settings(trees=75))).run_test():
        press(app, "2")
        await sees(app, "varimp run FILE --trees 75")
        press(app, "l", "enter")
        await sees(app, "0 is out of range")
        press(app, "escape", "s", "enter")
        await sees(app, "Press Enter again")
        assert saved.read_text() == "leaf-size = 0"
        press(app, "enter")
        await until(app, lambda: "Save the settings" not in screen_text(app))
        assert tomllib.loads(saved.read_text()) == {"trees": 75}
        saved.write_text("leaf-size = 9")
        press(app, "l", "enter")
        await sees(app, "varimp run FILE --leaf-size 9 ")


def test_a_list_keeps_its_items_through_the_form():
    items = ("12,5 C", "a;b", 'say "no"')
    assert from_text("na", as_text("na", items)) == items
    assert from_text("methods", "forest, lasso") == ("forest", "lasso")


async def test_a_column_is_derived_and_rows_are_filtered(plant):
    async with (app := VarimpApp(plant, make_settings(target="output"))).run_test():
        await sees(app, "4 inputs")
        press(app, "+", *"twice=2*flo", "enter")
        await sees(app, "In 'twice=2*flo':", 'no column "flo".', '"flow"?')
        press(app, "w", "enter")
        await sees(app, "twice", "5 inputs")
        press(app, "f", *'shift=="day"', "enter")
        await sees(app, "40 rows of plant.csv")


async def test_rows_are_sorted_searched_filtered_and_found_by_line(plant):
    async with (app := VarimpApp(plant, make_settings(target="output"))).run_test():
        await sees(app, "Press r to run.")
        press(app, "tab", "tab", "s", *"flow", "enter", "v")
        await sees(app, "flow ↓", "›   15 ", "B13")
        press(app, "/", *"NIGHT", "enter")
        await sees(app, "20 of 60 rows", "›   38 ")
        press(app, "escape", "f", *"flow < 1", "enter")
        await sees(app, "6 of 60 rows, filtered")
        press(app, "L", *"99", "enter")
        await sees(app, 'no line "99"')
        press(app, "ctrl+u", *"15", "enter")
        await sees(app, "›   15 ")


async def test_a_choice_is_typed_into_a_list_and_an_ordinal_asks_for_its_order(plant):
    async with (app := VarimpApp(plant, make_settings(target="output"))).run_test():
        await sees(app, "Press r to run.")
        press(app, "k", "c", *"ord", "enter")
        await sees(app, "shift: which is the lowest?")
        press(app, *"nig", "enter")
        await until(app, lambda: app.session.opened.table.orders == {"shift": ("night", "day")})
        press(app, *["tab"] * 4, "j", "j", *"prox", "enter")
        await sees(app, "* proximity", 'Fills 30 missing cells in "gappy"')
        press(app, *"drop", "enter")
        await sees(app, "* drop", "No missing cell is left")
        press(app, "enter", *"nonsense", "enter")
        await sees(app, "Nothing matches.")
        assert (app.session.given["impute"], app.session.run) == ("drop", None)


async def test_tab_completes_a_path_and_no_match_opens_nothing(plant, working_folder):
    (working_folder / "inner").mkdir()
    (working_folder / plant).rename(working_folder / "inner" / plant)
    async with (app := VarimpApp()).run_test():
        await sees(app, "inner/")
        press(app, "/", *"linear", "enter")
        await sees(app, 'Nothing matches "linear"')
        assert app.session.opened is None
        press(app, "ctrl+u", "i", "tab", "tab")
        await sees(app, "inner/plant.csv", "› plant.csv")
        press(app, "enter")
        await sees(app, "60 rows · 6 columns")

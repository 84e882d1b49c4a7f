from dataclasses import replace

from textual.events import Key

from tests.expression.strategies import mixed_table
from tests.tui.driving import both_sizes, screen_text, sees, until
from varimp_tui.data.dataset import Input
from varimp_tui.tui.screens.inspector import InspectorScreen
from varimp_tui.tui.shell import Shell

EXACT = '2*dose + 5*(sex == "M") + grade'


class Inspecting(Shell):
    def __init__(self, formula="", data=None):
        super().__init__()
        self.page = InspectorScreen(formula, data)
        self.evolved = []

    def on_mount(self):
        self.push_screen(self.page)

    def on_inspector_screen_evolve(self, message):
        self.evolved.append(message.formula)


@both_sizes
async def test_type_with_completion_then_refit_and_evolve(size):
    app = Inspecting(data=mixed_table())
    async with app.run_test(size=size) as pilot:
        await sees(app, "Type a formula", "dose", "grade")
        # In one burst, as keys arrive over a slow link.
        for key in [*"1*d", "tab", *"+1*se", "tab", "tab", *"+g", "tab", "enter"]:
            app.post_message(Key(key, key if len(key) == 1 else None))
        await sees(app, '1*dose + 1*(sex == "M") + grade', "RMSE")
        await pilot.press("f", "r")
        await sees(app, "Refitted", "↓ from", "R² 1.000")
        await until(app, lambda: app.evolved == [EXACT])


@both_sizes
async def test_eliminate_derive_undo_and_redo(size):
    app = Inspecting(EXACT, mixed_table())
    async with app.run_test(size=size) as pilot:
        await sees(app, "[dose]")
        await pilot.press("v", *"se", "enter", "d")
        await sees(app, "[sex]", "is a category")
        await pilot.press("x")
        await sees(app, "2*dose + 5 + grade", "Eliminated sex", "↑ from")
        await pilot.press("d")
        await sees(app, "Derived by dose", "size 1 ")
        await pilot.press("u", "u")
        await until(app, lambda: "Eliminated" not in screen_text(app))
        await pilot.press("U")
        await sees(app, "Eliminated sex")


@both_sizes
async def test_every_view(size):
    app = Inspecting(EXACT, mixed_table())
    async with app.run_test(size=size) as pilot:
        await sees(app, "Opened")
        for parts in (
            ["R² lost", "└─ grade"],
            ["Formula mean", "Formula shuffle", "SSE"],
            ["Observed y"],
            ["local derivative"],
        ):
            await pilot.press("tab")
            await sees(app, *parts)
        await pilot.press("n")
        await sees(app, "Along sex")
        await pilot.press("m", *"rmse", "enter")
        await sees(app, "under RMSE")


async def test_a_mistake_keeps_the_text_and_escape_restores_the_formula():
    app = Inspecting("dose", mixed_table())
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(app, "Opened")
        await pilot.press("i", *"+grde", "enter")
        await sees(app, "dose+grde", 'Did you mean "grade"?')
        await pilot.press("escape")
        await until(app, lambda: "grde" not in screen_text(app))


async def test_without_data_it_simplifies_and_exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = Inspecting("x*x + 0*y")
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(app, "Opened", "No data")
        # Export cuts SymPy short, and takes the best form known by then.
        await pilot.press("s", "e")
        await sees(app, "Export the formula as")
        await pilot.press("down", "enter")
        await sees(app, "formula.tex")
        await pilot.press("enter")
        await until(app, lambda: app.screen is app.page)
        assert (tmp_path / "formula.tex").read_text() == "{x}^{2}\n"
        await pilot.press("e")
        await sees(app, "Export the formula as")
        await pilot.press("down", "enter", "enter")
        await sees(app, "formula.tex exists")


async def test_names_stay_text():
    data = mixed_table()
    app = Inspecting("`[b]\x1b[2J`", replace(data, inputs=(Input("[b]\x1b[2J"), *data.inputs[1:])))
    async with app.run_test(size=(80, 24)):
        await sees(app, "Opened", "`[b]?[2J`", "[b]\\x1b[2J")
        assert "\x1b" not in screen_text(app)


async def test_a_derivative_is_not_scored_and_a_cut_number_is_not_shown():
    app = Inspecting("dose**2 + " + "1.5*dose*grade + " * 3 + "2*grade**3 + 111.4", mixed_table())
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(app, "2*grade**3 + …", "RMSE")
        await pilot.press("d")
        await sees(app, "Derived by dose", "not scored against the target")
        assert "R²" not in screen_text(app) and "Refit" not in screen_text(app)
        await pilot.press("u")
        await sees(app, "R²")


async def test_named_constants_are_fitted_for_all_rows_and_by_group():
    app = Inspecting("a*dose + grade + c", mixed_table())
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(app, "a*dose + grade + c", "90% interval", "residual")
        await pilot.press("b", *"sex", "enter")
        await sees(app, "c differs by sex")
        await pilot.press("u")
        await sees(app, "90% interval")

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from tests.tui.driving import screen_text, sees, until
from varimp_tui.core.errors import DataError
from varimp_tui.core.paths import config_folder
from varimp_tui.tui.actions import action
from varimp_tui.tui.page import Page
from varimp_tui.tui.shell import Shell
from varimp_tui.tui.widgets.rows import Column, Heading, Rows, widths_of
from varimp_tui.tui.widgets.strips import changed_cells, economical
from varimp_tui.tui.widgets.view import View

AWKWARD = "[red]T [°C][/] \x1b[2J"


class Sample(Page):
    """A page to try the frame with."""

    BINDINGS: ClassVar = [action("w", "wave", "Wave", "Wave at the table.")]
    waves = 0

    def body(self):
        yield Rows([Column("Name", str, 10, 40)], AWKWARD)
        yield View("Chart", fit=True)

    def action_wave(self):
        self.waves += 1


class SampleApp(Shell):
    def on_mount(self):
        self.push_screen(Sample())


async def test_one_declaration_gives_the_key_the_footer_the_help_and_the_palette():
    async with SampleApp().run_test() as pilot:
        app, page = pilot.app, pilot.app.screen
        await sees(app, "w Wave", "? Help")
        await pilot.press("w", "f1")
        await sees(app, "A page to try the frame with.", "Wave at the table.")
        await pilot.press("escape", "colon", "w", "a", "v", "enter")
        await until(app, lambda: page.waves == 2)


async def test_users_text_is_never_markup_or_an_escape_sequence():
    async with SampleApp().run_test(notifications=True) as pilot:
        app = pilot.app
        app.screen.query_one(Rows).fill([AWKWARD])
        app.screen.status.complain(AWKWARD)
        app.notify(AWKWARD)
        await until(app, lambda: screen_text(app).count(r"[red]T [°C][/] \x1b[2J") == 4)


async def test_a_view_is_drawn_at_its_own_size_and_shows_its_error_in_place():
    class Measured:
        def __rich_console__(self, console, options):
            yield Text(f"{options.max_width} by {options.height}")

    def broken(look):
        raise DataError("No such column.")

    async with SampleApp().run_test() as pilot:
        view = pilot.app.screen.query_one(View)
        view.show(lambda look: Measured())
        await sees(pilot.app, "76 by 9")
        await pilot.resize_terminal(120, 41)
        await sees(pilot.app, "116 by 17")
        view.show(broken)
        await sees(pilot.app, "No such column.")


async def test_the_cursor_passes_over_headings_and_stays_in_sight():
    async with SampleApp().run_test() as pilot:
        rows = pilot.app.screen.query_one(Rows)
        rows.fill([Heading("A"), "first", Heading("B"), *map(str, range(5000))])
        assert rows.current == "first"
        await pilot.press("j")
        assert rows.current == "0"
        await pilot.press("k", "k")
        assert rows.current == "first"
        await pilot.press("G")
        await sees(pilot.app, "› 4999")


def test_columns_give_way_from_the_right_and_grow_from_the_left():
    columns = [Column("", str, 10, 20), Column("", str, 5, 100), Column("", str, 30)]
    assert widths_of(columns, 60) == [20, 6, 30]
    assert widths_of(columns, 40) == [20, 18]
    assert widths_of(columns, 4) == [4]


async def test_a_theme_is_remembered_and_a_broken_one_gives_a_notice():
    async with SampleApp().run_test() as pilot:
        dark = pilot.app.look
        await pilot.press("T", *"light", "enter")
        await until(pilot.app, lambda: pilot.app.look != dark)
    (config_folder() / "themes").mkdir()
    (config_folder() / "themes" / "mine.toml").write_text("dark = 3")
    async with SampleApp().run_test(notifications=True) as pilot:
        assert pilot.app.theme == "light"
        await sees(pilot.app, "The theme")


async def test_ascii_mode_draws_only_ascii():
    async with SampleApp(ascii=True).run_test(notifications=True) as pilot:
        rows = pilot.app.screen.query_one(Rows)
        rows.entitle("Names")
        rows.fill(["long" * 20] * 50)
        pilot.app.notify("Saved.")
        await sees(pilot.app, "> longlong", "Saved.")
        assert screen_text(pilot.app).isascii()


async def test_no_color_leaves_the_cursor_in_reverse_video(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with SampleApp().run_test() as pilot:
        pilot.app.screen.query_one(Rows).fill(["here", "there"])
        await sees(pilot.app, "there")
        segments = [segment for strip in pilot.app.screen._compositor.render_strips() for segment in strip]
        assert all(each.style.color.is_default and each.style.bgcolor.is_default for each in segments if each.style)
        assert next(each for each in segments if "› here" in each.text).style.reverse


def test_a_line_is_sent_in_few_segments_and_only_where_it_changed():
    red, shaded = Style(color="red"), Style(bgcolor="blue")
    line = economical([Segment("温度", red), Segment("  "), Segment("12", red), Segment(" ", shaded), Segment(" ")])
    assert list(line) == [Segment("温度  12", red), Segment(" ", shaded), Segment(" ")]
    later = Strip([Segment("温度  13", red), Segment(" ", shaded)])
    assert changed_cells(line, later) == (7, 8)
    assert changed_cells(later, Strip([Segment("温度  13", red)])) == (8, 9)


async def test_rows_and_keys_can_be_clicked():
    async with SampleApp().run_test() as pilot:
        rows = pilot.app.screen.query_one(Rows)
        rows.fill(["first", "second"])
        await sees(pilot.app, "second", "w Wave")
        await pilot.click(offset=(5, 4))
        await pilot.click(offset=(4, 23))
        await until(pilot.app, lambda: rows.current == "second" and pilot.app.screen.waves == 1)

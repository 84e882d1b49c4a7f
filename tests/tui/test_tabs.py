from textual.widgets import Static

from tests.tui.driving import sees, until
from varimp_tui.tui.app import VarimpApp
from varimp_tui.tui.widgets.tabs import Pane, Tabs


async def test_tabs_that_are_removed_while_a_pane_is_being_made_do_not_show_it():
    shown = []

    class Late(Pane):
        def update(self):
            shown.append(self)

    def made_too_late():
        tabs.remove()
        return Late()

    async with (app := VarimpApp()).run_test():
        await sees(app, "varimp")
        await app.screen.mount(tabs := Tabs({"First": Static, "Late": made_too_late}))
        await until(app, lambda: tabs.panes)
        await tabs.show("Late")
    assert not shown

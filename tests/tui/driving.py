"""Driving the app as a user does, and reading what is on its screen."""

import asyncio
import time

import pytest
from textual.events import Key
from textual.keys import _character_to_key

both_sizes = pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])
# Only ends a test that hangs, so it allows for compiling every kernel on a loaded machine.
PATIENCE = 600


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(app, condition, seconds=120):
    """Wait for something that another thread or process brings about."""
    began = time.monotonic()
    while not condition():
        waited = time.monotonic() - began
        assert app.is_running and waited < seconds, screen_text(app)
        await asyncio.sleep(min(0.02 + waited / 8, 0.5))


async def sees(app, *texts, seconds=120):
    def shown():
        screen = screen_text(app)
        assert "bug in varimp" not in screen, screen
        return all(text in screen for text in texts)

    await until(app, shown, seconds)


def press(app, *keys):
    """In one burst, as over a slow link. The app must take them in order; wait for the outcome with `sees`."""
    for key in keys:
        character = key if len(key) == 1 else {"space": " "}.get(key)
        app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, character))

"""Driving the app as a user does, and reading what is on its screen."""

import asyncio
import time

import pytest

both_sizes = pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(app, condition, seconds=8):
    """Wait for something that another thread or process brings about. The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert app.is_running and time.monotonic() < deadline, screen_text(app)
        await asyncio.sleep(0.02)


async def sees(app, *texts, seconds=8):
    await until(app, lambda: all(text in screen_text(app) for text in texts), seconds)

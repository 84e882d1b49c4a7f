"""Leaving the terminal as it was found, however the app is told to end, and reading it in its own encoding."""

import asyncio
import codecs
import locale
import os
import signal
from functools import partial
from typing import Any

from textual.app import App

_STOPPING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGINT") if hasattr(signal, name)]
_HUNG_UP = 129


def read_keys_as_typed() -> None:
    """Textual takes all input for UTF-8, and a byte that is not ends the app."""
    if os.name == "posix":
        from textual.drivers import linux_driver

        encoding = locale.getpreferredencoding(False)
        # A terminal that is called ASCII has only been told nothing.
        decoder = codecs.getincrementaldecoder("utf-8" if codecs.lookup(encoding).name == "ascii" else encoding)
        linux_driver.getincrementaldecoder = lambda _: partial(decoder, errors="ignore")  # type: ignore[assignment]


def end_with_terminal(app: App[Any]) -> None:
    """End on a signal, and when the terminal goes without sending one. Runs are other processes, and go on."""

    def leave_if_gone() -> None:
        # There is nothing left to restore, and Textual's threads would spin or block on the dead terminal.
        if not os.isatty(0):
            os._exit(_HUNG_UP)

    def stop(number: int) -> None:
        leave_if_gone()
        app.exit(return_code=128 + number)

    if os.name == "posix" and os.isatty(0) and not app.is_headless:
        for number in _STOPPING:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        app.set_interval(1, leave_if_gone)

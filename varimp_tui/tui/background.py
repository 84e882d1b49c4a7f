"""Slow work, kept off the thread that answers keys."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from varimp_tui.core.errors import VarimpError
from varimp_tui.core.text import visible
from varimp_tui.tui.advice import in_app

Value = TypeVar("Value")

# Two threads that import the same packages in different orders can each be handed a half-made module.
_IMPORTING = threading.Lock()
_imported: dict[str, ModuleType] = {}


async def in_thread(function: Callable[..., Value], *arguments: Any) -> Value:
    """Call `function` on a daemon thread, so that quitting never waits for a large file."""
    future: Future[Value] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except Exception as error:
                # The event loop has closed if the app ended meanwhile.
                with suppress(RuntimeError):
                    future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(future)


def import_alone(name: str) -> ModuleType:
    with _IMPORTING:
        _imported[name] = import_module(name)
    return _imported[name]


async def imported(name: str) -> ModuleType:
    """A module that takes long to import, as most do that the first screen can do without."""
    # One that is ready need not wait for whatever is being imported now.
    return _imported.get(name) or await in_thread(import_alone, name)


def explained(error: BaseException) -> str:
    """One line to show in place of what failed."""
    if isinstance(error, VarimpError):
        return visible(in_app(error.message))
    if isinstance(error, OSError) and error.strerror:
        return visible(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.")
    return visible(f"This is a bug in varimp: {type(error).__name__}: {error}")

"""What every public function does at its edge: it checks its arguments, and words its errors for Python."""

import functools
import operator
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from varimp_tui.api.wording import in_python
from varimp_tui.core.errors import UsageError, VarimpError
from varimp_tui.core.messages import about
from varimp_tui.core.paths import IN_MEMORY, typed_path

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Overflow and undefined values are expected, and reported in words, so NumPy is kept from warning of them."""

    takes_rows = "rows" in function.__annotations__

    @functools.wraps(function)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **named)
        except VarimpError as error:
            error.args = (in_python(error.message, {IN_MEMORY: "rows"} if takes_rows else None),)
            raise error.with_traceback(None) from None

    return guarded


def described(value: object) -> str:
    return repr(value) if value is None or isinstance(value, str | int | float) else f"a {type(value).__name__}"


def whole_number(name: str, value: Any, least: int = 0) -> int:
    with suppress(TypeError):
        if not isinstance(value, bool) and operator.index(value) >= least:
            return operator.index(value)
    raise UsageError(about(name, f"{described(value)} will not do. It must be a whole number, at least {least}."))


def texts(name: str, value: Any) -> list[str]:
    """One text, or several."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise UsageError(f"{name}: {described(value)} will not do. It must be text, or a list of texts.")
    return list(items)


def path_of(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not (text := os.fsdecode(value)) or "\0" in text:
        raise UsageError(f"{name}: {described(value)} will not do. It must be a path.")
    return typed_path(text)

"""What every public function does at its edge: it checks its arguments, and speaks of them and not of flags."""

import functools
import json
import operator
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from varimp_tui.core.errors import UsageError, VarimpError
from varimp_tui.core.paths import IN_MEMORY, typed_path
from varimp_tui.core.settings.mentions import Mention, respelt

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# The flags of other commands than `run`, and what else only the shell needs.
_OTHER_FLAGS = {
    "--class:": "label:",
    "--class ": "`label` ",
    "--interval:": "interval:",
    "--keep:": "keep:",
    "--count:": "count:",
    "--maximize": "maximize",
    "--minimize": "minimize",
    "--subject-to": "subject_to",
    "--by:": "by:",
    "--start:": "start:",
    "--model formula": 'model="formula"',
    ", within single quotes for the shell": "",
}


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Overflow and undefined values are expected, and reported in words, so NumPy is kept from warning of them."""

    takes_rows = "rows" in function.__annotations__

    @functools.wraps(function)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **named)
        except VarimpError as error:
            message = in_python(str(error))
            error.args = (re.sub(f"^{IN_MEMORY}:", "rows:", message) if takes_rows else message,)
            raise error.with_traceback(None) from None

    return guarded


def in_python(message: str) -> str:
    """`pass --leaf-size 3` becomes `pass leaf_size=3`."""

    def spell(mention: Mention) -> str:
        name, value = mention.name, mention.value
        if value is None:
            return name if message[mention.end :].startswith(":") else f"{mention.verb}`{name}`"
        is_bare = isinstance(value, bool) or re.fullmatch(r"\d+(\.\d+)?|[A-Z]+", value)
        return f"{mention.verb}{name}={value if is_bare else json.dumps(value, ensure_ascii=False)}"

    spelt = respelt(message, spell)
    for flag, argument in _OTHER_FLAGS.items():
        spelt = spelt.replace(flag, argument)
    return spelt


def described(value: object) -> str:
    return repr(value) if value is None or isinstance(value, str | int | float) else f"a {type(value).__name__}"


def whole_number(name: str, value: Any, least: int = 0) -> int:
    with suppress(TypeError):
        if not isinstance(value, bool) and operator.index(value) >= least:
            return operator.index(value)
    raise UsageError(f"{name}: {described(value)} will not do. It must be a whole number, at least {least}.")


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

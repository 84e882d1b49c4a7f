"""The errors a user is meant to see. Each message names the place, the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class VarimpError(Exception):
    """A failure with a message for the user. `kind` and `exit_status` are what scripts see of it."""

    kind = "failed"
    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        # With its parts, whatever words the error's text is later given.
        self.message = message

    def __reduce__(self) -> tuple[Any, ...]:
        """A subclass may take other arguments than its text."""
        return _blank, (type(self), self.args), self.__dict__


def _blank(kind: type[VarimpError], args: tuple[Any, ...]) -> VarimpError:
    return kind.__new__(kind, *args)


class UsageError(VarimpError):
    """A flag, setting or plan that cannot be followed."""

    kind = "usage"
    exit_status = 2


class NoIntervalError(UsageError):
    """The run can predict, but cannot say within what."""


class DataError(VarimpError):
    """A table that cannot be read or modelled."""

    kind = "data"
    exit_status = 2


class FormulaError(VarimpError):
    """A formula that cannot be parsed or evaluated; `position` is the offending character, if one is."""

    kind = "formula"
    exit_status = 2

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class StoreError(VarimpError):
    """A run folder that cannot be read or written."""

    kind = "store"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the nearest choice; empty if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), folded, n=1, cutoff=0.5)
    return f' Did you mean "{folded[nearest[0]]}"?' if nearest else ""

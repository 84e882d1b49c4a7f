"""Errors, warnings and notes as values, which each reader puts in its own words.

A `Message` is text, as the shell shows it, that remembers its parts. `+`, `say` and `joined` keep them; an f-string or
a method of `str` keeps only the text. A plain string will do for a message that has no such part.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, TypeVar

from varimp_tui.core.text import listing, visible

Value: TypeAlias = str | bool | int | float | None
# What happened, for those who repeat only some notes.
Kind: TypeAlias = Literal["", "dropped", "set aside", "ordered", "outside", "poor fit"]
Role: TypeAlias = Literal["advice", "detail", "private", "shell"]

_MOST_PLACES = 4
# Arguments that the shell does not spell as Python does.
_IN_SHELL = {"label": "--class", "input": "INPUT"}


class Setting(NamedTuple):
    """A setting of a run, or an argument of a command, by its name in Python."""

    name: str
    value: Value = None
    # It is spoken of, is to blame, is the way out, or is where to change what was done.
    use: Literal["mention", "subject", "remedy", "pointer"] = "mention"
    # Whether the value has to be filled in, as `COLUMN` does.
    is_example: bool = False


class Command(NamedTuple):
    name: str
    arguments: Sequence[str]


class Places(NamedTuple):
    """The lines or rows that are named, and how many others there are."""

    noun: str
    numbers: Sequence[int]
    others: int


class Unused(NamedTuple):
    """The columns that a note gives the reason for leaving out."""

    names: Sequence[str]
    # It may name only the first few.
    text: str


class Source(NamedTuple):
    """The table that is to blame."""

    name: str


class Clause(NamedTuple):
    """What some readers go without."""

    role: Role
    parts: Sequence[Part]
    instead: str = ""


Part: TypeAlias = str | Setting | Command | Places | Unused | Source | Clause
Wording: TypeAlias = Callable[[Part], str]
Wanted = TypeVar("Wanted", Setting, Places, Unused)


class Message(str):
    kind: Kind
    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part, kind: Kind = "") -> Message:
        flat = tuple(each for part in parts for each in parts_of(part) if each != "")
        message = super().__new__(cls, "".join(map(in_shell, flat)))
        message.kind, message.parts = kind or next(filter(None, map(kind_of, parts)), ""), flat
        return message

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)

    def __mul__(self, times: SupportsIndex) -> Message:
        return Message(*[self] * times)


def say(template: str, *values: str, kind: Kind = "") -> Message:
    """Each value takes the place of a `{}`. A user's text belongs among the values, since it may hold `{}` itself."""
    parts, left = list[Part](), list(values)
    for part in parts_of(template):
        while left and isinstance(part, str) and "{}" in part:
            before, _, part = part.partition("{}")
            parts += [before, left.pop(0)]
        parts.append(part)
    return Message(*parts, kind=kind or kind_of(template))


def joined(messages: Iterable[str], between: str = " ") -> Message:
    """Those that are not empty."""
    return Message(*[part for message in messages if message for part in (between, message)][1:])


def setting(name: str, value: Value = None) -> Message:
    """`--loss robust`."""
    return Message(Setting(name, value))


def about(name: str, reason: str, value: Value = None) -> Message:
    """`--weights: REASON`."""
    return Message(Setting(name, value, "subject"), ": ", reason)


def remedy(name: str, value: Value = None, example: str | None = None) -> Message:
    """`pass --exclude id`."""
    return Message(Setting(name, example or value, "remedy", example is not None))


def see(name: str, value: Value = None, example: str | None = None) -> Message:
    """Ends a sentence with the setting that governs it: ` (--encoding).` A value is the one that undoes it."""
    return Message(Setting(name, example or value, "pointer", example is not None), ".")


def command(name: str, *arguments: str) -> Message:
    """Ends a sentence: `with: varimp resume 1a2b`."""
    return Message(Command(name, arguments))


def places(noun: str, numbers: Sequence[int]) -> Message:
    """`line 7`, `rows 2, 5, 6 and 9 more`."""
    named = [int(number) for number in numbers[: _MOST_PLACES - (len(numbers) > _MOST_PLACES)]]
    return Message(Places(noun, named, len(numbers) - len(named)))


def in_source(name: str, reason: str) -> Message:
    """`plant.csv: REASON`."""
    return Message(Source(name), ": ", reason)


def advice(template: str, *values: str) -> Message:
    """A further sentence, as for `say`, on what to do. It is for readers who can act."""
    return Message(Clause("advice", say(" " + template, *values).parts))


def detail(sentence: str) -> Message:
    """A further sentence, which a crowded page leaves out."""
    return Message(Clause("detail", parts_of(" " + sentence)))


def private(text: str, instead: str = "") -> Message:
    """What gives a cell away."""
    return Message(Clause("private", parts_of(text), instead))


def for_shell(text: str) -> Message:
    return Message(Clause("shell", [text]))


def parts_of(message: Part) -> tuple[Part, ...]:
    return message.parts if isinstance(message, Message) else (message,)


def kind_of(message: Part) -> Kind:
    return message.kind if isinstance(message, Message) else ""


def found_in(message: Part, wanted: type[Wanted]) -> Iterator[Wanted]:
    for part in message.parts if isinstance(message, Message | Clause) else [message]:
        if isinstance(part, wanted):
            yield part
        elif isinstance(part, Clause):
            yield from found_in(part, wanted)


def without(message: str, *roles: Role) -> Message:
    def kept(part: Part) -> Part:
        if not isinstance(part, Clause):
            return part
        return part.instead if part.role in roles else part._replace(parts=[*map(kept, part.parts)])

    return Message(*map(kept, parts_of(message)), kind=kind_of(message))


def worded(message: str, wording: Wording) -> str:
    """For a reader other than the shell. `wording` is given every part but the clauses."""

    def text(part: Part) -> str:
        return "".join(map(text, part.parts)) if isinstance(part, Clause) else wording(part)

    return "".join(map(text, without(message, "shell").parts))


def in_shell(part: Part) -> str:
    match part:
        case Setting(use="remedy"):
            return f"pass {_typed(part)}"
        case Setting(use="pointer"):
            return f" ({'undo with ' * (part.value is not None)}{_typed(part)})"
        case Setting():
            return _typed(part)
        case Command(name, arguments):
            return " ".join(["with: varimp", name, *map(_shell_word, arguments)])
        case Places(noun, numbers, others):
            named = [*map(str, numbers), *[f"{others:,} more"] * bool(others)]
            return f"{noun}{'s' * (len(named) > 1)} {listing(named)}"
        case Unused():
            return part.text
        case Source(name):
            return "Standard input" if name == "-" else visible(name)
        case Clause():
            return "".join(map(in_shell, part.parts))
    return part


def _typed(part: Setting) -> str:
    flag = _IN_SHELL.get(part.name) or f"--{'no-' * (part.value is False)}{part.name.replace('_', '-')}"
    if part.value is None or isinstance(part.value, bool):
        return flag
    return flag + ("=" if str(part.value).startswith("-") else " ") + _shell_word(str(part.value))


def _shell_word(text: str) -> str:
    if visible(text) == text:
        return shlex.quote(text)
    # A name may hold a line break, which only this kind of quotes can spell on one line.
    return "$'" + visible(text.replace("\\", "\\\\").replace("'", "\\'")) + "'"


_PARTS: dict[str, Any] = {each.__name__.lower(): each for each in (Setting, Command, Places, Unused, Source, Clause)}


def to_stored(message: str) -> dict[str, Any]:
    """As values of JSON."""

    def stored(part: Part) -> Any:
        if isinstance(part, str):
            return part
        inner = {"parts": [*map(stored, part.parts)]} if isinstance(part, Clause) else {}
        return {"type": type(part).__name__.lower(), **part._asdict(), **inner}

    return {"kind": kind_of(message), "parts": [*map(stored, parts_of(message))]}


def from_stored(stored: dict[str, Any]) -> Message:
    def restored(part: Any) -> Part:
        if isinstance(part, str):
            return part
        made = _PARTS[part["type"]]
        fields = {name: part[name] for name in made._fields if name in part}
        return made(**fields | ({"parts": [*map(restored, part["parts"])]} if made is Clause else {}))

    return Message(*map(restored, stored["parts"]), kind=stored["kind"])

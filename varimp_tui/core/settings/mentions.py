"""The settings that a message speaks of.

A message is written, and stored, as the shell needs it: `pass --exclude id`. Python and the app respell that part.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.shapes import choices_of, is_switch

# Double quotes hold a user's text, which is passed over.
_FLAG = re.compile(r'"[^"]*"|(?P<verb>\b[Pp]ass )?(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)')
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
# A word as the shell reads it, without the mark that may end its clause.
_WORD = re.compile(rf"""[ =]((?:{_QUOTED.pattern}|[^\s'"])+?)(?P<last>[.,;:)]+)?(?: |$)""")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


class Mention(NamedTuple):
    name: str
    # As it would be typed in a form; None if the message gives none.
    value: str | bool | None
    # `pass ` or `Pass `, if that leads it.
    verb: str
    start: int
    end: int

    @property
    def is_concrete(self) -> bool:
        """Whether its value can be used as it stands, unlike `COLUMN=KIND`."""
        return self.value is not None and not re.search(r"\b(COLUMN|KIND|LOW)\b", str(self.value))


def mentions(message: str) -> Iterator[Mention]:
    done = 0
    while flag := _FLAG.search(message, done):
        done, name = flag.end(), (flag["name"] or "").replace("-", "_")
        if field := Settings.model_fields.get(setting := name.removeprefix("no_")):
            value: str | bool | None = setting == name if is_switch(field) else None
            if value is None and (word := _WORD.match(message, done)) and _is_value(word, choices_of(field)):
                value, done = _QUOTED.sub(lambda part: part[0][1:-1], word[1]), word.end(1)
            yield Mention(setting, value, flag["verb"] or "", flag.start(), done)


def _is_value(word: re.Match[str], choices: list[str]) -> bool:
    """As against the sentence's next word."""
    return word[1] in choices if choices else bool(word["last"] or re.search(r"""['"=%\dA-Z]""", word[1]))


def respelt(message: str, spell: Callable[[Mention], str]) -> str:
    for mention in reversed(list(mentions(message))):
        message = message[: mention.start] + spell(mention) + message[mention.end :]
    return message


def sentences(message: str) -> list[str]:
    return _SENTENCE_END.split(message)


def without_advice(message: str) -> str:
    """For a reader who cannot act on it: the first sentence, and those that name no setting."""
    first, *others = sentences(message)
    return " ".join([first, *(sentence for sentence in others if not any(mentions(sentence)))])

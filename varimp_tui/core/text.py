"""Users' text made safe to show."""

import re

# Control characters, line separators, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    r"""`text` on one line, with anything a terminal would obey spelt out, as in `\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode("ascii"), text)


def count(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: list[str] | tuple[str, ...], most: int = 6) -> str:
    """`a, b and c`; past `most` names, `a, b and 7 more`."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_line(error: Exception) -> str:
    """Of a library's complaint, to stand within a sentence of ours."""
    return visible(str(error).partition("\n")[0].rstrip(".")[:200]) or type(error).__name__


def ordinal(place: int) -> str:
    """Of a place that counts from 0."""
    number = place + 1
    return f"{number:,}" + (
        "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    )

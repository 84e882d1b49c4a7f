"""Finding the columns that a user means. `given_as` is the setting or argument that a mistake is blamed on."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from unicodedata import normalize

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.messages import Message, Unused, about, advice, remedy
from varimp_tui.core.settings.data import KindRule, ReadingSettings
from varimp_tui.core.text import listing, visible


def folded(text: str) -> str:
    """`text` without the differences that people overlook: case, spacing, Unicode form and a last full stop."""
    return " ".join(normalize("NFKC", text).casefold().replace("_", " ").split()).removesuffix(".")


def quoted(text: str) -> str:
    """A user's text, fit for a one-line message."""
    return f'"{visible(text if len(text) <= 60 else text[:59] + "…")}"'


def quoted_list(texts: Collection[str], most: int = 4) -> str:
    return listing([quoted(text) for text in texts], most)


def unused(names: Collection[str]) -> Message:
    """As `quoted_list`, in the note that says why these columns are no inputs."""
    return Message(Unused([*names], quoted_list(names)))


def column_letters(position: int) -> str:
    """What a spreadsheet calls the column at this position from 0."""
    rest, last = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def nearly(name: str, names: Collection[str]) -> list[str]:
    """The exact name, or else those that differ from it only in case or spacing."""
    if name in names:
        return [name]
    # A header's leading "#" is dropped as a comment's mark, but the user may not know.
    wanted = folded(name).lstrip("# ")
    return [other for other in names if folded(other).lstrip("# ") == wanted]


def find_column(name: str, names: Collection[str], given_as: str) -> str:
    found = nearly(name, names)
    if len(found) > 1:
        raise UsageError(
            about(given_as, f"{quoted(name)} could be {' or '.join(map(quoted, found))}. Write it exactly.")
        )
    if not found:
        hint = visible(did_you_mean(name, names)) or f" The columns are {quoted_list(names, 8)}."
        raise UsageError(about(given_as, f"there is no column {quoted(name)}.{hint}"))
    return found[0]


def find_columns(text: str, names: Collection[str], given_as: str) -> list[str]:
    """The column of this name, or else those of a comma list."""
    parts = [text] if nearly(text, names) else [part.strip() for part in text.split(",") if part.strip()] or [text]
    if len(parts) > 1 and not any(nearly(part, names) for part in parts):
        parts = [text]
    return list(dict.fromkeys(find_column(part, names, given_as) for part in parts))


def find_class(wanted: str, classes: Collection[str], target: str, given_as: str) -> str:
    if not classes:
        way_out = advice("If they are classes, {} for the run.", remedy("task", "classification"))
        raise UsageError(about(given_as, f"{quoted(target)} holds numbers.") + way_out)
    if len(found := nearly(wanted, classes) or nearly(wanted.removesuffix(".0"), classes)) != 1:
        hint = visible(did_you_mean(wanted, classes)) or f" The classes are {quoted_list(classes, 8)}."
        raise UsageError(about(given_as, f"{quoted(target)} has no class {quoted(wanted)}.{hint}"))
    return found[0]


def find_sheet(wanted: str, names: Collection[str], noun: str, holder: str) -> str:
    """One of a file's tables, by its name or else its number from 1."""
    if found := nearly(wanted, names) or [name for at, name in enumerate(names, 1) if str(at) == wanted]:
        return found[0]
    raise UsageError(about("sheet", f"there is no {noun} {quoted(wanted)}. The {holder} has {quoted_list(names, 12)}."))


def match_columns(items: Collection[str], names: Collection[str], given_as: str) -> dict[str, bool]:
    """The columns that the items mean, each with whether it was named outright, as against caught by a glob.

    An item is a name, else a comma list of names and globs.
    """
    matched: dict[str, bool] = {}
    for item in items:
        for part in [item] if nearly(item, names) else filter(None, map(str.strip, item.split(","))):
            if nearly(part, names) or not set(part) & set("*?["):
                matched[find_column(part, names, given_as)] = True
            else:
                matched = dict.fromkeys(_globbed(part, names, given_as), False) | matched
    return matched


def _globbed(pattern: str, names: Collection[str], given_as: str) -> list[str]:
    found = [name for name in names if fnmatchcase(name, pattern)]
    found = found or [name for name in names if fnmatchcase(folded(name), folded(pattern))]
    if not found:
        raise UsageError(
            about(given_as, f"no column matches {quoted(pattern)}.{visible(did_you_mean(pattern, names))}")
        )
    return found


def kind_rules(settings: ReadingSettings, names: Collection[str]) -> dict[str, KindRule]:
    """What `--kind` says about each column that it names."""
    rules = map(KindRule.parse, settings.kind)
    return {name: rule for rule in rules for name in match_columns([rule.columns], names, "kind")}

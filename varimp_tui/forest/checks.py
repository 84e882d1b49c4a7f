"""The settings that depend on the table. This imports no kernel, so that a mistake is refused at once."""

from fnmatch import fnmatchcase

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.messages import about, advice, setting
from varimp_tui.core.resources import free_memory
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset

_SPLIT_BYTES = 14


def check_against_table(data: Dataset, settings: ForestSettings) -> None:
    inputs = len(data.inputs)
    if settings.candidates is not None and settings.candidates > inputs:
        raise UsageError(
            about(
                "candidates",
                f"{settings.candidates} is out of range. "
                f"It must be at least 1 and at most {inputs}, the number of inputs.",
            )
        )
    resolve_groups(settings.shuffle_group, data.names)


def check(data: Dataset, settings: ForestSettings) -> None:
    """Refuse settings that this table, or this machine, makes impossible."""
    check_against_table(data, settings)
    if settings.trees is None and settings.repeats == 1:
        return
    # The first forest is kept, and joined once; every repeat keeps sums for each row and input.
    splits = data.rows * settings.in_bag / (1 + settings.leaf_size / 2)
    sums = 16 * data.rows * max(1, len(data.classes) / 2) + 32 * len(data.inputs)
    if (needed := 2 * _SPLIT_BYTES * splits * (settings.trees or 50) + sums * settings.repeats) > (
        free := free_memory()
    ):
        raise UsageError(
            f"The forest would need about {needed / 1e9:,.1f} GB of memory, and only {free / 1e9:,.1f} GB is free."
            + advice("Lower {} or {}, or raise {}.", setting("trees"), setting("repeats"), setting("leaf_size"))
        )


def resolve_groups(given: tuple[str, ...], names: list[str]) -> dict[str, list[int]]:
    """The columns of each `NAME=COLUMNS`. Giving a name again adds to its group."""
    groups: dict[str, list[int]] = {}
    for text in given:
        name, _, columns = text.partition("=")
        if not name.strip() or not columns.strip():
            raise UsageError(
                about("shuffle_group", f'"{text}" will not do. It must be NAME=COLUMNS, as in size=width,height.')
            )
        patterns = [columns] if columns in names else [part.strip() for part in columns.split(",") if part.strip()]
        found = {column for pattern in patterns or [columns] for column in _matching(pattern, names)}
        groups[name.strip()] = sorted(found.union(groups.get(name.strip(), [])))
    return groups


def _matching(pattern: str, names: list[str]) -> list[int]:
    if pattern in names:
        return [names.index(pattern)]
    found = [column for column, name in enumerate(names) if fnmatchcase(name, pattern)]
    if not found:
        raise UsageError(about("shuffle_group", f'"{pattern}" is not among the inputs.{did_you_mean(pattern, names)}'))
    return found

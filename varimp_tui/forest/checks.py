"""The settings that depend on the table. This imports no kernel, so that a mistake is refused at once."""

from fnmatch import fnmatchcase

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset


def check(data: Dataset, settings: ForestSettings) -> None:
    """Refuse settings that this table makes impossible."""
    inputs = len(data.inputs)
    if settings.candidates is not None and settings.candidates > inputs:
        raise UsageError(
            f"--candidates: {settings.candidates} is out of range. "
            f"It must be at least 1 and at most {inputs}, the number of inputs."
        )
    resolve_groups(settings.shuffle_group, data.names)


def resolve_groups(given: tuple[str, ...], names: list[str]) -> dict[str, list[int]]:
    """The columns of each `NAME=COLUMNS`. Giving a name again adds to its group."""
    groups: dict[str, list[int]] = {}
    for text in given:
        name, _, columns = text.partition("=")
        if not name.strip() or not columns.strip():
            raise UsageError(
                f'--shuffle-group: "{text}" will not do. It must be NAME=COLUMNS, as in size=width,height.'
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
        raise UsageError(f'--shuffle-group: "{pattern}" is not among the inputs.{did_you_mean(pattern, names)}')
    return found

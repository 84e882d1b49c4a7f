"""The table that is open in the app, and what the settings make of its columns."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings, fields_of
from varimp_tui.core.settings.data import PreparingSettings, ReadingSettings
from varimp_tui.data.infer.derived import truth_of, with_derived
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.names import nearly
from varimp_tui.data.prepare.selection import candidates, taken_columns
from varimp_tui.data.profile import Profile, profile
from varimp_tui.data.table import Table

# The settings that name a table's columns, and so mean nothing for another table.
ABOUT_COLUMNS = (*fields_of(PreparingSettings), "column", "require", "formula")


def reading_of(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in fields_of(ReadingSettings)}


@dataclass(frozen=True, eq=False)
class Opened:
    source: str
    table: Table
    profile: Profile
    reading: dict[str, Any]
    _profiles: dict[str, Profile] = field(default_factory=dict)

    @classmethod
    def read(cls, source: str, settings: Settings) -> "Opened":
        table = read_table(source, settings)
        return cls(source, table, profile(table), reading_of(settings))

    def is_read_as(self, settings: Settings) -> bool:
        return self.reading == reading_of(settings)

    def table_for(self, settings: Settings) -> Table:
        return self.table if self.is_read_as(settings) else read_table(self.source, settings)

    def check(self, settings: Settings) -> None:
        """Raise if a derived column that is new, or a condition, will not do for this table."""
        added = [rule for rule in settings.column if rule not in self.table.settings.column]
        table = with_derived(self.table, added, {})
        for condition in settings.where:
            truth_of(table, condition)

    def left_behind(self, settings: Settings) -> dict[str, None]:
        """The changes that clear what was set for this table. Reading settings given since are for the next one."""
        used = [name for name, value in self.reading.items() if getattr(settings, name) == value]
        return dict.fromkeys([*ABOUT_COLUMNS, *used])

    def target(self, settings: Settings) -> str | None:
        return next(iter(nearly(settings.target, self.table.kinds)), None) if settings.target else self.table.target

    def profile_for(self, target: str | None) -> Profile:
        """With the inputs that are nearly the target. Slow the first time."""
        if target is None or target == self.profile.target:
            return self.profile
        if target not in self._profiles:
            self._profiles[target] = profile(self.table, target)
        return self._profiles[target]

    def inputs(self, settings: Settings) -> set[str]:
        """The columns asked for as inputs; none if the settings name a column that is not there."""
        try:
            return set(candidates(self.table, settings, self.target(settings))[0])
        except UsageError:
            return set()

    def open_dates(self, settings: Settings) -> set[str]:
        """Those that a run will use if they matter."""
        with suppress(UsageError):
            aside = candidates(self.table, settings, self.target(settings))[1]
            return {name for name in aside if self.table.kinds[name] == "date"}
        return set()

    def choosing(self, inputs: Collection[str], settings: Settings) -> dict[str, Any]:
        """The changes that make exactly these the inputs, by the shorter list."""
        usual = self.inputs(settings.model_copy(update={"inputs": (), "exclude": ()}))
        taken = taken_columns(self.table, settings, self.target(settings)) if usual else {self.target(settings)}
        wanted = tuple(name for name in self.table.kinds if name in inputs and name not in taken)
        unwanted = tuple(
            name for name in self.table.kinds if (name in usual or name in settings.exclude) and name not in inputs
        )
        if wanted and (len(wanted) < len(unwanted) or not usual.issuperset(wanted)):
            return {"inputs": wanted, "exclude": None}
        return {"inputs": None, "exclude": unwanted}

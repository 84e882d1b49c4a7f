"""How a run's own table was read. New rows are read once, and this settles only what they leave open."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.names import nearly
from varimp_tui.data.read.header import Layout
from varimp_tui.data.read.notation import guess_decimal

_OF_LAYOUT = ("separator", "quote", "skip_lines", "header_rows")
_SAMPLED_CELLS = 20_000


@dataclass(frozen=True)
class Precedent:
    # The flags that the run was given, and some columns that it knows.
    flags: ReadingSettings = field(default_factory=ReadingSettings)
    names: tuple[str, ...] = ()
    # As its file was written, whether or not the user said so.
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None

    def sheet_among(self, names: Collection[str]) -> str | None:
        wanted = self.flags.sheet or ""
        is_there = nearly(wanted, names) or (wanted.isdecimal() and 0 < int(wanted) <= len(names))
        return wanted if wanted and is_there else None

    def decimal_of(self, cells: pl.Series, separator: str | None) -> str | None:
        """A file that parts its cells by commas, as the run's did not, hardly has its decimal commas either."""
        usual = None if separator == "," != self.separator else self.decimal
        return guess_decimal(cells.gather_every(1 + len(cells) // _SAMPLED_CELLS), separator, usual)

    def decimal_in(self, columns: Collection[pl.Series]) -> str | None:
        """Of the text in a source that has types."""
        texts = [column for column in columns if column.dtype == pl.String]
        samples = [column.head(1 + _SAMPLED_CELLS // len(texts)).alias("") for column in texts[:_SAMPLED_CELLS]]
        return self.decimal_of(pl.concat(samples), None) if texts else "point"

    def fitting(self, settings: ReadingSettings, lay_out: Callable[[ReadingSettings], Layout]) -> ReadingSettings:
        """With the run's flags, if by them the first lines have more of its names, or a row of units to skip."""
        own = {name: getattr(self.flags, name) for name in _OF_LAYOUT if getattr(settings, name) is None}
        if all(value is None for value in own.values()):
            return settings

        def merit(flags: ReadingSettings) -> tuple[int, int]:
            try:
                layout = lay_out(flags)
            except DataError:
                return -1, 0
            known = sum(bool(nearly(name, layout.names)) for name in self.names)
            return known, -1 if layout.skips_data else layout.top * bool(known and layout.header)

        return max(settings, settings.model_copy(update=own), key=merit)


NO_PRECEDENT = Precedent()

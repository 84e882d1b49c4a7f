"""From any source to a typed table."""

from pathlib import Path
from typing import Any

import polars as pl

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.builtin import find_builtin, make
from varimp_tui.data.kinds import guess_kind
from varimp_tui.data.table import Table


def read_table(source: Any, settings: ReadingSettings) -> Table:
    name, target = "table", None
    if isinstance(source, str | Path):
        name = str(source)
        if Path(source).is_file():
            source = pl.read_csv(source, infer_schema_length=None, null_values=["NA", "?", *settings.na], glob=False)
        elif found := find_builtin(name):
            source, target = make(found[0].name, found[1]), found[0].target
        else:
            raise DataError(f"{name}: there is no such file.")
    frame = pl.DataFrame(source).with_columns(
        pl.selectors.numeric().cast(pl.Float64).fill_nan(None), pl.selectors.string().replace("", None)
    )
    return Table(name, frame, {column.name: guess_kind(column, frame.width) for column in frame}, [], target)

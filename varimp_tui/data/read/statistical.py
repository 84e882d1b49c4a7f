"""The files of Stata, SPSS, SAS and R, with their value labels and codes for missing."""

import io
import re
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.core.text import first_line
from varimp_tui.data.names import find_sheet, quoted, quoted_list
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.frames import from_columns, from_memory
from varimp_tui.data.remarks import Remark

# How each kind of file starts: its program, and the function that reads it.
_STARTS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": ("Stata", "read_dta"),
    rb"\$FL[23]@\(#\)": ("SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
    rb"RD[XA][23]\n[XA]\n": ("R", "read_rda"),
    rb"X\n\0\0\0[\x02\x03]": ("R", "read_rds"),
}


def statistical_format(file: OpenFile) -> tuple[str, str] | None:
    return next((form for start, form in _STARTS.items() if re.match(start, file.start)), None)


def read_statistical(file: OpenFile, form: tuple[str, str], settings: ReadingSettings) -> Cells:
    program, function = form
    if not find_spec("rdata" if program == "R" else "pyreadstat"):
        raise DataError(
            f'it is a file of {program}, which needs an extra. Install it with: pip install "varimp-tui[stats]"'
        )
    content = io.BytesIO(file.whole())
    try:
        with warnings.catch_warnings(action="ignore"):
            return (_read_r if program == "R" else _read_labelled)(content, function, settings, file)
    except (DataError, UsageError, MemoryError):
        raise
    except Exception as error:  # Each of these parsers has its own ways to fail.
        cause = first_line(error)
        raise DataError(
            f"it starts as a file of {program} does, but cannot be read: {cause}. If it is whole, try --encoding."
        ) from None


def _read_labelled(content: io.BytesIO, function: str, settings: ReadingSettings, file: OpenFile) -> Cells:
    """The library leaves out the values that the file declares missing."""
    import pyreadstat

    def read(**options: Any) -> Any:
        content.seek(0)
        return getattr(pyreadstat, function)(content, output_format="polars", encoding=settings.encoding, **options)

    _, about = read(metadataonly=True)
    file.allowance.check(about.number_rows or 0, about.number_columns)
    frame, about = read()
    columns, labelled, partly = [], [], []
    for column in frame:
        labels = about.variable_value_labels.get(column.name, {})
        codes = column.drop_nulls().unique().sort().to_list() if labels else []
        named = [code for code in codes if code in labels]
        if named and (len(named) == len(codes) or column.dtype == pl.String):
            column = _with_labels(column, codes, labels, about.variable_measure.get(column.name) == "ordinal")
            labelled.append(column.name)
        elif named:
            said = (
                f"Read {quoted(column.name)} as numbers, since only some values have labels ({named[-1]:g} is "
                f"{quoted(labels[named[-1]])}). If one stands for missing, pass it to --na."
            )
            partly.append(Remark(said, column.name, "Only some values have labels in {} too."))
        columns.append((column.name, column))
    cells = from_columns(columns)
    if labelled:
        cells.notes.append(f"Read the value labels of {quoted_list(labelled)}.")
    cells.remarks += partly
    return cells


def _with_labels(column: pl.Series, codes: list[Any], labels: dict[Any, str], is_ordered: bool) -> pl.Series:
    names = [labels.get(code, code).strip() or str(code) for code in codes]
    # Codes that share a label are still told apart.
    names = [name if names.count(name) == 1 else f"{name} ({code})" for name, code in zip(names, codes, strict=True)]
    text = column.replace_strict(codes, names, default=None, return_dtype=pl.String)
    return text.cast(pl.Enum(names) if is_ordered else pl.Categorical)


def _read_r(content: io.BytesIO, function: str, settings: ReadingSettings, file: OpenFile) -> Cells:
    import pandas as pd
    import rdata

    def moments(unit: str) -> Any:
        return lambda values, _: pd.to_datetime(np.ma.masked_invalid(values.astype(float)).filled(np.nan), unit=unit)

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": moments("D"), "POSIXct": moments("s")}
    parsed = rdata.parser.parse_data(content.getvalue(), extension=".rds" if function == "read_rds" else ".rda")
    found = rdata.conversion.convert(parsed, classes, default_encoding=settings.encoding or "utf-8")
    objects = found if isinstance(found, dict) else {"": found}
    frames = {str(name): one for name, one in objects.items() if isinstance(one, pd.DataFrame)}
    if not frames:
        raise DataError("it holds no data frame. Save the table with saveRDS(as.data.frame(x), ...).")
    names = list(frames)
    wanted = settings.sheet or names[0]
    cells = from_memory(frames[find_sheet(wanted, names, "data frame", "file")])
    if len(names) > 1 and not settings.sheet:
        cells.notes.append(f"Read the data frame {quoted(wanted)}, not {quoted_list(names[1:])} (--sheet).")
    return cells

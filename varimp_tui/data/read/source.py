"""Any source to its cells. A file's format is told by its content, since names mislead and a pipe has none."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import in_source
from varimp_tui.core.paths import IN_MEMORY
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.examples.catalog import Builtin, find_builtin, make
from varimp_tui.data.read.arff import is_arff, read_arff
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.csv import read_delimited
from varimp_tui.data.read.file import OpenFile, open_file
from varimp_tui.data.read.frames import from_memory, read_json
from varimp_tui.data.read.precedent import NO_PRECEDENT, Precedent
from varimp_tui.data.read.statistical import read_statistical, statistical_format
from varimp_tui.data.read.text import TextFile

_ARROW_FORMATS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "an Arrow stream"}


def source_name(source: Any) -> str:
    return os.fsdecode(source) if isinstance(source, str | os.PathLike) else IN_MEMORY


def builtin_of(source: Any) -> tuple[Builtin, int] | None:
    """The built-in table that `source` names, and its seed. A file of that name comes first."""
    found = find_builtin(source) if isinstance(source, str) else None
    return None if found and Path(source).is_file() else found


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the source's name before the message of any `DataError`."""
    try:
        yield
    except DataError as error:
        raise DataError(in_source(source_name(source), error.message)) from None


def read_cells(source: Any, settings: ReadingSettings, precedent: Precedent = NO_PRECEDENT) -> Cells:
    if found := builtin_of(source):
        cells = from_memory(make(found[0].name, found[1]))
    elif isinstance(source, str | os.PathLike):
        path = os.path.expanduser(source_name(source))  # noqa: PTH111 (Path turns ./- into -)
        cells = _read_path(path, settings, precedent)
    else:
        cells = from_memory(source)
    if not cells.rows:
        raise DataError("it has no rows.")
    if cells.lines is None:
        cells.decimal = precedent.decimal_in(cells.columns.values())
    return cells


def _read_path(path: str, settings: ReadingSettings, precedent: Precedent) -> Cells:
    if path not in ("-", "") and os.path.isdir(path):  # noqa: PTH112 (Path's raises for what it may not look at)
        from varimp_tui.data.read.arrow import read_parquet_folder

        return read_parquet_folder(Path(path))
    with open_file(path) as file:
        return _read_file(file, settings, precedent)


def _read_file(file: OpenFile, settings: ReadingSettings, precedent: Precedent) -> Cells:
    if file.is_workbook:
        from varimp_tui.data.read.excel import read_workbook

        return read_workbook(file, settings, precedent)
    for magic, form in _ARROW_FORMATS.items():
        if file.start.startswith(magic) and b"\0" in file.start:
            from varimp_tui.data.read.arrow import read_arrow

            return read_arrow(file, form)
    if statistical := statistical_format(file):
        return read_statistical(file, statistical, settings, precedent)
    text = TextFile(file, settings.encoding, precedent.encoding)
    cells = _read_text(text, settings, precedent)
    cells.notes[:0], cells.encoding = text.notes, text.code_page
    return cells


def _read_text(text: TextFile, settings: ReadingSettings, precedent: Precedent) -> Cells:
    if is_arff(text):
        return read_arff(
            text,
            settings.model_copy(update={"skip_bad_lines": settings.skip_bad_lines or precedent.flags.skip_bad_lines}),
        )
    if re.match(r'\s*(?:(?:#|//|```).*\n)*(\[\s*)?\{\s*"', text.head):
        return read_json(text)
    if re.match(r"(?i)\s*(<!doctype|<html|<\?xml|%PDF-)", text.head):
        raise DataError("it is a web page or a document, not a table. Save the table as CSV.")
    return read_delimited(text, settings, precedent)

"""Parquet and Arrow, read by Arrow's own library, which knows every type and what pandas wrote beside the columns."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import see
from varimp_tui.core.resources import granted_cpus
from varimp_tui.core.text import first_line, visible
from varimp_tui.data.names import quoted, quoted_list
from varimp_tui.data.read.cells import Cells
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.frames import from_columns, in_zone
from varimp_tui.data.read.limits import Allowance
from varimp_tui.data.table import as_labels

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
# The months in each kind of pandas period that is counted in them. Periods count from the start of 1970.
_PERIOD_MONTHS = {"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}


def read_arrow(file: OpenFile, form: str) -> Cells:
    content = pa.BufferReader(whole := file.whole())
    with _explaining(f"it starts as {form} does, but"):
        if form == "Parquet":
            parquet = pq.ParquetFile(content)
            file.allowance.check(parquet.metadata.num_rows, parquet.metadata.num_columns)
            table = parquet.read()
        elif form == "Arrow":
            reader = pa.ipc.open_file(content)
            file.allowance.check(reader.count_rows(), len(reader.schema))
            table = reader.read_all()
        elif whole.endswith(_END_OF_STREAM):
            table = pa.ipc.open_stream(content).read_all()
        else:
            raise DataError(f"it starts as {form} does, but is cut short: it has no end mark. Copy it again.")
    return _cells_of(table)


def read_parquet_folder(path: Path) -> Cells:
    """All its files as one table. A folder named `site=A` gives its rows a column."""
    import pyarrow.dataset

    if not any(path.rglob("*.parq*")):
        raise DataError("it is a folder, and holds no Parquet files. Name a file in it.")
    with _explaining("it is a folder of Parquet files, but"):
        parts = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
        # By itself, it would take the first file's columns for all.
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        parts = pyarrow.dataset.dataset(path, schema, format="parquet", partitioning="hive")
        Allowance().check(parts.count_rows(), len(schema))
        return _cells_of(parts.to_table())


@contextmanager
def _explaining(lead: str) -> Iterator[None]:
    pa.set_cpu_count(granted_cpus())
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{lead} cannot be read: {first_line(error)}. If it was cut short, copy it again.") from None


def _cells_of(table: Any) -> Cells:
    pandas = table.schema.pandas_metadata or {}
    # Parquet keeps only categories of text as such.
    categories = {
        each["field_name"]: each for each in pandas.get("columns", ()) if each["pandas_type"] == "categorical"
    }
    columns, notes = [], []
    for field, values in zip(table.schema, table.columns, strict=True):
        try:
            if field.name in categories and not pa.types.is_dictionary(field.type):
                values = _as_category(values, (categories[field.name]["metadata"] or {}).get("ordered", False))
            columns.append((field.name, _series(field, values)))
        except (pa.ArrowException, pl.exceptions.PolarsError, ValueError) as error:
            notes.append(f"Skipped {quoted(field.name)}, of the type {visible(str(field.type))}: {first_line(error)}.")
    cells = from_columns(columns)
    cells.aside = [name for name in pandas.get("index_columns", ()) if isinstance(name, str) and name in cells.columns]
    if cells.aside:
        notes.append(f"Set aside as the file's pandas index: {quoted_list(cells.aside)}" + see("kind"))
    cells.notes += notes
    return cells


def _as_category(values: Any, is_ordered: bool) -> Any:
    levels = values.drop_null().unique().sort()
    return pa.chunked_array(
        [pa.DictionaryArray.from_arrays(pc.index_in(values, levels).combine_chunks(), levels, ordered=is_ordered)]
    )


def _series(field: Any, values: Any) -> pl.Series:
    kind, metadata = values.type, field.metadata or {}
    if isinstance(kind, pa.BaseExtensionType):
        # A library that is loaded has claimed it. Otherwise the field says what it is.
        metadata = {b"ARROW:extension:name": kind.extension_name.encode()}
        if isinstance(kind, pa.ExtensionType):
            metadata[b"ARROW:extension:metadata"] = kind.__arrow_ext_serialize__()
        values = pa.chunked_array([chunk.storage for chunk in values.chunks], kind := kind.storage_type)
    extension = metadata.get(b"ARROW:extension:name")
    if extension == b"pandas.period":
        return _periods(_plain(values), json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    if extension == b"arrow.uuid":
        return _plain(values.cast(pa.binary())).bin.encode("hex")
    if pa.types.is_dictionary(kind):
        return _category(values, metadata)
    if pa.types.is_decimal(kind) and (kind.scale or kind.precision > 38):
        return _plain(values.cast(pa.string())).cast(pl.Float64)
    if pa.types.is_timestamp(kind) and kind.tz:
        try:
            return in_zone(_plain(values.cast(pa.timestamp(kind.unit))), kind.tz)
        except pl.exceptions.PolarsError:
            # Polars has no zone such as +05:30. As text, each cell has its offset.
            return _plain(values.cast(pa.string()))
    return _plain(values)


def _plain(values: Any) -> pl.Series:
    try:
        return pl.Series(values)
    except pl.exceptions.PanicException as error:
        raise ValueError(str(error)) from None


def _category(values: Any, metadata: dict[bytes, bytes]) -> pl.Series:
    """Polars marks an Enum in its own way."""
    levels = [chunk.dictionary for chunk in values.unify_dictionaries().chunks][:1]
    labels = as_labels(_plain(values.cast(values.type.value_type)))
    if levels and (values.type.ordered or any(key.startswith(b"_PL_ENUM") for key in metadata)):
        return labels.cast(pl.Enum(as_labels(_plain(levels[0])).drop_nulls()))
    return labels.cast(pl.Categorical)


def _periods(counts: pl.Series, frequency: str) -> pl.Series:
    """Each as its first day; those of other lengths as their numbers, which are in proportion to time."""
    counts = counts.set(counts == -(2**63), None)
    if frequency in _PERIOD_MONTHS:
        months = counts * _PERIOD_MONTHS[frequency]
        return pl.select(pl.date(pl.lit(1970 + months // 12), pl.lit(months % 12 + 1), 1)).to_series()
    return counts.cast(pl.Int32).cast(pl.Date) if frequency == "D" else counts

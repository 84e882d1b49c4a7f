"""One typed table, written to every format that can be written."""

import datetime
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import rdata
import xlsxwriter
from rdata.conversion import convert_python_to_r_data
from rdata.conversion.to_r import build_r_list, build_r_object
from rdata.parser import RObjectType

SHEET_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODS_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)


def as_shown(frame):
    """For formats that have neither zones nor single precision: what a person would see, and type into them."""
    single = pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)
    return frame.with_columns(single, pl.col(pl.Datetime(time_zone="*")).dt.replace_time_zone(None))


def write_xlsx(frame, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in SHEET_FORMATS.items()}
        for row, cells in enumerate([frame.columns, *as_shown(frame).rows()]):
            for at, cell in enumerate(cells):
                sheet.write(row, at, cell, formats.get(type(cell)))


def ods_cell(cell, more=""):
    if cell is None:
        return "<table:table-cell/>"
    if isinstance(cell, datetime.time):
        cell = datetime.timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(int(cell.total_seconds()), 60)
        value = f'"time" office:time-value="PT{minutes // 60:02}H{minutes % 60:02}M{seconds:02}S"'
    elif isinstance(cell, datetime.date):
        value = f'"date" office:date-value="{cell.isoformat()}"'
    elif isinstance(cell, bool):
        value = f'"boolean" office:boolean-value="{str(cell).lower()}"'
    else:
        value = '"string"' if isinstance(cell, str) else f'"float" office:value="{cell}"'
    return f"<table:table-cell {more} office:value-type={value}><text:p>{escape(str(cell))}</text:p></table:table-cell>"


def write_ods_markup(rows, path):
    """A row is the markup of its cells, or a number of empty rows."""
    table = "".join(
        f"<table:table-row>{row}</table:table-row>"
        if isinstance(row, str)
        else f'<table:table-row table:number-rows-repeated="{row}"><table:table-cell/></table:table-row>'
        for row in rows
    )
    body = f'<office:spreadsheet><table:table table:name="Sheet1">{table}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", ODS)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        content = f"<office:document-content {ODS_SPACES}><office:body>{body}</office:body></office:document-content>"
        archive.writestr("content.xml", content)


def write_ods(frame, path):
    write_ods_markup(["".join(map(ods_cell, row)) for row in [frame.columns, *as_shown(frame).rows()]], path)


def r_vector(values, **attributes):
    """With R's attributes, in whose names _ stands for a full stop. `kind` is its class."""
    vector = values if hasattr(values, "info") else convert_python_to_r_data(values).object
    pairs = [
        (r_symbol({"kind": "class"}.get(name, name)), value if hasattr(value, "info") else r_vector(np.array(value)))
        for name, value in attributes.items()
    ]
    return build_r_object(
        vector.info.type,
        value=vector.value,
        attributes=build_r_list(pairs) if pairs else None,
        is_object="kind" in attributes,
    )


def r_symbol(name):
    return build_r_object(RObjectType.SYM, value=r_vector(np.array([name])).value[0])


def write_r_frame(columns, path):
    content = convert_python_to_r_data(0)
    rows = {"row.names": np.arange(1, len(next(iter(columns.values())).value) + 1, dtype=np.int32)}
    frame = build_r_object(RObjectType.VEC, value=list(columns.values()))
    frame = r_vector(frame, names=list(columns), kind=["data.frame"], **rows)
    rdata.unparser.unparse_file(path, rdata.parser.RData(content.versions, content.extra, frame))


def write_rds(frame, path):
    def vector(column):
        kind, ticks = column.dtype, column.to_physical().cast(pl.Float64, strict=False).to_numpy()
        if kind == pl.Datetime:
            return r_vector(ticks / 1e6, kind=["POSIXct", "POSIXt"], tzone=[kind.time_zone or "UTC"])
        if kind == pl.Duration:
            return r_vector(ticks / 60e6, kind=["difftime"], units=["mins"])
        if kind == pl.Time:
            return r_vector(ticks / 1e9, kind=["hms", "difftime"], units=["secs"])
        if kind == pl.Boolean:
            return r_vector(np.ma.array(ticks == 1, mask=np.isnan(ticks)))
        if kind == pl.String:
            return r_vector(np.array(column.to_list(), dtype=object))
        return (
            r_vector(ticks, kind=["Date"])
            if kind == pl.Date
            else r_vector(as_shown(column.to_frame()).to_series().cast(pl.Float64).to_numpy())
        )

    write_r_frame({column.name: vector(column) for column in frame}, path)


def write_sav(frame, path):
    """SPSS counts seconds, from 1582 for a date."""
    columns, formats = {}, {}
    for column in as_shown(frame):
        if column.dtype.is_temporal():
            formats[column.name] = {pl.Date: "DATE11", pl.Time: "TIME8", pl.Duration: "DTIME14"}.get(
                column.dtype.base_type(), "DATETIME20"
            )
            ticks = column.to_physical().cast(pl.Int64)
            seconds = (
                ticks * 86400 if column.dtype == pl.Date else ticks // (10**9 if column.dtype == pl.Time else 10**6)
            )
            column = (seconds + 12219379200 * formats[column.name].startswith("DATE")).alias(column.name)
        columns[column.name] = (
            column.fill_null("").to_list() if column.dtype == pl.String else column.cast(pl.Float64).to_numpy()
        )
    pyreadstat.write_sav(pd.DataFrame(columns), path, variable_format=formats)


def as_text(frame):
    """Polars writes no durations to CSV."""
    return frame.with_columns(pl.col(pl.Duration).dt.to_string("iso"))


WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "stream": pl.DataFrame.write_ipc_stream,
    "pandas.parquet": lambda frame, path: frame.to_pandas().to_parquet(path),
    "csv": lambda frame, path: as_text(frame).write_csv(path),
    "european.csv": lambda frame, path: as_text(frame).write_csv(path, separator=";", decimal_comma=True),
    "pandas.csv": lambda frame, path: frame.to_pandas().to_csv(path, index=False),
    "jsonl": pl.DataFrame.write_ndjson,
    "json": pl.DataFrame.write_json,
    "xlsx": write_xlsx,
    "ods": write_ods,
    "rds": write_rds,
    "sav": write_sav,
}


def every_source(frame, folder):
    for name, write in WRITERS.items():
        write(frame, path := folder / f"table.{name}")
        yield name, path
    yield "polars", frame
    yield "pandas", frame.to_pandas()
    yield "pandas on arrow", frame.to_pandas(use_pyarrow_extension_array=True)
    yield "lists", frame.with_columns(pl.col(pl.Float32).cast(pl.String)).to_dict(as_series=False)

import bz2
import datetime
import gzip
import io
import lzma
import sys
import zipfile
from collections import Counter
from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from varimp_tui.core.errors import DataError, UsageError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.read import limits, text

COLUMNS = {"x": [1.23456789012345e-11, None, 3.0], "kind": ["a b", "c", "a b"], "y": [1.0, 2.0, 4.0]}
CSV = pl.DataFrame(COLUMNS).write_csv().encode()
ARFF = b"""% remark
@RELATION r
@attribute x numeric
@attribute 'kind' {'a b', c}
@attribute y real
@data
1.23456789012345e-11,'a b',1
% it's a remark
?, c, 2
3,'a b',4
"""


def written(method):
    out = io.BytesIO()
    getattr(pl.DataFrame(COLUMNS), method)(out)
    return out.getvalue()


def zipped(*names):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CSV)
    return out.getvalue()


FORMATS = {
    "gz": gzip.compress(CSV),
    "bz2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped("t.csv", "__MACOSX/._t.csv"),
    "arff": ARFF,
    **{name: written(f"write_{name}") for name in ("parquet", "ipc", "ipc_stream", "ndjson", "json", "excel")},
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_known_by_its_content(read, monkeypatch, name):
    assert read(FORMATS[name]).frame.to_dict(as_series=False) == COLUMNS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS[name])))
    assert read_table("-", ReadingSettings()).frame.to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_refused(read, name):
    with pytest.raises(DataError, match=r"cut short|damaged|line 3 is not valid"):
        read(FORMATS[name][: -3 if name in ("arff", "ndjson") else -25])


def test_files_that_are_not_one_table(read, saved, tmp_path):
    with pytest.raises(DataError, match=r'"a\.csv" and "b\.csv"'):
        read(zipped("a.csv", "b.csv"))
    with pytest.raises(DataError, match="is a folder, and holds no Parquet"):
        read_table(tmp_path, ReadingSettings())
    assert read_table(saved(CSV, "r[1].csv"), ReadingSettings()).rows == 3
    with pytest.raises(DataError, match=r'no such file. Did you mean ".*r\[1\].csv"'):
        read_table(tmp_path / "r1.csv", ReadingSettings())


def test_a_workbook_with_sheets_titles_and_late_text(read):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet("Trial")
        sheet.write(1, 1, "Results")
        sheet.write_row(3, 1, ["day", "x"])
        for row in range(1200):
            sheet.write(4 + row, 1, datetime.date(2024, 1, 1 + row % 28), book.add_format({"num_format": "d/m/yy"}))
            sheet.write(4 + row, 2, "lost" if row == 1100 else row / 7)
        book.add_worksheet("Other").write_column(0, 0, ["z", 1, 2])
    table = read(out.getvalue())
    assert table.kinds == {"day": "date", "x": "number"}
    assert '"lost" on line 1105' in table.notes[-1]
    assert list(read(out.getvalue(), sheet="other").kinds) == list(read(out.getvalue(), sheet="3").kinds) == ["z"]
    with pytest.raises(UsageError, match='"Trial"'):
        read(out.getvalue(), sheet="Trail")


def test_tables_in_memory():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], dtype="Int64"),
            "on": [True, False, True],
            "size": pd.Categorical(["L", None, "S"], ["S", "L"], ordered=True),
            "day": pd.to_datetime(["2024-01-01", None, "2024-01-03"]),
            "mixed": [1.5, None, "2"],
        }
    )
    table = read_table(frame, ReadingSettings())
    assert table.kinds == {"0": "number", "on": "number", "size": "ordinal", "day": "date", "mixed": "number"}
    assert [column.null_count() for column in table.frame] == [1, 0, 1, 1, 1]
    assert table.orders == {"size": ("S", "L")}
    assert read_table({"a": np.array([b"x", b"y"])}, ReadingSettings()).frame["a"].to_list() == ["x", "y"]
    assert list(read_table(np.eye(3), ReadingSettings()).kinds) == ["x1", "x2", "x3"]
    with pytest.raises(DataError, match='"b" has 1 value'):
        read_table({"a": [1, 2], "b": [1]}, ReadingSettings())
    with pytest.raises(DataError, match="a dict of arrays"):
        read_table(7, ReadingSettings())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_table_too_large_for_memory_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "free_memory", lambda: 1_000_000)
    with pytest.raises(DataError, match="GB of memory"):
        read(pack(b"a,b\n" + b"1,2\n" * 200_000))


def test_limits_on_rows_and_columns(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 10)
    monkeypatch.setattr(limits, "MOST_COLUMNS", 2)
    with pytest.raises(DataError, match="rows, and the limit is 10"):
        read("a,b\n" + "1,2\n" * 20)
    with pytest.raises(DataError, match="3 columns"):
        read(FORMATS["parquet"])


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "LONGEST_LINE", 2 * text.HEAD)
    with pytest.raises(DataError, match="a line has more"):
        read(gzip.compress(b"1," * 2 * text.HEAD))


@pytest.mark.parametrize(
    ("name", "shape", "numbers", "note"),
    [
        ("worldbank_fertility.csv", (264, 61), 55, "4 lines above"),
        ("airquality_uci.csv", (2000, 15), 13, "Read -200 as a code"),
        ("yacht_no_header.dat", (308, 7), 7, "No header"),
        ("winequality-red.csv", (1599, 12), 12, "semicolons"),
        ("Auto.data", (397, 9), 8, '"?"'),
        ("Advertising_r_write_csv.csv", (200, 5), 4, ""),
        ("tharandt_units_row.txt", (3000, 12), 11, "Read -9999 as a code"),
        ("vicell_utf16.csv", (10, 33), 12, "UTF-16"),
        ("ENB2012_data.xlsx", (768, 10), 10, "--sheet"),
        ("autoMpg.arff", (398, 8), 5, '"?"'),
    ],
)
def test_files_as_their_owners_saved_them(shared_data, name, shape, numbers, note):
    table = read_table(shared_data / "messy" / name, ReadingSettings())
    assert (table.frame.shape, Counter(table.kinds.values())["number"]) == (shape, numbers)
    assert note in " ".join(table.notes)


def test_a_spreadsheets_time_of_day_has_no_date(read):
    content = io.BytesIO()
    pl.DataFrame({"at": [time(9, 30), time(17)], "y": [1, 2]}).write_excel(content)
    assert read(content.getvalue()).column("at").to_list() == ["09:30:00", "17:00:00"]


def test_json_objects_of_cells_are_aligned_by_their_keys(read):
    table = read('{"a": {"0": 1, "1": 2, "2": 3}, "b": {"2": 30, "0": 10, "3": 40}}')
    assert table.frame.rows() == [(1, 10), (2, None), (3, 30), (None, 40)]


def test_a_backslash_may_part_the_cells(read):
    assert read('a\\b\n1\\"x y"\n2\\"z\n3\\"w"\n', separator="\\").labels("b").to_list() == ["x y", '"z', "w"]


def test_a_quote_may_part_the_cells(read):
    assert read("a'b\n1'2\n3'5\n", separator="'", quote="single").frame.rows() == [(1, 2), (3, 5)]

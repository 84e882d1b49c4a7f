"""Files that say what their columns are: Parquet, Arrow, workbooks, ARFF, and those of statistical programs."""

import datetime
import decimal
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
import xlsxwriter

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.prepare.training_rows import prepare
from varimp_tui.data.read import statistical

Y = np.arange(12.0) ** 2 % 7 + 0.5
GRADES = ["low", "medium", "high"]


def opened(path, **settings):
    return read_table(path, make_settings(settings))


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
def test_pandas_categories_and_indexes_are_as_the_file_says(tmp_path, write):
    frame = pd.DataFrame(
        {
            "machine": pd.Categorical([10, 30, 20] * 4),
            "grade": pd.Categorical(GRADES[::-1] * 4, GRADES, ordered=True),
            "month": pd.period_range("2020-01", periods=12, freq="M"),
            "when": pd.date_range("2024-01-01 08:00", periods=12, freq="D", tz="UTC+05:30"),
            "y": Y,
        },
        index=pd.Index(np.arange(12) ** 2 + 500, name="key"),
    )
    getattr(frame, write)(tmp_path / "table")
    table = opened(tmp_path / "table")
    assert list(table.kinds.values()) == ["category", "ordinal", "date", "date", "number", "identifier"]
    assert table.orders == {"grade": tuple(GRADES)} and table.labels("machine")[1] == "30"
    assert table.labels("month")[1] == "2020-02-01" and table.labels("when")[0].startswith("2024-01-01 08:00")
    assert opened(tmp_path / "table", kind="key=number").kinds["key"] == "number"


def test_rare_types_are_read_or_skipped_with_their_cause(tmp_path):
    wide = pa.array([decimal.Decimal(f"{value}5") for value in Y], pa.decimal256(50, 2))
    spans = pa.array([(1, 2, 3)] * 12, pa.month_day_nano_interval())
    with pa.ipc.new_file(tmp_path / "t", (columns := pa.table({"z": wide, "span": spans, "y": Y})).schema) as file:
        file.write(columns)
    table = opened(tmp_path / "t")
    assert table.numbers("z") == pytest.approx(Y + 0.05) and "span" in " ".join(table.notes)


def test_a_polars_enum_keeps_its_order(tmp_path):
    pl.DataFrame({"grade": pl.Series(GRADES[::-1] * 4, dtype=pl.Enum(GRADES)), "y": Y}).write_parquet(tmp_path / "t")
    assert opened(tmp_path / "t").orders == {"grade": tuple(GRADES)}


def test_a_partitioned_folder_is_one_table(tmp_path):
    pq.write_to_dataset(pa.table({"site": ["A", "B"] * 6, "y": Y}), tmp_path / "parts", ["site"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    table = opened(tmp_path / "parts")
    assert table.kinds == {"y": "number", "site": "category"} and sorted(table.numbers("y")) == sorted(Y)


def workbook(fill, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, **options}) as book:
        fill(book, book.add_worksheet())
    return out.getvalue()


@pytest.mark.parametrize("date_1904", [False, True])
def test_durations_are_hours_and_dates_are_dates_in_either_epoch(read, date_1904):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["day", "start", "took", "y"])
        for row, y in enumerate(Y, 1):
            sheet.write_datetime(row, 0, datetime.date(2024, 1, row), book.add_format({"num_format": "yyyy-mm-dd"}))
            sheet.write_number(row, 1, row / 24, book.add_format({"num_format": "hh:mm"}))
            sheet.write_number(row, 2, row / 4, book.add_format({"num_format": "[h]:mm:ss"}))
            sheet.write_number(row, 3, y)

    table = read(workbook(fill, date_1904=date_1904))
    assert table.frame.row(4) == ("2024-01-05", "05:00:00", 30.0, Y[4])


def test_a_newer_error_cell_is_missing(read):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["a", "y"])
        sheet.write_column(1, 0, Y)
        sheet.write_column(1, 1, Y[::-1])
        sheet.write_formula(3, 0, "=NA()", None, "#N/A")

    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(fill))) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#N/A", b"#SPILL!"))
    assert np.flatnonzero(read(out.getvalue()).missing("a")).tolist() == [2]


def test_merged_cells_hold_for_all_that_they_span_but_a_title_is_a_title(read):
    def fill(book, sheet):
        sheet.merge_range(0, 1, 0, 5, "Plant trial")
        sheet.merge_range(1, 1, 2, 1, "site")
        sheet.merge_range(1, 2, 1, 3, "temp")
        sheet.merge_range(1, 4, 1, 5, "flow")
        sheet.write_row(2, 2, ["in", "out", "in", "out"])
        sheet.merge_range(3, 1, 8, 1, "P")
        sheet.merge_range(9, 1, 14, 1, "Q")
        for column in range(2, 6):
            sheet.write_column(3, column, Y * column)

    table = read(workbook(fill))
    assert table.frame.columns == ["site", "temp in", "temp out", "flow in", "flow out"]
    assert table.labels("site").to_list() == ["P"] * 6 + ["Q"] * 6


@pytest.mark.parametrize("separator", [",", "\t", " , "])
def test_arff_by_its_own_rules(read, separator):
    rows = [
        ["1.5", '"p q"', "01/02/2024", "3 % checked"],
        ["?", "'r, 5%'", "02/02/2024", "4", "{2}"],
        ["2.5", "NA", "03/02/2024", "5"],
        ["3.5", "Abc", "?", "7"],
        ["4.5", "ABC", "04/02/2024", "1"],
        ["5.5", "'?'", "05/02/2024", "2"],
        ["6.5", "'it\\'s'", "06/02/2024", "9"],
        ["7.5", "?", "07/02/2024", "8"],
    ]
    top = "@relation r\n@attribute a real\n@attribute k {x}\n"
    top += '@attribute d date "dd/MM/yyyy"\n@attribute y real\n@data\n% c\n'
    table = read(top + "".join(separator.join(row) + "\n" for row in rows))
    assert table.labels("k").to_list() == ["p q", "r, 5%", "NA", "Abc", "ABC", "?", "it's", None]
    assert (table.labels("d")[0], table.numbers("y")[0], table.lines[0]) == ("2024-02-01", 3, 8)
    data = prepare(table, make_settings(target="y")).data
    assert data.weights[1] == pytest.approx(2 * data.weights[0]) and "weight" not in data.names


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_and_missing_codes(tmp_path, write):
    frame = pd.DataFrame({"sex": [1, 2, 2] * 4, "age": [30, 41, 99, *range(20, 29)], "y": Y})
    extra = {"missing_ranges": {"y": [float(Y[0])]}} if write is pyreadstat.write_sav else {}
    write(
        frame, tmp_path / "t", variable_value_labels={"sex": {1: "Male", 2: "Female"}, "age": {99: "refused"}}, **extra
    )
    table = opened(tmp_path / "t")
    assert table.labels("sex")[:2].to_list() == ["Male", "Female"] and table.kinds["age"] == "number"
    assert '99 is "refused"' in " ".join(table.notes) and table.missing("y")[0] == bool(extra)


def test_sas_and_r_files(tmp_path):
    frame = pd.DataFrame({"grade": pd.Categorical(GRADES * 4), "y": Y})
    pyreadstat.write_xport(frame.astype({"grade": str}), tmp_path / "sas")
    rdata.write_rds(tmp_path / "rds", frame)
    rdata.write_rda(tmp_path / "rda", {"first": frame.head(4), "second": frame})
    for table in (opened(tmp_path / "sas"), opened(tmp_path / "rds"), opened(tmp_path / "rda", sheet="second")):
        assert table.kinds == {"grade": "category", "y": "number"} and table.numbers("y").tolist() == Y.tolist()


def test_without_the_extra_the_message_says_how_to_get_it(read, monkeypatch):
    with pytest.raises(DataError, match=r"starts as a file of SPSS does, but cannot be read: .+"):
        read(b"$FL2@(#) SPSS DATA FILE\0\0")
    monkeypatch.setattr(statistical, "find_spec", lambda name: None)
    with pytest.raises(DataError, match=r'pip install "varimp-tui\[stats\]"'):
        read(b"$FL2@(#) SPSS DATA FILE\0\0")

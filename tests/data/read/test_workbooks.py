import datetime
import struct
import subprocess
import sys

import numpy as np
import pytest

from tests.data.read.test_typed import Y, opened, workbook
from tests.data.sources import ods_cell, write_ods_markup
from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.dates import dates_in
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load

CAPPED = """
import resource, sys
from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.table import read_table
import psutil
read_table(sys.argv[1], ReadingSettings())
cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[2:]:
    try:
        print(read_table(path, ReadingSettings()).rows)
    except DataError as error:
        print(error)
"""


def sheet_of(cells, code=None, more=None, **options):
    """A column "a" in this number format, beside "y"."""

    def fill(book, sheet):
        sheet.write_row(0, 0, ["a", "y"])
        sheet.write_column(1, 0, cells, book.add_format({"num_format": code}) if code else None)
        sheet.write_column(1, 1, Y[: len(cells)])
        if more:
            more(book, sheet)

    return workbook(fill, **options)


def test_timestamps_may_include_a_midnight(read):
    table = read(sheet_of([25569 + hours / 24 for hours in (23, 24, 25)], "yyyy-mm-dd hh:mm"))
    assert dates_in(table, "a") * 24 == pytest.approx([23, 24, 25])


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_time_of_a_day_or_more_is_a_duration(read, date_1904):
    assert read(sheet_of([0.25, 1, 1.5], "h:mm", date_1904=date_1904)).numbers("a").tolist() == [6, 24, 36]


def test_durations_and_booleans_keep_their_meaning_beside_text(read):
    np.testing.assert_equal(read(sheet_of([0.25, "n/a", 0.5], "[h]:mm")).numbers("a"), [6, np.nan, 12])
    np.testing.assert_equal(read(sheet_of([True, "NA", False, "TRUE"])).numbers("a"), [1, np.nan, 0, 1])


def test_text_has_the_decimal_mark_of_its_sheet_and_a_number_is_itself(read):
    def prices(book, sheet):
        sheet.write_column(0, 2, ["price", "1,12", "8,5", 1.234, "3"])

    table = read(sheet_of(["1.002", "917", "3.884", 2.125], more=prices))
    assert table.numbers("a").tolist() == [1002, 917, 3884, 2.125]
    assert table.numbers("price").tolist() == [1.12, 8.5, 1.234, 3]


def test_a_percentage_in_new_rows_is_on_the_scale_of_the_run(saved):
    book = saved(sheet_of([0.41, 0.07, 0.9], "0%"), "table.xlsx")
    text = saved("a,y\n41%,1\n7%,2\n90%,4\n")
    for trained, expected in (book, [0.41, 0.07, 0.9]), (text, [41, 7, 90]):
        recipe = load(trained, make_settings(target="y")).recipe
        assert [apply_recipe(recipe, new).x[:, 0].tolist() for new in (book, text)] == [expected] * 2
    literal = saved(sheet_of([41, 7, 90], '0"%"'), "literal.xlsx")
    assert apply_recipe(recipe, literal).x[:, 0].tolist() == [41, 7, 90]


def test_ods_has_merged_cells_and_durations(tmp_path):
    rows = ["".join(map(ods_cell, ["site", "took", "y"]))]
    for row, y in enumerate(Y):
        site = "<table:covered-table-cell/>" if row % 6 else ods_cell("PQ"[row // 6], 'table:number-rows-spanned="6"')
        rows.append(site + ods_cell(datetime.timedelta(hours=5 * row)) + ods_cell(y))
    write_ods_markup([*rows, 1_000_000], tmp_path / "t")
    table = opened(tmp_path / "t")
    assert table.labels("site").to_list() == ["P"] * 6 + ["Q"] * 6
    assert table.numbers("took").tolist() == list(range(0, 60, 5))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_far_cell_is_refused_or_read_in_little_memory(saved, tmp_path):
    def with_stray(place, cell="x"):
        return saved(
            sheet_of(Y, more=lambda book, sheet: sheet.write(place, cell, book.add_format({"bold": True}))), place
        )

    far = '<table:table-cell table:number-columns-repeated="999"/>' + ods_cell("x")
    write_ods_markup([ods_cell("a") + ods_cell("y"), ods_cell(1) + ods_cell(2), 899_997, far], tmp_path / "ods")
    paths = [*map(with_stray, ["C2", "Z1048576", "XFD5000", "XFD1048576", "Z20000"]), with_stray("XFD99999", None)]
    command = [sys.executable, "-c", CAPPED, *paths, tmp_path / "ods"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.partition("the cell ")[2].partition(",")[0] or line for line in said] == [
        *("Z1048576", "XFD5000", "XFD1048576", "12", "12", "ALL900000")
    ]


def test_an_xls_sheet_that_states_a_far_cell_is_refused(read):
    sheet = b"\x09\x08\x10\x00\x00\x06\x10\x00" + bytes(12) + struct.pack("<HHIIHHH", 0x200, 14, 0, 65536, 0, 256, 0)
    with pytest.raises(DataError, match="as far as the cell IV65536"):
        read(b"\xd0\xcf\x11\xe0" + sheet)

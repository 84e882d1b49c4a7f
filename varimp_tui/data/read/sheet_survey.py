"""What a workbook's own markup tells that the library does not: far cells, percentages, and the merged cells of ods.

The library takes memory for every cell up to the farthest, and ends the process if there is none. So this comes first.
"""

import posixpath
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from xml.etree import ElementTree

from varimp_tui.core.errors import DataError
from varimp_tui.data.names import column_letters
from varimp_tui.data.read.limits import MOST_COLUMNS, MOST_EMPTY_CELLS, Allowance

# Row and column, from 0.
Place = tuple[int, int]

_BYTES_FOR_CELL = 32
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?:\w+:)?(?:v|is|f)\b')
_ODS_SHEET_OR_ROW = re.compile(rb"<table:table(?:\s|-row\b([^>]*)>)")
_ODS_REPEATS = re.compile(rb'number-columns-repeated="(\d+)"')
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")
_ODS_VALUE = b"office:value-type="
# The start of a worksheet in xls, and then its DIMENSIONS record.
_XLS_SHEET = re.compile(rb"\x09\x08\x10\x00\x00\x06\x10\x00.{12,40000}?\x00\x02\x0e\x00(.{12})\x00\x00", re.DOTALL)


@dataclass
class Survey:
    # For each column, how many of its cells are shown as percentages.
    percentages: Counter[int] = field(default_factory=Counter)
    # The first and last cell of each.
    merges: list[tuple[Place, Place]] = field(default_factory=list)
    # Whether to ask the library for those, which then parses the sheet twice.
    may_merge: bool = True


def survey_xlsx(archive: zipfile.ZipFile, sheet: int, allowance: Allowance) -> Survey:
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def elements(member: str, path: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(members[member])).findall(path) if member in members else []

    targets = {each.get("Id"): each.get("Target", "") for each in elements("xl/_rels/workbook.xml.rels", "*")}
    links = [
        link for each in elements("xl/workbook.xml", "{*}sheets/*") for key, link in each.items() if key.endswith("id")
    ]
    target = targets.get(links[sheet], "") if sheet < len(links) else ""
    if (member := posixpath.normpath(posixpath.join("/xl", target.removeprefix("xl/")))[1:].lower()) not in members:
        return Survey()
    markup = archive.read(members[member])
    if _may_be_far(markup):
        cells = ((int(found[2]) - 1, _position(found[1])) for found in _FILLED_CELL.finditer(markup))
        _check_near(cells, sheet + 1, allowance)
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in elements("xl/styles.xml", "{*}numFmts/*")}
    codes = {"9": "0%", "10": "0.00%", **own}
    shown = [codes.get(each.get("numFmtId"), "") for each in elements("xl/styles.xml", "{*}cellXfs/*")]
    styles = "|".join(str(at) for at, code in enumerate(shown) if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code))
    found = re.findall(rf' r="([A-Z]+)\d+"[^>]* s="(?:{styles})"[^>]*(?<!/)>'.encode(), markup) if styles else []
    percentages = Counter({_position(letters): cells for letters, cells in Counter(found).items()})
    return Survey(percentages, may_merge=not member.endswith(".xml") or b"mergeCell" in markup)


def survey_ods(archive: zipfile.ZipFile, allowance: Allowance) -> list[Survey]:
    """Of every sheet, since the library loads them all."""
    markup, sheets = archive.read("content.xml"), list[list[tuple[re.Match[bytes], int]]]()
    for tag, after in pairwise([*_ODS_SHEET_OR_ROW.finditer(markup), None]):
        assert tag
        if tag[1] is None:
            sheets.append([])
        elif sheets:
            sheets[-1].append((tag, after.start() if after else len(markup)))
    return [_ods_sheet(markup, rows, number, allowance) for number, rows in enumerate(sheets, 1)]


def check_xls(content: bytes) -> None:
    """Its sheets state their extent, with the cells that are only formatted. Each of the others takes some bytes."""
    for number, found in enumerate(_XLS_SHEET.finditer(content), 1):
        _, rows, left, right = struct.unpack("<IIHH", found[1])
        if rows * (right - left) > MOST_EMPTY_CELLS + len(content):
            raise _too_far(number, (rows - 1, right - 1))


def _position(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1


def _may_be_far(markup: bytes) -> bool:
    """A quick look for any cell, if only a formatted one, in a column that so many rows would make too costly."""
    last = re.match(rb' r="[A-Z]*(\d+)', markup[(at := markup.rfind(b' r="')) : at + 20])
    allowed = (MOST_EMPTY_CELLS // 2 + len(markup) // 16) // max(1, int(last[1]) if last else 1)
    letters = column_letters(allowed)
    beyond = f"[A-Z]{{{len(letters) + 1}}}|(?![A-{letters[0]}])[A-Z]{{{len(letters)}}}"
    return re.search(f' r="(?:{beyond})'.encode(), markup) is not None


def _check_near(cells: Iterator[Place], sheet: int, allowance: Allowance, columns_used: int = 0) -> None:
    """`cells` has one in every row that has any, and the outermost."""
    rows, columns = dict[int, int](), dict[int, int]()
    for row, column in cells:
        rows[row], columns[column] = column, row
    if not rows:
        return
    height, width, used = max(rows) + 1, max(columns) + 1 - min(columns), max(columns_used, len(columns))
    if height * width - 2 * len(rows) * used > MOST_EMPTY_CELLS:
        is_below = height / len(rows) > width / used
        raise _too_far(sheet, (height - 1, rows[height - 1]) if is_below else (columns[max(columns)], max(columns)))
    allowance.check(height, width, size=_BYTES_FOR_CELL * height * width)


def _too_far(sheet: int, place: Place) -> DataError:
    return DataError(
        f"its sheet {sheet} reaches as far as the cell {column_letters(place[1])}{place[0] + 1}, and has more than the "
        f"limit of {MOST_EMPTY_CELLS:,} empty cells on the way. Delete what lies outside the table."
    )


def _ods_sheet(markup: bytes, tags: list[tuple[re.Match[bytes], int]], number: int, allowance: Allowance) -> Survey:
    """`tags` open its rows, each with where that ends."""
    survey, widths, row, used, longest = Survey(), dict[range, int](), 0, 0, 0
    for tag, end in tags:
        rows = range(row, row := row + _count(tag[1], b"rows-repeated"))
        if (last := markup.rfind(_ODS_VALUE, tag.end(), end)) < 0:
            continue
        cells = markup[tag.end() : markup.find(b">", last) + 1]
        has_counts = b"table:number-" in cells
        # With every cell spelt out, it cannot be much wider than a longer one.
        width = filled = _ods_width(cells) if has_counts or len(cells) > longest else 1
        if width > used or b'"percentage"' in cells or (has_counts and b"-spanned=" in cells):
            width, filled = _ods_row(cells, rows, survey)
        widths[rows], used, longest = width, max(used, filled), longest if has_counts else max(longest, len(cells))
        allowance.check(len(rows), filled)
    ends = ((row, column) for rows, width in widths.items() for row in rows for column in (0, width - 1))
    _check_near(ends, number, allowance, used)
    return survey


def _ods_width(markup: bytes) -> int:
    repeats = _ODS_REPEATS.findall(markup)
    return markup.count(b"<table:") + sum(map(int, repeats)) - len(repeats)


def _ods_row(markup: bytes, rows: range, survey: Survey) -> tuple[int, int]:
    """Its width and its filled cells, given its markup up to the last of those. The survey gets the rest."""
    width = filled = 0
    for cell in _ODS_CELL.findall(markup):
        columns = range(width, width := width + _count(cell, b"columns-repeated"))
        filled += len(columns) * (_ODS_VALUE in cell)
        if b'"percentage"' in cell:
            survey.percentages.update(dict.fromkeys(columns[:MOST_COLUMNS], len(rows)))
        if b"-spanned=" in cell:
            last = rows.start + _count(cell, b"rows-spanned") - 1, columns.start + _count(cell, b"columns-spanned") - 1
            survey.merges += [((rows.start, columns.start), last)] * (last != (rows.start, columns.start))
    return width, filled


def _count(attributes: bytes, name: bytes) -> int:
    found = re.search(rb'number-%b="(\d+)"' % name, attributes) if name in attributes else None
    return int(found[1]) if found else 1

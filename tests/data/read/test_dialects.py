"""One table, saved in many ways, must read the same."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.read import text

NAMES = ["flow rate", "T [°C]", "yield_%", "a,b", "x;y", 'say "hi"', "N", "=1+1", "é", "*", "^a$"]
LABELS = ["red", "light blue", "a,b", "né", 'the "one"', "x;y", "None"]
numbers = st.one_of(st.none(), st.integers(-(10**8), 10**8).map(lambda hundredths: hundredths / 100))


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    rows = draw(st.integers(3, 12))
    table = {name: [0.5, *draw(st.lists(numbers, min_size=rows - 1, max_size=rows - 1))] for name in names}
    table[names[0]] = [row * 1.25 + 0.5 for row in range(rows)]
    if draw(st.booleans()):
        table["label"] = ["red", *draw(st.lists(st.sampled_from(LABELS), min_size=rows - 1, max_size=rows - 1))]
    return table


@st.composite
def saved_tables(draw):
    table = draw(tables())
    separator = draw(st.sampled_from(",;\t| "))
    missing = draw(st.sampled_from(["NA", "?", "#N/A", "nan", *([] if separator == " " else [""])]))
    marks = str.maketrans(",.", draw(st.sampled_from([",.", ".,", "\xa0,", "'."])))
    style = draw(st.sampled_from(["{:.2f}", "{:,.2f}"]))
    out = io.StringIO()
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting)
    out.write(draw(st.sampled_from(["", f"Report{end}{end}", f"# made by hand, twice{end}"])))
    writer.writerow(table)
    for row in zip(*table.values(), strict=True):
        writer.writerow(
            missing if cell is None else cell if isinstance(cell, str) else style.format(cell).translate(marks)
            for cell in row
        )
        out.write(draw(st.sampled_from(["", "", "", end])))
    return table, out.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


@settings(max_examples=100, suppress_health_check=list(HealthCheck))
@given(saved_tables())
def test_any_dialect_reads_back(read, case):
    table, content = case
    assert read(content).frame.to_dict(as_series=False) == table


@settings(suppress_health_check=list(HealthCheck))
@given(st.text('12,;. \t"\n#a-', max_size=40))
def test_any_text_gives_a_table_or_a_message(read, content):
    try:
        assert read(content).rows > 0
    except DataError as error:
        assert "table.csv: " in str(error)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("x, y\n1.5, 2\n3, 4\n5, 7", None),
        ('x, "y"\n1.5, "2"\n3, "4"\n5, "7"\n', None),
        ("'x','y'\n'1.5',2\n3,4\n5,7\n", "single quotes"),
        ('{"x": [1.5, 3, 5],\n "y": [2, 4, 7]}', None),
        ('{"x": {"0": 1.5, "1": 3, "2": 5}, "y": {"0": 2, "1": 4, "2": 7}}', None),
        ("sep=;\nx;y\n1,5;2\n3;4\n5;7\n", "decimal marks"),
        ("x,y,\n1.5,2\n3,4,\n5,7\n", "no name"),
        (",,\n,Title,\n,x,y\n,1.5,2\n,3,4\n,5,7\n", "2 lines above"),
        ("Operator,Bob\nGain,3\n\nx,y\n1.5,2\n3,4\n5,7\n", "3 lines above"),
        ("Operator:,Bob\nx,y\n1.5,2\n3,4\n5,7\n", "1 line above"),
        ("Inputs,\nx,y\n1.5,2\n3,4\n5,7\n", "1 line above"),
        ("x,y\n[m],kg\n1.5,2\n3,4\n5,7\n", "units"),
        ("Trial 3\nx y\n1.5 2\n3 4\n5 7\n", "1 line above"),
        ('{"x": 1.5, "y": 2}\n{"x": 3, "y": 4}\n{"x": NaN}\n{"y": 7, "x": 5}\n', "1 empty row"),
        ("# x y\n1.5 2\n3 4\n5 7\n", "blanks"),
        ("x,y\n1.5,2\n# paused, then resumed\n3,4\n5,7\n", "comment on line 3"),
        ("x,y\n1.5,2\n3,4\nx,y\n5,7\n", "repeated on line 4"),
        ("x,y\n1.5,2\n,\n3,4\n5,7\n,\n", "empty row"),
        ("x,y\n1.5,2\n3,4\n5,7\nTotal,13\n", "line 5 below the table"),
        ("x,y\n1.5,2\n3,4\n5,7\n\nSource: one, two, three\n", "line 6 below"),
        ("| x | y |\n|---|---|\n| 1.5 | 2 |\n| 3 | 4 |\n| 5 | 7 |\n", "bars"),
        ("  x     y\n1.5\t2\n  3     4\n  5     7\n\x1a", "blanks"),
        ("x,y\n$1.50,2%\n$3,4%\n$5,7 %\n", 'beside "%"'),
        ("x,y\n1.5 kg,2\n3 kg,4\n5 kg,７\n", 'beside "kg"'),
    ],
)
def test_what_surrounds_a_table_is_noted_and_left_out(read, content, note):
    table = read(content)
    assert table.frame.to_dict(as_series=False) == {"x": [1.5, 3, 5], "y": [2, 4, 7]}
    assert note in " ".join(table.notes) if note else not table.notes


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2,3\n2,4,6\n3,6,9\n4,8,12\n", ["x1", "x2", "x3"], 4),
        ("M,0.4,15\nF,0.3,7\nM,0.5,9\n", ["x1", "x2", "x3"], 3),
        ("1999,2.5\n2000,3.5\n2001,3\n", ["x1", "x2"], 3),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.9,0.3\n", ["0", "1", "2"], 2),
        ("land,2019,2020\nA,5,6\nB,7,90000\n", ["land", "2019", "2020"], 2),
        ('"a" "b"\n"1" 0.5 2\n"2" 0.7 3\n', ["column1", "a", "b"], 2),
        ("a,a,,a_2\n1,2,3,4\n5,6,7,9\n", ["a", "a_3", "column3", "a_2"], 2),
        ("#,a,b\n1,2,3\n2,6,7\n", ["#", "a", "b"], 2),
        ("who,y\nAl,pending\nBo,2\nCy,3\nDi,5\n", ["who", "y"], 4),
        ("who,y\nAl,1\nBo,pending\nCy,3\nDi,5\nEd,8\n", ["who", "y"], 5),
        ("a,,c\n1,2,3\n5,6,8\n", ["a", "column2", "c"], 2),
        ("who,y\nAl,1\nBo,2\nCy,5\nMax,4\n", ["who", "y"], 4),
        ("dose\n1,5\n2,5\n", ["dose"], 2),
        ("city\nNew York\nLos Angeles\nRome\n", ["city"], 3),
        ('"a\nb",c\n"x\ny",1\nz,2\n', ["a b", "c"], 2),
        ('size,y\n5" pipe,1\n6" pipe,2\n7" pipe,4\n', ["size", "y"], 3),
        ("grade,y\naverage,1\ngood,2\npoor,5\naverage,4\n", ["grade", "y"], 4),
    ],
)
def test_the_header_is_told_from_the_data(read, content, names, rows):
    table = read(content)
    assert (list(table.kinds), table.rows) == (names, rows)


@pytest.mark.parametrize(
    ("written", "cells"),
    [
        (["'Ray, J'", "Bo", "'O''Neil'"], ["Ray, J", "Bo", "O'Neil"]),
        (["'t Hooft", "O'Neil", "Jones'"], ["'t Hooft", "O'Neil", "Jones'"]),
        (["'a'", '"b, c"', "d"], ["'a'", "b, c", "d"]),
        ([r'"the \"one\", or"', "b", "c"], ['the "one", or', "b", "c"]),
        ([r'"C:\temp\"', '"b"', "c"], ["C:\\temp\\", "b", "c"]),
    ],
)
def test_the_way_of_quoting_is_found(read, written, cells):
    content = "who,y\n" + "".join(f"{cell},{at}\n" for at, cell in enumerate(written))
    assert read(content).column("who").to_list() == cells


def test_single_quotes_that_come_late_are_named_as_a_cause(read):
    content = "who,y\n" + "a,1\nb,2\n" * 200 + "'c, d',3\na,4\n"
    with pytest.raises(DataError, match=r"line 402 .*--quote"):
        read(content)
    assert read(content, quote="single").column("who")[-2] == "c, d"
    assert read("who,y\n'a',1\n'b',2\n", quote="double").column("who")[0] == "'a'"


def test_a_table_that_no_separator_fits_is_noted(read):
    assert "No separator" in read("town      y\n" + "New York  1\nRome      2\n" * 6).notes[0]


def test_rows_wrapped_in_a_json_object_are_refused_with_the_cause(read):
    with pytest.raises(DataError, match='one JSON object, with the keys "count" and "data"'):
        read('{\n"count": 1,\n"data": [{"x": 1}]\n}')
    assert list(read('{"x": 1, "at": {"east": 2}}').kinds) == ["x", "at.east"]


def test_a_total_is_known_by_its_sums(read):
    content = "who,a,b\nA,1,5\nB,2,6\nC,4,7\nD,8,9\nSumme,15,27\n"
    assert read(content).rows == 4
    assert read(content, skip_footer=0).rows == 5


def test_flags_override_each_guess(read):
    content = "a:b\n10:20\nm:s\n1.234:2\n5:ř\n7:8\n".encode("cp1250")
    flags = {"separator": ":", "encoding": "cp1250", "skip_lines": 1, "header_rows": 2, "skip_footer": 1}
    assert read(content, decimal="comma", kind="20=category", **flags).frame.to_dict(as_series=False) == {
        "10": [1234, 5],
        "20": ["2", "ř"],
    }
    assert read("a,b\n1,2\n", header_rows=0).rows == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "no rows"),
        ("a,b\n", "no rows"),
        (bytes(range(256)) * 4, "not text"),
        ("<html><body>", "web page"),
        ("a;b\n1,234;2\n5,678;3\n", "--decimal"),
        ("a;b\n1.234;2\n950;3\n", "--decimal"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 values"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 1 has 2 names"),
        ("x,y\n1,2\n3,4\n5,5\n7,1\n\nu,v\n10,20\n30,40\n", "line 7 seems to start a second table.*footer 3"),
        ('// remark\n{"a": 1}\n', "line 1 is not valid JSON"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "cut short"),
        ('a,b,c\n1,x,2\n2,"y\n3,z,4\n4,w,5\n', "line 3 opens a quote.*--skip-bad-lines"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n", "line 3 has 2 values"),
        ("flow rate yield\n1 2\n3 4\n5 7\n", "Put quotes around names"),
        ("a,b\n1,2\n".encode("utf-16")[:-1], "cut short"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_surprises_late_in_a_long_file_read_as_in_a_short_one(saved, monkeypatch, separator, mark):
    rows = [[f"{row}{mark}5", str(row % 7), "NA" if row % 9 == 0 else str(row), "ab"[row % 2]] for row in range(400)]
    rows[150][0], rows[200], rows[250][3], rows[300] = "oops", [], '"two\nlines"', ["1", "2"]
    for row in rows[320:]:
        row[1] = "many"
    path = saved("\n".join(separator.join(row) for row in [["a", "b", "c", "d"], *rows]) + "\n")
    whole = read_table(path, ReadingSettings())
    monkeypatch.setattr(text, "HEAD", 100)
    monkeypatch.setattr(text, "BLOCK", 100)
    pieces = read_table(path, ReadingSettings())
    assert pieces.frame.equals(whole.frame)
    assert pieces.notes == whole.notes
    assert pieces.kinds == {"a": "number", "b": "category", "c": "number", "d": "category"}
    assert '"oops" on line 152' in " ".join(pieces.notes)
    assert "Too few values on line 303" in " ".join(pieces.notes)


def test_joined_files_whose_columns_differ_in_order_are_refused(read):
    with pytest.raises(DataError, match="line 22 seems to start a second table"):
        read("a,b,y\n" + "1,20,300\n" * 20 + "y,b,a\n" + "300,20,1\n" * 20)

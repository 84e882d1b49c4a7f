"""Rows that could shift or vanish: every line of a file is a row, or is accounted for."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varimp_tui.core.errors import DataError

HEADER = ["id", "note", "mass", "remark"]


def rows_of(count):
    return [
        [f"{1000 + 7 * at}", ("ok", "bad", "dry")[at % 3], f"{at * at % 17}.5", "seen" * (at % 4 == 0)]
        for at in range(count)
    ]


def text_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in [HEADER, *rows])


DAMAGE = {
    "an opening quote": lambda row: [row[0], '"' + row[1], *row[2:]],
    "an inch mark": lambda row: [row[0], row[1] + '"', *row[2:]],
    "a ditto mark": lambda row: [row[0], '"', *row[2:]],
    "two ditto marks": lambda row: [row[0], '"', row[2], '"'],
    "an escaped quote": lambda row: [row[0], '"10\\""', *row[2:]],
    "a separator too many": lambda row: [row[0], *row],
    "a separator too few": lambda row: [row[0], *row[2:]],
    "a separator at the end": lambda row: [*row, ""],
    "a line break in a cell": lambda row: [row[0], '"one\ntwo"', *row[2:]],
    "commented out": lambda row: ["# " + row[0], *row[1:]],
    "a comment": lambda row: ["# looks odd"],
    "a rule": lambda row: ["-----"],
    "the header again": lambda row: HEADER,
}


@settings(max_examples=300)
@given(
    damage=st.dictionaries(st.integers(1, 21), st.sampled_from(list(DAMAGE)), min_size=1, max_size=3),
    separator=st.sampled_from(",;\t"),
    skips=st.booleans(),
)
def test_every_line_is_a_row_or_is_accounted_for(read, damage, separator, skips):
    whole = rows_of(24)
    written = [DAMAGE[damage[at]](row) if at in damage else row for at, row in enumerate(whole)]
    content = text_of(written, separator)
    try:
        table = read(content, skip_bad_lines=skips)
    except DataError as error:
        assert not skips and re.search(r"line \d+.*--skip-bad-lines", str(error))
        return
    told = " ".join(re.findall(r"lines? ((?:\d+(?:, | and )?)+)", " ".join(table.notes)))
    named = set(map(int, re.findall(r"\d+", told)))
    assert {*table.lines.tolist(), *named} == set(range(2, content.count("\n") + 1))
    numbers = {float(row[0]): float(row[2]) for row in whole}
    for line, key, mass in zip(table.lines.tolist(), table.numbers("id"), table.numbers("mass"), strict=True):
        assert numbers.get(key) == mass or line in named
    assert {float(row[0]) for at, row in enumerate(whole) if at not in damage} <= set(table.numbers("id"))


def test_a_separator_too_many_before_an_empty_last_cell_is_refused_far_down_a_file_too(read):
    rows = rows_of(30_000)
    rows[29_001].insert(0, "1")
    with pytest.raises(DataError, match="line 29003 has 5 values"):
        read(text_of(rows))
    assert read(text_of(rows), skip_bad_lines=True).rows == 29_999


def test_stray_quotes_and_ditto_marks_leave_every_row_in_its_place(read):
    table = read('a,note,y\n1,ok,2\n2,"approx,3\n3,ok,4\n4,pipe 5",5\n5,",6\n6,",7\n7,"one, two",8\n')
    assert table.numbers("y").tolist() == [2, 3, 4, 5, 6, 7, 8]
    assert table.labels("note").to_list() == ["ok", '"approx', "ok", 'pipe 5"', '"', '"', "one, two"]


def test_a_cell_that_truly_spans_lines_stays_one_cell(read):
    table = read('a,note,y\n1,ok,2\n2,"hello, you\nand, me",3\n3,ok,4\n4,ok,5\n')
    assert table.labels("note")[1] == "hello, you\nand, me" and table.lines.tolist() == [2, 3, 5, 6]


def test_prose_with_a_comma_on_its_second_line_is_no_row(read):
    assert read('product,review\np1,good\np2,"Nice phone\nHowever, it is slow"\np3,bad\np4,good\n').rows == 4


def test_a_number_that_a_separator_has_pushed_among_words_is_refused(read):
    with pytest.raises(DataError, match="line 3 has 5 values"):
        read("k,x,y,note\na,1,2,ok\nb,1,200,2.5,\nc,3,4,ok\nd,5,6,dry\n")


def test_a_hash_starts_a_label_among_labels_and_a_comment_among_numbers(read):
    assert read("t,a,y\n# 1,1,2\n# 2,2,3\nA,3,5\n# a remark, with, commas\nB,4,4\n# 1,5,1\n").rows == 5
    assert read("t,a,y\n1.5,1,2\n# 2,2,3\n2.5,3,5\n3.5,4,4\n").rows == 3


def test_a_header_that_does_not_match_its_rows_is_explained(read):
    assert "a name short" in " ".join(read("ab,y,comment\n1,2,3,\n4,5,6,\n7,8,8,\n").notes)
    with pytest.raises(DataError, match=r"some have no name.*--skip-lines 1"):
        read(",a,b,y\n1.5,2,3\n4.5,5,6\n2.5,8,8\n")


@pytest.mark.parametrize(
    "top",
    [
        "A study\n\nData:  a  b  y\n",
        "#a b y\n#m/s hPa degC\n",
        "Values that are estimates have a star.\na b y\n",
        'a b y\nHow-fast? How-cheap? How-good?\n"{id:1}" "{id:2}" "{id:3}"\n',
    ],
)
def test_what_stands_around_a_header_is_no_data(read, top):
    table = read(top + "".join(f"{at}.5  {at % 3}  {at * at}\n" for at in range(12)))
    assert table.frame.columns == ["a", "b", "y"] and table.rows == 12


def test_tabs_win_over_commas_in_a_first_column(read):
    table = read(
        "freq,unit,geo\t2020 \t2021 \n"
        + "".join(f"A,PC,C{at}\t{at}.1 {'bp'[at % 2] * (at % 3 == 0)}\t: \n" for at in range(20))
    )
    assert table.numbers("2020").tolist() == [at + 0.1 for at in range(20)]

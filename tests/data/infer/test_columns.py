import pytest

from varimp_tui.core.errors import DataError, UsageError


def table_of(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join("\t".join(map(str, row)) for row in [columns, *rows]) + "\n"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["+1", " 2 ", "1e-30", "5.", "1.5D+02"], [1, 2, 1e-30, 5, 150]),
        (["−1.5", "(2.5)", "3-", "($4)"], [-1.5, -2.5, -3, -4]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "2 345,5"], [1234.5, 1234, 2345.5]),
        (["0,123", "1,234", "7"], [0.123, 1.234, 7]),
        (["1", "NA", "..", "#DIV/0!", "-inf", "NaN", "2"], [1, None, None, None, None, None, 2]),
        ([*["1 kg"] * 9, "400 g", "5"], [*[1] * 9, None, 5]),
        (["12%", "0.15", "20%", "0"], [12, None, 20, 0]),
        (["1A", "2A", "1B", "2A"], ["1A", "2A", "1B", "2A"]),
        (["1", "2", "10²", "4"], [1, 2, None, 4]),
    ],
)
def test_numbers_as_people_write_them(read, cells, values):
    assert read(table_of(a=cells, b=[9] * len(cells))).frame["a"].to_list() == values


def test_stray_words_are_reported_with_their_lines(read):
    table = read(table_of(a=[1.5, 2, 3, "4 or 5", 5, "broken", 7], b=range(7)))
    assert table.kinds["a"] == "number"
    assert '"4 or 5" and "broken" on lines 5 and 7' in table.notes[-1]
    assert "broken" not in " ".join(read(table_of(a=[1, 2, 3, "broken"], b=range(4)), na="broken").notes)


def test_labels_that_look_missing_are_kept_where_they_are_labels(read):
    content = table_of(region=["EU", "NA", "SA"], ion=["Na", "K", "None"], sex=["m", "NA", "f"], y=[1, 2, 4])
    assert [column.null_count() for column in read(content).frame] == [0, 0, 1, 0]
    assert not read(content, kind="sex=category").frame["sex"].has_nulls()


def test_labels_typed_carelessly_are_one_level_but_genotypes_are_not(read):
    content = table_of(
        sex=["MALE", "male", "male.", "male", "female"], gene=["AA", "Aa", "aa", "AaBb", "aabb"], y=range(5)
    )
    assert [column.n_unique() for column in read(content).frame] == [2, 5, 5]
    assert read(content, kind="sex=category").frame["sex"].n_unique() == 4


def test_kinds(read):
    rows = range(30)
    columns = {
        "counter": ([row + 1 for row in rows], "identifier"),
        "patient_id": ([row * 37 % 101 for row in rows], "identifier"),
        "code": ([f"P{row}" for row in rows], "identifier"),
        "built": ([1990 + row for row in rows], "number"),
        "day": ([row + 1 for row in rows], "number"),
        "humid": ([row * 37 % 101 for row in rows], "number"),
        "NO": ([row * 37 % 101 for row in rows], "number"),
        "remark": ([f"run number {row}" for row in rows], "text"),
        "when": ([f"{row + 1:02}.01.2024" for row in rows], "date"),
        "sale date": ([45300 + 3 * row for row in rows], "date"),
        "doors": ([("2", "4", "5more")[row % 3] for row in rows], "category"),
        "same": (["x"] * 30, "constant"),
        "none": (["NA"] * 30, "empty"),
    }
    table = read(table_of(**{name: cells for name, (cells, _) in columns.items()}))
    assert table.kinds == {name: kind for name, (_, kind) in columns.items()}


def test_the_only_input_may_count_the_rows(read):
    assert read(table_of(level=range(20), y=[row**2 for row in range(20)])).kinds["level"] == "number"


def test_long_codes_stay_apart(read):
    table = read(table_of(batch=[10**18 + row for row in range(4)], y=[1, 2, 4, 9]))
    assert table.labels("batch").n_unique() == 4


def test_an_ordinal_of_words_needs_its_order(read):
    content = table_of(size=["M", "S", "L", "S"], y=[1, 2, 3, 5])
    assert read(content, kind="size=ordinal:S,M,L,XL").numbers("size").tolist() == [1, 0, 2, 0]
    with pytest.raises(UsageError, match="--kind size=ordinal:M,S,L"):
        read(content, kind="size=ordinal")
    with pytest.raises(UsageError, match='leaves out "L"'):
        read(content, kind="size=ordinal:S,M")
    with pytest.raises(DataError, match='line 2 has "M"'):
        read(content, kind="size=number")
    with pytest.raises(UsageError, match="COLUMN=number"):
        read(content, kind="size")


def test_leading_zeros_stay_in_a_category(read):
    content = table_of(id=["001", "002", "003"], zip=["02139", "90210", "02139"], month=["01", "12", "03"])
    assert read(content).column("zip").to_list() == [2139, 90210, 2139]
    assert read(content, kind="zip=category").column("zip")[0] == "02139"


def test_two_decimal_marks_in_one_column_are_named_as_the_cause(read):
    assert "differ in decimal mark" in read(table_of(x=["1,5", "2.5"] * 4, y=range(8))).notes[-1]


def test_the_example_of_a_word_is_not_a_missing_cell(read):
    with pytest.raises(DataError, match='line 3 has "EU"'):
        read(table_of(x=["NA", "EU"], y=[1, 2]), kind="x=number")


def test_whole_numbers_among_many_different_words_are_codes(read):
    tickets = [f"PC {17000 + row}" if row % 4 == 0 else 3400 + 7 * row for row in range(80)]
    assert read(table_of(ticket=tickets, fare=[row / 8 for row in range(80)])).kinds["ticket"] in ("text", "identifier")

import chardet
import pytest

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.data.read import text


def cities(names, rows=60):
    return "y,city\n" + "".join(f"{row % 7},{names[row % len(names)]}\n" for row in range(rows))


@pytest.fixture
def small_blocks(monkeypatch):
    for name in "HEAD", "BLOCK", "_SLICE":
        monkeypatch.setattr(text, name, 101)


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Zürich", "Genève", "Bern"]),
        ("cp1252", ["café", "año", "£5 note"]),
        ("cp1250", ["Plzeň", "Třebíč", "Šťáhlavy"]),
        ("cp1251", ["Москва", "Казань", "Пермь"]),
        ("cp932", ["東京", "大阪", "北海道"]),
    ],
)
def test_a_code_page_is_found_and_named(read, encoding, names, rows):
    table = read(cities(names, rows).encode(encoding))
    assert table.labels("city")[:3].to_list() == names
    assert f"{encoding} (--encoding)" in table.notes[0]


@pytest.mark.parametrize("header", ["T [°C]", "Größe", "µg", "Température", "area m²", "flow m³/h", "Cost £"])
def test_a_short_western_file_is_windows_1252(read, header):
    assert list(read(f"{header},y\n1,2\n3,5\n".encode("cp1252")).kinds) == [header, "y"]


@pytest.mark.parametrize(
    "words",
    [
        "Città Età Quantità Velocità Qualità Umidità",
        "Più Lunedì Martedì Forlì Caffè Cantù",
        "Isère Ardèche Lozère Nièvre Genève León Málaga Córdoba",
    ],
)
def test_many_western_words_are_still_windows_1252(read, words):
    names = words.split()
    assert read(cities(names, len(names)).encode("cp1252")).labels("city").to_list() == names


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp932"])
def test_one_detection_serves_the_whole_file(read, monkeypatch, small_blocks, encoding, end):
    calls, detect = [], chardet.detect
    monkeypatch.setattr(chardet, "detect", lambda *given, **more: calls.append(given) or detect(*given, **more))
    names = ["plain"] * 100 + ["東京", "北海道", "大阪"] * 60
    table = read(cities(names, len(names)).replace("\n", end).encode(encoding))
    assert table.labels("city").to_list() == names and table.lines[-1] == len(names) + 1
    assert len(calls) == 1


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("has_blocks", [False, True])
def test_a_byte_of_another_encoding_is_refused_with_its_line(read, request, has_blocks, end):
    if has_blocks:
        request.getfixturevalue("small_blocks")
    lines = cities(["Zürich", "Genève"], 300).encode().splitlines()
    lines[249] = "3,Zürich".encode("cp1252")
    with pytest.raises(DataError, match=r"line 250 is not utf-8 text.*--encoding"):
        read(end.join(lines))
    with pytest.raises(DataError, match=r"line 2 is not ascii text"):
        read(end.join(lines), encoding="ascii")


def test_a_byte_order_mark_is_believed(read):
    with pytest.raises(DataError, match="line 2 is not utf-8"):
        read(b"\xef\xbb\xbfa,b\ncaf\xe9,1\n")


@pytest.mark.parametrize("encoding", ["iso8859-2", "utf-8", "utf-16"])
def test_new_rows_are_unicode_or_in_the_runs_code_page(saved, encoding):
    content = cities(["Šumperk", "Žatec"])
    recipe = load(saved(content.encode("iso8859-2")), make_settings(target="y", encoding="latin2")).recipe
    new = apply_recipe(recipe, saved("city\nŽatec\n".encode(encoding)))
    assert new.x.tolist() == [[1]] and not new.unseen.any()

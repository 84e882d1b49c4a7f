"""No command costs the user a file, and a run reads new rows as it read its own."""

import pytest

from tests.runs.support import new_run
from varimp_tui import VarimpError, analyze, load
from varimp_tui.runs.catalog import find_run


@pytest.fixture
def run(varimp, tmp_path):
    rows = "".join(f"{1 + at % 8}.{100 + 37 * at % 900}\t{('Łódź', 'Gdańsk')[at % 2]}\t{at % 8}\n" for at in range(40))
    (path := tmp_path / "de.tsv").write_bytes(("preis\tort\ty\n" + rows).encode("cp1250"))
    flags = "--target y --methods forest --trees 20 --candidates 2 --decimal comma --encoding cp1250 --json"
    return varimp("run", path, *flags.split()).json["id"], path


def test_outputs_replace_neither_the_table_nor_the_run_and_new_rows_are_read_as_the_runs_were(varimp, run, tmp_path):
    name, table = run
    (new := tmp_path / "new.tsv").write_bytes("preis\tort\n7.500\tŁódź\n".encode("cp1250"))
    (tmp_path / "soft").symlink_to(table)
    (tmp_path / "hard").hardlink_to(new)
    stored, before = find_run(name).path / "data" / "x.npy", (table.read_bytes(), new.read_bytes())
    for words in (
        ["predict", name, new, "-o", new],
        ["explain", name, new, "-o", tmp_path / "hard"],
        ["predict", name, new, "-o", tmp_path / "soft"],
        ["export", name, "--format", "table", "-o", table],
        ["export", name, "--format", "csv", "-o", stored],
        ["expr", "preis", "--data", table, "--format", "c", "-o", table],
    ):
        refused = varimp(*words)
        assert refused.status == 2 and "would replace" in refused.err
    assert (table.read_bytes(), new.read_bytes()) == before

    reports = [varimp("export", name, "--format", "html", *flags).out for flags in ([], ["--rows"])]
    assert ["Rows, by rising" in report for report in reports] == [False, True]

    predicted = varimp("predict", name, new, "--json").json
    assert predicted["prediction"][0] > 5 and "never saw" not in " ".join(predicted["notes"])
    new.write_text("preis\tort\n7500\tŁódź\n", encoding="utf-8")
    assert varimp("predict", name, new, "--json").json["prediction"] == predicted["prediction"]
    find_run(name).stage_file("forest").unlink()
    assert "has no forest stored" in varimp("predict", name, new).err


@pytest.mark.parametrize(
    "own", [".env", "data/my table.csv", "stages/mine.npz", "checkpoints/forest/notes", ".git/HEAD"]
)
def test_remove_spares_a_folder_with_a_file_of_the_users_at_any_depth(varimp, own):
    folder = new_run()
    (path := folder.path / own).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    refused = varimp("remove", folder.id)
    assert refused.status == 2 and own.partition("/")[0] in refused.err
    assert path.read_text() == "mine" and folder.report()


def test_remove_takes_litter_with_it(varimp):
    folder = new_run()
    for name in (".DS_Store", "._report.json", "data/.x.npy.0123abcd.part", ".nfs000000000012abcd"):
        (folder.path / name).touch()
    assert varimp("remove", folder.id).status == 0 and not folder.path.exists()


def test_a_dataset_replaces_only_itself_or_nothing(varimp, tmp_path):
    (lab := tmp_path / "lab.csv").write_text("my,own\n1,2\n")
    refused = varimp("datasets", "newton", "-o", lab)
    assert refused.status == 2 and "remove it first" in refused.err and lab.read_text() == "my,own\n1,2\n"
    lab.write_text("")
    assert [varimp("datasets", name, "-o", lab).status for name in ("newton", "newton", "newton@5")] == [0, 0, 2]
    assert lab.read_text() == varimp("datasets", "newton").out


def test_a_result_knows_its_table_from_another_working_folder(plant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = analyze(plant.name, "yield", methods="forest", trees=5)
    monkeypatch.chdir(tmp_path.parent)
    for each in (result, load(result.save())):
        with pytest.raises(VarimpError, match="would replace"):
            each.export(plant)

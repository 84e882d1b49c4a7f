import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.runs.support import new_run, table
from varimp_tui.api.result import result_of
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.paths import runs_folder
from varimp_tui.runs.catalog import find_run, list_runs, remove_run
from varimp_tui.runs.folder import MANIFEST, RunFolder


def test_references(tmp_path):
    with pytest.raises(UsageError, match="no runs"):
        find_run("last")
    for name in ("abc", "abcd", "abxy"):
        new_run(name=name)
    assert [run.id for run in list_runs()] == ["abxy", "abcd", "abc"]
    assert [find_run(word).id for word in ("last", "abc", "abx")] == ["abxy", "abc", "abxy"]
    shutil.copytree(find_run("abc").path, tmp_path / "copy")
    assert find_run(str(tmp_path / "copy")).report().id == "copy"
    for word, message in [("ab", "could be run"), ("zz", "no run"), ("", "Name a run"), (str(tmp_path), "not a run")]:
        with pytest.raises(UsageError, match=message):
            find_run(word)


def test_a_folder_is_private_and_complete():
    columns, mask = table(), os.umask(0)
    try:
        folder = new_run(columns, seed=5)
    finally:
        os.umask(mask)
    assert {path.stat().st_mode & 0o077 for path in [runs_folder(), *runs_folder().rglob("*")]} == {0}
    manifest = folder.manifest()
    assert (manifest.format, folder.settings().seed, len(manifest.fingerprint)) == (3, 5, 64)
    assert "--seed 5" in manifest.command
    assert {"varimp", "python", "numpy", "numba"} <= manifest.versions.keys()
    np.testing.assert_array_equal(result_of(folder).stored.data.x[:, 1], columns["x2"])


def test_a_refused_run_leaves_nothing():
    new_run(name="taken")
    with pytest.raises(UsageError, match="candidates"):
        new_run(candidates=99)
    with pytest.raises(StoreError, match="taken"):
        new_run(name="taken")
    assert [path.name for path in runs_folder().iterdir()] == ["taken"]


def test_a_home_that_cannot_be_written_to(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("VARIMP_RUNS", str(tmp_path / "home" / "runs"))
    with pytest.raises(StoreError, match=r"Cannot write .*home/runs.*Set VARIMP_RUNS"):
        new_run()


def test_only_run_folders_are_removed(tmp_path):
    (tmp_path / "work" / "data").mkdir(parents=True)
    (tmp_path / "work" / "data" / "precious.csv").touch()
    with pytest.raises(UsageError, match="not a run folder"):
        remove_run(RunFolder(tmp_path / "work"))
    folder, other = new_run(), new_run()
    (folder.path / "notes.txt").touch()
    with pytest.raises(UsageError, match=r"notes\.txt"):
        remove_run(folder)
    assert result_of(folder).stored.data.rows
    (folder.path / "notes.txt").unlink()
    (folder.path / "stages").symlink_to(tmp_path / "work")
    remove_run(folder)
    assert [path.name for path in runs_folder().iterdir()] == [other.id]
    assert (tmp_path / "work" / "data" / "precious.csv").exists()


@pytest.mark.parametrize(("text", "message"), [("{", "damaged.*varimp remove"), ('{"format": 4}', "Upgrade")])
def test_an_unreadable_run_harms_no_other(text, message):
    good, bad = new_run(), new_run()
    (bad.path / MANIFEST).write_text(text)
    assert {run.id: run.summary().status for run in list_runs()} == {good.id: "interrupted", bad.id: "unreadable"}
    with pytest.raises(StoreError, match=message):
        bad.report()
    remove_run(bad)
    assert list_runs() == [good]


def test_settings_from_a_later_release_are_tolerated():
    folder = new_run(seed=9)
    manifest = json.loads((folder.path / MANIFEST).read_text())
    manifest["settings"]["yet_to_come"] = 1
    (folder.path / MANIFEST).write_text(json.dumps(manifest))
    assert folder.settings().seed == 9


def test_watching_imports_nothing_heavy():
    new_run()
    script = (
        "import sys; from varimp_tui.runs.catalog import find_run; run = find_run('last');"
        "run.summary(), run.progress(), run.report(), run.settings();"
        "print(*sorted({'numpy', 'numba', 'polars'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_only_long_abandoned_drafts_are_swept():
    new_run()
    old, recent = runs_folder() / ".0123abcd.part", runs_folder() / ".4567abcd.part"
    for draft in (old, recent):
        draft.mkdir()
    os.utime(old, (1, 1))
    new_run()
    assert (old.exists(), recent.exists()) == (False, True)

import shutil
import time

import pytest

from tests.tui.driving import PATIENCE
from varimp_tui.core.paths import runs_folder
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.catalog import list_runs
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.launch import create_run, start


@pytest.fixture(autouse=True)
def working_folder(private_folders, tmp_path, monkeypatch):
    """An empty one. Whatever runs the test leaves going are stopped."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    yield tmp_path / "work"
    deadline = time.monotonic() + PATIENCE
    for folder in list_runs():
        while folder.status() == "running" and time.monotonic() < deadline:
            folder.request_stop()
            time.sleep(0.1)


@pytest.fixture
def plant(working_folder):
    """`output` follows `flow` and an awkwardly named temperature. `gappy` is half empty."""
    lines = ["batch,flow,[red]T [°C],gappy,shift,output"]
    for row in range(60):
        flow, heat = row * 7 % 23 / 2, row * 5 % 17 / 4
        gappy = "" if row % 2 else row * 3 % 11 + 0.5
        lines.append(f"B{row},{flow},{heat},{gappy},{'day' if row % 3 else 'night'},{3 * flow + 5 * heat}")
    path = working_folder / "plant.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path.name


@pytest.fixture(scope="session")
def finished_once(tmp_path_factory):
    settings = make_settings(preset="quick", trees=20, cascades=1, workers=1)
    folder = create_run(load("linear", settings), settings, tmp_path_factory.mktemp("finished"), "aaaa1111")
    start(folder).wait(PATIENCE)
    assert folder.status() == "finished"
    return folder


@pytest.fixture
def finished(finished_once, private_folders):
    """A run on the built-in `linear`, among the user's runs."""
    return RunFolder(shutil.copytree(finished_once.path, runs_folder() / finished_once.id))

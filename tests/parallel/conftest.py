from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def importable_tasks(monkeypatch):
    # Workers import the tests' own tasks.
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

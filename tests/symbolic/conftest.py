import pytest

from varimp_tui.symbolic import budget, evolution


@pytest.fixture(autouse=True)
def short_cascades(monkeypatch):
    for module in (budget, evolution):
        monkeypatch.setattr(module, "CASCADE_WORK", 2e7)

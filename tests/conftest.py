import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# As in a run's workers. With more threads, tests that run side by side spend their time spinning.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test sees the user's runs or settings. The kernel cache is shared, or every test would compile."""
    for name in [name for name in os.environ if name.startswith("VARIMP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VARIMP_RUNS", str(tmp_path / "runs"))
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))


@pytest.fixture
def short_cascades(monkeypatch):
    """For searches in this process whose formulas need not be good."""
    from varimp_tui.symbolic import budget, evolution

    for module in (budget, evolution):
        monkeypatch.setattr(module, "CASCADE_WORK", 1e7)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real tables that the project may not ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real tables are not beside the checkout")
    return folder

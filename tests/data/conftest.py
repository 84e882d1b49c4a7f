import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.table import read_table


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **settings: read_table(saved(content), make_settings(settings))

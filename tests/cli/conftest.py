import json
from dataclasses import dataclass

import numpy as np
import pytest

from varimp_tui.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture
def varimp(capsys, monkeypatch):
    """The command, in this process. The runs that it starts have real runners."""
    monkeypatch.setenv("VARIMP_TRACEBACK", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")

    def call(*words):
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        return Outcome(ended.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def plant(tmp_path):
    """yield = 3 * flow rate + [bold]T, beside an idle and a constant column."""
    a, b, c = np.random.default_rng(0).uniform(1, 2, (3, 120)).tolist()
    rows = "".join(f"{x!r},{y!r},{z!r},7,{3 * x + y!r}\n" for x, y, z in zip(a, b, c, strict=True))
    path = tmp_path / "plant.csv"
    path.write_text("flow rate,[bold]T,idle,fixed,yield\n" + rows)
    return path

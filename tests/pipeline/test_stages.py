import sys
import threading
from types import ModuleType

import numpy as np
import pytest

from tests.runs.support import new_run, table
from varimp_tui import analyze
from varimp_tui.api.result import result_of
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.report import Findings
from varimp_tui.core.work import StageOutput
from varimp_tui.parallel.backends import open_executor
from varimp_tui.pipeline import stages
from varimp_tui.pipeline.stages import Stage, stage_named
from varimp_tui.runs.runner import carry_out


def test_an_unknown_stage_is_an_error():
    with pytest.raises(UsageError, match='no stage "forrest"'):
        stage_named("forrest")


def test_a_stage_takes_a_package_and_a_line_in_the_table(monkeypatch):
    def run(data, settings, work, forest):
        return StageOutput(Findings(warnings=[f"{forest.findings.forest.trees} trees"]), {"rows": np.array(data.rows)})

    package, module = ModuleType("varimp_tui.census"), ModuleType("varimp_tui.census.stage")
    package.__path__, module.run = [], run
    for each in (package, module):
        monkeypatch.setitem(sys.modules, each.__name__, each)
    census = Stage("census", "Census", lambda settings: True, needs=("forest",))
    monkeypatch.setattr(stages, "STAGES", (*stages.STAGES, census))

    folder = new_run()
    with open_executor(folder.settings()) as executor:
        carry_out(folder, executor, threading.Event())
    for result in (result_of(folder), analyze(table(), "y", methods="forest", trees=20)):
        assert list(result.report.seconds) == ["forest", "census"]
        assert "20 trees" in result.report.warnings
        assert result.stored.arrays("census")["rows"] == 120

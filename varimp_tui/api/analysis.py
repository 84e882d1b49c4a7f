"""`varimp.analyze`: the stages of a run on threads of the caller's process, with nothing written to disk."""

import sys
from typing import Any

from varimp_tui.api.result import Result
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.parallel.backends import open_executor
from varimp_tui.pipeline.loop import Pipeline
from varimp_tui.pipeline.stages import check
from varimp_tui.pipeline.store import Store

_COMPILING = "varimp: compiling the engines, which takes about half a minute the first time only."


def analyze(table: Any, target: str | None = None, **settings: Any) -> Result:
    """Find which columns of `table` drive `target`, how few are enough, and by what formula.

    `table` is a path, the name of a built-in dataset, a Polars or pandas frame, or a dict of arrays. `settings`
    are the flags of `varimp run` with underscores, such as `methods=["forest"]` or `leaf_size=10`, and give the
    same numbers. Bad input raises `VarimpError`.
    """
    chosen = make_settings(settings, target=target)
    store = Store(load(table, chosen), chosen)
    check(store.data, chosen)
    with open_executor(chosen, processes=False) as executor:
        pipeline = Pipeline(store, executor)
        pipeline.run(lambda: print(_COMPILING, file=sys.stderr))
    if pipeline.notice:
        print(f"varimp: {pipeline.notice}", file=sys.stderr)
    assert pipeline.report is not None
    return Result(pipeline.report.model_copy(update={"status": "finished"}), store)

"""`varimp.analyze`: the stages of a run on threads of the caller's process, with nothing written to disk."""

import sys
import threading
import warnings
from concurrent.futures import wait
from contextlib import nullcontext
from functools import partial
from typing import Any

from varimp_tui.api.arguments import described, public
from varimp_tui.api.matrix import prepared_from
from varimp_tui.api.progress import Show, progress_display
from varimp_tui.api.result import Result
from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.progress import Progress
from varimp_tui.parallel.backends import open_executor
from varimp_tui.pipeline.loop import Pipeline, in_background
from varimp_tui.pipeline.stages import check
from varimp_tui.pipeline.store import Store

_COMPILING = "varimp: compiling the engines, which takes about half a minute the first time only."
_REDRAW_SECONDS = 0.25


@public
def analyze(table: Any, target: Any = None, *, progress: bool = True, **settings: Any) -> Result:
    """Find which columns of a table drive a target, how few are enough, and by what formula.

    Parameters
    ----------
    table : path, name of a built-in dataset, pandas or Polars frame, dict of arrays, or 2-D array
        The columns of an array are called x1, x2, ...
    target : str or 1-D array
        The name of the column to explain, or its values, a row each: `analyze(X, y)`. Labels and Booleans are classes.
    progress : bool
        Whether to show progress on a terminal or in a notebook. A log never gets any.
    **settings
        The flags of `varimp run` with underscores, which give the same numbers: `methods=["forest"]`, `seed=2`,
        `exclude=["batch"]`, `task="classification"`, `preset="quick"`. Like the target, `weights` and `group_by` take a
        column's name or values.

    Returns
    -------
    Result
        Print or display it for the answer.

    Raises
    ------
    VarimpError
        For a bad table or argument.
    """
    if not isinstance(progress, bool):
        raise UsageError(f"progress: {described(progress)} will not do. It must be True or False.")
    store = Store(*prepared_from(table, {**settings, "target": target}))
    check(store.data, store.settings)
    stop = threading.Event()
    with (
        open_executor(store.settings, processes=False) as executor,
        progress_display() if progress else nullcontext() as show,
        # The baselines silence scikit-learn, which must not outlast them.
        warnings.catch_warnings(),
    ):
        pipeline = Pipeline(store, executor, stop)
        try:
            _see_through(pipeline, show)
        finally:
            stop.set()
    if pipeline.notice:
        print(f"varimp: {pipeline.notice}", file=sys.stderr)
    assert pipeline.report is not None
    return Result(pipeline.report.model_copy(update={"status": "finished"}), store)


def _see_through(pipeline: Pipeline, show: Show | None) -> None:
    """The calling thread only waits, so that neither a kernel nor the compiler can hold up an interrupt."""
    announce = None if show else partial(print, _COMPILING, file=sys.stderr)
    finished = in_background(partial(pipeline.run, announce), "stages")
    while not wait([finished], _REDRAW_SECONDS).done:
        if show:
            show(Progress(stages=pipeline.progress(), compiling=pipeline.compiling))
    finished.result()

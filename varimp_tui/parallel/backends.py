"""The executor that the settings ask for."""

from contextlib import closing
from importlib.util import find_spec

from varimp_tui.core.errors import UsageError
from varimp_tui.core.messages import about
from varimp_tui.core.resources import affordable_workers
from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.executor import Executor
from varimp_tui.parallel.local import LocalExecutor


def check_executor(settings: Settings) -> None:
    if settings.cluster and find_spec("distributed") is None:
        raise UsageError(about("cluster", 'this needs Dask. Install varimp with its extra: "varimp-tui[cluster]".'))


def open_executor(
    settings: Settings, processes: bool = True, forked: bool = False, table_bytes: int = 0
) -> closing[Executor]:
    """Workers may be `forked` only from a process that has never used Polars, and has no other thread at work."""
    check_executor(settings)
    if settings.cluster:
        from varimp_tui.parallel.dask import ClusterExecutor

        return closing(ClusterExecutor(settings.cluster))
    executor = LocalExecutor(settings.workers or (affordable_workers(table_bytes) if processes else None), processes)
    if forked:
        executor.fork_workers()
    return closing(executor)

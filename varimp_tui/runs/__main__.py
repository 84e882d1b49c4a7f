"""The runner process of a run."""

import gc
import threading
from contextlib import suppress
from functools import partial

from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.kernels import compile_ahead
from varimp_tui.pipeline.stages import STAGES, modules_of
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.process import serve
from varimp_tui.runs.runner import record_failure, supervise


def get_ready(settings: Settings, until: threading.Event) -> None:
    """Whatever fails here fails again in its stage, which can report it."""
    with suppress(Exception):
        for module in modules_of(stage for stage in STAGES if stage.wanted(settings) and not stage.revises):
            if not until.is_set():
                compile_ahead([module], settings)


def main(loader: threading.Thread, has_work: threading.Event, claim: Claim, stop: threading.Event) -> None:
    folder = RunFolder(claim.path.parents[1])
    try:
        has_work.set()
        loader.join()
        get_ready(settings := folder.settings(), until=stop)
        # What is loaded stays for good. Never looked at again, its pages stay shared with the workers.
        gc.freeze()
        gc.enable()
        with open_executor(settings, forked=True, table_bytes=StoredRun(folder).table_bytes) as executor:
            supervise(folder, claim, executor, stop)
    except Exception as error:
        record_failure(folder, claim, error)


if __name__ == "__main__":
    gc.disable()
    # Until its work comes, it gets ready for a default run.
    has_work = threading.Event()
    loader = threading.Thread(target=get_ready, args=(Settings(), has_work), daemon=True)
    loader.start()
    serve(partial(main, loader, has_work))

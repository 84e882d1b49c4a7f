"""The runner process of a run."""

import threading
from contextlib import closing

from varimp_tui.runs.claims import Claim
from varimp_tui.runs.executors import make_executor
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.runner import record_failure, supervise
from varimp_tui.runs.serving import serve


def main(claim: Claim, stop: threading.Event) -> None:
    folder = RunFolder(claim.path.parents[1])
    try:
        with closing(make_executor(folder.settings())) as executor:
            supervise(folder, claim, executor, stop)
    except Exception as error:
        record_failure(folder, claim, error)


if __name__ == "__main__":
    serve(main)

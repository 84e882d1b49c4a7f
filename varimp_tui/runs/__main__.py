"""The runner process of a run."""

import threading

from varimp_tui.parallel.backends import open_executor
from varimp_tui.runs.folder import RunFolder
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.process import serve
from varimp_tui.runs.runner import record_failure, supervise


def main(claim: Claim, stop: threading.Event) -> None:
    folder = RunFolder(claim.path.parents[1])
    try:
        with open_executor(folder.settings()) as executor:
            supervise(folder, claim, executor, stop)
    except Exception as error:
        record_failure(folder, claim, error)


if __name__ == "__main__":
    serve(main)

"""The runner process of a study."""

import threading

from varimp_tui.runs.files import read_record
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.process import serve
from varimp_tui.studies.folder import AGENDA, Agenda, StudyFolder
from varimp_tui.studies.runner import StudyRunner


def main(claim: Claim, stop: threading.Event) -> None:
    path = claim.path.parents[1]
    StudyRunner(StudyFolder(path, read_record(path / AGENDA, Agenda)), claim, stop).run()


if __name__ == "__main__":
    serve(main)

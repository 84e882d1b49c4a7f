import errno
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runs.support import new_run, until
from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.runs import lock as claims
from varimp_tui.runs.catalog import remove_run
from varimp_tui.runs.lock import DEAD_AFTER_SECONDS, Claim, ClaimLost, Runner
from varimp_tui.runs.resume import resume


def claim_from_elsewhere(folder, number=1, age=0.0):
    path = folder.path / "runners" / str(number)
    path.parent.mkdir(exist_ok=True)
    # Its pid belongs to a living process here, which must count for nothing.
    path.write_text(Runner(pid=os.getpid(), host="elsewhere", locked_on="another machine").model_dump_json())
    os.utime(path, (time.time() - age,) * 2)


def test_a_runner_on_another_host_lives_as_long_as_its_heartbeat():
    folder = new_run()
    claim_from_elsewhere(folder)
    assert (folder.status(), folder.report().host) == ("running", "elsewhere")
    for refused in (resume, remove_run):
        with pytest.raises(UsageError, match="still running"):
            refused(folder)
    claim_from_elsewhere(folder, age=DEAD_AFTER_SECONDS + 1)
    assert (folder.status(), folder.summary().status, folder.report().pid) == ("interrupted", "interrupted", None)


def test_a_wrong_clock_here_does_not_bury_a_runner_elsewhere(monkeypatch):
    folder = new_run()
    claim_from_elsewhere(folder)
    ahead = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: ahead)
    assert folder.status() == "running"


def test_another_host_sees_the_heartbeat_and_the_end(monkeypatch):
    folder = new_run()
    claim = Claim.take(folder.path)
    monkeypatch.setattr(claims, "_this_machine", lambda: "another machine")
    monkeypatch.setattr(claims, "BEAT_SECONDS", 0.01)
    os.utime(claim.path, (1, 1))
    assert folder.status() == "interrupted"
    with claim.held():
        until(lambda: folder.status() == "running")
    assert folder.status() == "interrupted"


def test_of_many_at_once_only_one_gets_the_folder(tmp_path):
    together = threading.Barrier(8)

    def take():
        together.wait()
        return Claim.take(tmp_path)

    with ThreadPoolExecutor(8) as threads:
        attempts = [threads.submit(take) for _ in range(8)]
    (winner,) = [attempt.result() for attempt in attempts if not isinstance(attempt.exception(), UsageError)]
    winner.release()
    Claim.take(tmp_path).release()


def test_a_runner_that_was_given_up_for_dead_may_not_write():
    folder = new_run()
    claim = Claim.take(folder.path)
    with claim.held():
        claim.check()
        claim_from_elsewhere(folder, number=2)
        with pytest.raises(ClaimLost):
            claim.check()


def test_a_resume_that_fails_on_a_full_disk_leaves_no_runner_behind(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = new_run()
    with monkeypatch.context() as disk:
        disk.setattr(os, "pwrite", full)
        with pytest.raises(StoreError, match="Free some space"):
            resume(folder)
    assert folder.status() == "interrupted"
    Claim.take(folder.path).release()

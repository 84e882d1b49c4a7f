"""Network disks, suspended jobs, old processors and small grants."""

import errno
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.runs.support import ENDLESS, ended, new_run, table, varimp, while_running
from varimp_tui.core import polars_runtime, resources
from varimp_tui.core.errors import StoreError, UsageError, VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.runs.launch import claim_run, start
from varimp_tui.runs.upgrade import stored_settings


def failing(monkeypatch, method, name, number, times):
    """Make a method of the paths with this name fail so many times."""
    real, left = getattr(Path, method), [times]

    def fail(path, *given, **more):
        if path.name == name and left[0]:
            left[0] -= 1
            raise OSError(number, os.strerror(number))
        return real(path, *given, **more)

    monkeypatch.setattr(Path, method, fail)


def test_a_claim_that_its_lock_makes_unreadable_lives_by_its_heartbeat(monkeypatch):
    folder = new_run()
    claim = claim_run(folder)
    failing(monkeypatch, "open", "1", errno.EACCES, 100)
    assert folder.status() == "running"
    os.utime(claim.path, (0, 0))
    assert folder.status() == "interrupted"
    claim.release()


def test_a_stale_file_is_read_again_and_is_never_called_damaged(monkeypatch):
    folder = new_run()
    failing(monkeypatch, "read_bytes", "report.json", errno.ESTALE, 2)
    assert folder.report().data.rows == 120
    failing(monkeypatch, "read_bytes", "report.json", errno.ESTALE, 100)
    with pytest.raises(StoreError, match=r"Cannot read.*Stale"):
        folder.report()


def test_stop_wakes_a_suspended_runner():
    folder = new_run(**ENDLESS)
    runner = start(folder)
    while_running(folder, lambda: folder.report().forest)
    os.killpg(runner.pid, signal.SIGSTOP)
    assert varimp("stop", folder.id).wait() == 0
    assert ended(folder).status == "stopped"


def test_a_processor_without_avx2_is_told_of_the_compatible_runtime(tmp_path, monkeypatch):
    (tmp_path / "proc").mkdir()
    monkeypatch.delitem(sys.modules, "polars")
    monkeypatch.setattr(os, "environ", {"SLURM_CPUS_PER_TASK": "1"})
    (tmp_path / "proc/cpuinfo").write_text("flags\t: sse4_2 avx avx2 fma bmi2\n")
    polars_runtime.prepare_polars(tmp_path)
    assert os.environ["POLARS_MAX_THREADS"] == "1"
    (tmp_path / "proc/cpuinfo").write_text("flags\t: sse4_2 avx\n")
    with pytest.raises(VarimpError, match=r"varimp-tui\[compat\]"):
        polars_runtime.prepare_polars(tmp_path)


def test_workers_and_forests_are_held_to_the_memory_that_is_granted(monkeypatch):
    monkeypatch.setattr(resources, "granted_cpus", lambda *_: 64)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2000")
    assert resources.free_memory() == pytest.approx((2000 << 20) - psutil.Process().memory_info().rss, rel=0.01)
    with monkeypatch.context() as patch:
        patch.setattr(resources, "free_memory", lambda: 1_200_000_000)
        assert resources.affordable_workers(100_000_000) == 4
    with pytest.raises(UsageError, match="Lower --trees or --repeats"):
        new_run(table(rows=20_000), trees=100_000, repeats=1000)


@pytest.mark.parametrize("name", ["cascades", "time", "leaf_size", "skip_lines", "skip_footer"])
def test_every_count_has_a_limit_and_an_old_run_beyond_it_still_opens(name):
    with pytest.raises(UsageError, match="at most 1000000000"):
        make_settings({name: 10**30})
    assert getattr(stored_settings({name: 10**30}), name) == 10**9

import os
import signal
from contextlib import closing

import numpy as np
import psutil
import pytest

from tests.parallel import tasks
from tests.runs.support import PATIENCE, is_gone, until
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import Task
from varimp_tui.data.dataset import Dataset
from varimp_tui.parallel import local
from varimp_tui.parallel.backends import open_executor
from varimp_tui.parallel.executor import Job
from varimp_tui.parallel.local import LARGE_CELLS, LocalExecutor


def job_of(cells, value=1.0, inputs_file=None):
    return Job(Dataset.of(np.full((cells, 1), value), np.zeros(cells)), make_settings(), [], inputs_file)


def do(executor, job, function, *arguments):
    return executor.submit(job, Task(function, arguments, "the probe")).result(PATIENCE)


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    with open_executor(make_settings(workers=2)) as executor:
        executor.expect(job_of(LARGE_CELLS))
        yield executor


def test_a_small_job_stays_on_threads_until_it_proves_long(monkeypatch):
    job = job_of(5000)
    with closing(LocalExecutor(2)) as executor:
        executor.expect(job)
        assert do(executor, job, tasks.square, 2)["pid"] == os.getpid()
        monkeypatch.setattr(local, "LONG_SECONDS", 0)
        until(lambda: do(executor, job, tasks.square, 2)["pid"] != os.getpid())


def test_workers_serve_many_jobs_on_one_thread_each_and_end_with_the_pool(pool, tmp_path):
    jobs = [job_of(10, value) for value in range(6)]
    assert [do(pool, job, tasks.square, 2)["total"] for job in jobs * 2] == [0, 10, 20, 30, 40, 50] * 2
    np.save(tmp_path / "x.npy", np.full((10, 1), 7.0))
    assert do(pool, job_of(10, inputs_file=tmp_path / "x.npy"), tasks.square, 2)["total"] == 70
    assert set(do(pool, jobs[0], tasks.blas_threads)["threads"]) <= {1}
    with pytest.raises(VarimpError, match=r'"the probe" failed: ZeroDivisionError'):
        do(pool, jobs[0], tasks.divide_by_zero)
    assert do(pool, jobs[0], tasks.loaded)["modules"].tolist() == ["varimp_tui.parallel.preload"]
    until(lambda: all(worker.name.isdecimal() for worker in pool.workers()))
    workers = [psutil.Process(int(worker.name)) for worker in pool.workers()]
    pool.close()
    assert all(map(is_gone, workers))


def test_a_killed_worker_is_replaced_and_the_other_is_undisturbed(pool, tmp_path):
    gate, job = tmp_path / "gate", job_of(10)
    futures = [pool.submit(job, Task(tasks.wait_for, (str(gate),), "held")) for _ in range(2)]
    until(lambda: len(tasks.waiting_at(gate)) == 2)
    victim, survivor = tasks.waiting_at(gate)
    assert {(worker.name, worker.task) for worker in pool.workers()} == {(str(victim), "held"), (str(survivor), "held")}
    os.kill(victim, signal.SIGKILL)
    until(lambda: len(tasks.waiting_at(gate)) == 3)
    gate.touch()
    assert {int(future.result(PATIENCE)["pid"]) for future in futures} == set(tasks.waiting_at(gate)) - {victim}


@pytest.mark.parametrize("death", [tasks.die, tasks.die_in_mid_answer])
def test_a_task_that_keeps_killing_its_worker_fails_with_the_cause(pool, death):
    with pytest.raises(VarimpError, match=r'"the probe" lost its worker 3 times.*killed.*memory'):
        do(pool, job_of(10), death)


def test_a_system_without_semaphores_works_on_threads(monkeypatch):
    def refuse(*arguments):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr("varimp_tui.parallel.worker.ProcessPoolExecutor", refuse)
    with open_executor(make_settings(workers=2)) as executor:
        executor.expect(job := job_of(LARGE_CELLS))
        executor.prepare(job, job.modules)
        assert do(executor, job, tasks.square, 2)["pid"] == os.getpid()


def test_an_urgent_task_goes_before_those_that_are_queued(tmp_path):
    job, gate, order = job_of(10), tmp_path / "gate", []
    with closing(LocalExecutor(1)) as executor:
        executor.submit(job, Task(tasks.wait_for, (str(gate),)))
        until(lambda: tasks.waiting_at(gate))
        futures = [executor.submit(job, Task(tasks.square, (at,), is_urgent=at == 3)) for at in range(5)]
        for future in futures:
            future.add_done_callback(lambda done: done.cancelled() or order.append(int(done.result()["value"])))
        futures[1].cancel()
        gate.touch()
        until(lambda: len(order) == 4)
    assert order == [9, 0, 4, 16]

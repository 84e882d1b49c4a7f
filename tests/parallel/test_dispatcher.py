import itertools
import threading
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pytest

from tests.parallel.tasks import square
from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import Stopped, Task
from varimp_tui.data.dataset import Dataset
from varimp_tui.parallel.dispatcher import Dispatcher
from varimp_tui.parallel.executor import Job
from varimp_tui.parallel.local import LocalExecutor
from varimp_tui.runs.checkpoints import Checkpoints

JOB = Job(Dataset.of(np.ones((3, 2)), np.arange(3)), make_settings(), [])


@pytest.fixture
def executor():
    with closing(LocalExecutor(2, processes=False)) as executor:
        yield executor


@pytest.fixture
def reopen(tmp_path):
    return lambda salt="": Checkpoints(tmp_path / "stage", salt, ["workers"], may_write=lambda: None)


def squares(numbers):
    return (Task(square, (number,)) for number in numbers)


def values(results):
    return [int(result["value"]) for result in results]


def tasks_done(executor):
    return sum(worker.tasks_done for worker in executor.workers())


def test_a_slow_task_neither_idles_the_pool_nor_changes_the_order(executor):
    overtaken = threading.Event()

    def task(data, number):
        if number == 8:
            overtaken.set()
        assert number or overtaken.wait(60)
        return {"value": number}

    assert values(Dispatcher(executor, JOB).map(Task(task, (number,)) for number in range(30))) == list(range(30))


def test_only_a_few_tasks_are_drawn_ahead(executor):
    numbers = itertools.count()
    assert values(itertools.islice(Dispatcher(executor, JOB).map(squares(numbers)), 3)) == [0, 1, 4]
    assert next(numbers) < 20


def test_a_stop_does_not_wait_for_a_task(executor):
    stop, release = threading.Event(), threading.Event()

    def task(data):
        stop.set()
        release.wait()
        return {}

    work = Dispatcher(executor, JOB, stop)
    with pytest.raises(Stopped):
        list(work.map([Task(task)]))
    release.set()
    assert work.cut_short


def test_many_tasks_make_one_file_and_are_not_done_again(executor, reopen, tmp_path):
    checkpoints = reopen()
    for result in Dispatcher(executor, JOB, checkpoints=checkpoints).map(squares(range(100))):
        result["value"][...] = -1
    checkpoints.save()
    assert len(list((tmp_path / "stage").iterdir())) == 1
    again = Dispatcher(executor, JOB, checkpoints=reopen()).map(squares(range(110)))
    assert values(again) == [number**2 for number in range(110)]
    assert tasks_done(executor) == 110


def test_checkpoints_are_served_after_a_stop_and_bring_their_time(executor, reopen):
    checkpoints, stop = reopen(), threading.Event()
    checkpoints.add(checkpoints.key(Task(square, (0,))), {"value": np.array(7)}, clock=1000.0)
    checkpoints.save()
    stop.set()
    work = Dispatcher(executor, JOB, stop, reopen())
    results = work.map(squares(range(2)))
    assert next(results)["value"] == 7
    assert work.elapsed() >= 1000
    with pytest.raises(Stopped):
        next(results)
    assert tasks_done(executor) == 0


@pytest.mark.parametrize("damage", [lambda old: old[:-30], lambda old: old[:250] + b"\xff" * 20 + old[270:]])
def test_the_tasks_of_a_damaged_checkpoint_are_done_again(executor, reopen, tmp_path, damage):
    checkpoints = reopen()
    list(Dispatcher(executor, JOB, checkpoints=checkpoints).map(squares([3])))
    checkpoints.save()
    (path,) = (tmp_path / "stage").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert values(Dispatcher(executor, JOB, checkpoints=reopen()).map(squares([3]))) == [9]
    assert tasks_done(executor) == 2


@dataclass
class Pair:
    left: object
    right: object


def test_a_key_depends_on_values_alone(reopen):
    def key(*arguments, salt=""):
        return reopen(salt).key(Task(square, arguments))

    grid = np.arange(6.0).reshape(2, 3)
    assert key(grid, {"a": 1, "b": 2}) == key(np.asfortranarray(grid), {"b": 2, "a": 1})
    assert key(make_settings(workers=1)) == key(make_settings(workers=2))
    assert key(np.float64(2)) == key(np.array(2.0))
    different = [1, 1.0, "1", None, (1, 2), ((1,), 2), grid, grid.reshape(3, 2), grid.astype("f4"), np.empty(0)]
    different += [np.array(["a"]), Pair(1, 2), Pair(2, 1), make_settings(), make_settings(seed=2)]
    assert len({key(value) for value in different} | {key(1, salt="other data")}) == len(different) + 1


def test_live_findings_are_asked_for_rarely(executor):
    shown = []
    work = Dispatcher(executor, JOB, show=shown.append)
    for step in range(1000):
        work.report(step / 1000, Findings)
    assert 1 <= len(shown) < 20
    assert work.done == 0.999

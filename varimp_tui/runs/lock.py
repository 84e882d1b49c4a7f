"""Who may write to a run folder, and whether they are still alive.

A runner claims a folder by creating the next of `runners/1`, `runners/2`, ..., which only one can do, even on a
network disk. On its own machine, a lock on that file tells exactly whether it lives. Other machines cannot rely on
locks and go by its heartbeat, the file's modification time. A runner that was wrongly given up for dead finds the
next number taken and writes no more.
"""

import fcntl
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.messages import advice, command
from varimp_tui.core.results.base import Record
from varimp_tui.runs.files import afresh, make_folder, writing

RUNNERS = "runners"
BEAT_SECONDS = 1.0
DEAD_AFTER_SECONDS = 20.0
# A claim is rewritten in place, so it always has the same length.
_CLAIM_BYTES = 512


class Runner(Record):
    pid: int | None = None
    host: str | None = None
    # The machine whose kernel holds the lock; None where the disk has no locks.
    locked_on: str | None = None
    ended: bool = False


class ClaimLost(StoreError):
    """The folder belongs to another runner now, or is gone."""


class Claim:
    """The right to write to one folder. It lasts until `release`, or until no process has `descriptor` open."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path = path
        self.descriptor = descriptor
        self._released = threading.Event()
        self._touching = threading.Lock()

    @classmethod
    def take(cls, folder: Path) -> "Claim":
        runners = make_folder(folder / RUNNERS)
        number = _latest(runners)
        runner = _living(runners / str(number))
        path = runners / str(number + 1)
        if runner is None:
            with writing(path), suppress(FileExistsError):
                claim = cls(path, os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600))
                with claim.released_on_error():
                    claim.sign(os.getpid())
                return claim
        where = f" (process {runner.pid} on {runner.host})" if runner and runner.pid else ""
        raise UsageError(
            f"Run {folder.name} is still running{where}." + advice("Stop it first, {}", command("stop", folder.name))
        )

    def sign(self, pid: int) -> None:
        runner = Runner(pid=pid, host=socket.gethostname())
        with suppress(OSError):
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
            runner.locked_on = _this_machine()
        self._write(runner)

    def check(self) -> None:
        """Call before each write."""
        successor = self.path.with_name(str(int(self.path.name) + 1))
        if self._released.is_set() or afresh(successor.exists) or not afresh(self.path.exists):
            raise ClaimLost(f"{self.path.parents[1]} was removed, or taken over by another runner.")

    def release(self) -> None:
        with self._touching:
            self._released.set()
            with suppress(StoreError):
                self._write(Runner(ended=True))
            # On a full disk that fails, but a heartbeat can be set back without any space.
            with suppress(OSError):
                os.utime(self.descriptor, (0, 0))
            os.close(self.descriptor)

    @contextmanager
    def released_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.release()
            raise

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the heartbeat going, and release the claim at the end."""
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            self.release()

    def _write(self, runner: Runner) -> None:
        with writing(self.path):
            os.pwrite(self.descriptor, runner.model_dump_json().encode().ljust(_CLAIM_BYTES), 0)

    def _beat(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with self._touching, suppress(OSError):
                if not self._released.is_set():
                    os.utime(self.descriptor)


def living_runner(folder: Path) -> Runner | None:
    runners = folder / RUNNERS
    return _living(runners / str(_latest(runners)))


def _latest(runners: Path) -> int:
    try:
        return max(
            (int(path.name) for path in afresh(lambda: list(runners.iterdir())) if path.name.isdecimal()), default=0
        )
    except OSError:
        return 0


def _living(claim: Path) -> Runner | None:
    runner = Runner()
    try:
        runner, is_locked, beat = afresh(lambda: _look_at(claim))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        # On SMB, a locked file cannot be read. The heartbeat needs only its name.
        try:
            is_locked, beat = None, afresh(claim.stat).st_mtime
        except OSError:
            return None
    if runner.ended or is_locked is False:
        return None
    return runner if is_locked or _disk_time(claim.parent) - beat < DEAD_AFTER_SECONDS else None


def _look_at(claim: Path) -> tuple[Runner, bool | None, float]:
    """Its runner, whether that holds the lock (None if this machine cannot tell), and the time of its last beat."""
    # Opening the file makes a network disk refresh its modification time.
    with claim.open("rb") as file:
        runner = Runner()
        with suppress(ValueError):
            runner = Runner.model_validate_json(file.read())
        is_locked = _is_locked(file.fileno()) if runner.locked_on == _this_machine() else None
        return runner, is_locked, os.fstat(file.fileno()).st_mtime


def wake(runner: Runner) -> bool:
    """Let a runner on this machine, and its workers, go on if they are suspended. Return whether they were."""
    import psutil

    if runner.pid is None or runner.locked_on != _this_machine() or runner.host != socket.gethostname():
        return False
    with suppress(psutil.Error):
        if (process := psutil.Process(runner.pid)).status() == psutil.STATUS_STOPPED:
            for each in (*process.children(recursive=True), process):
                each.resume()
            return True
    return False


def _is_locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _disk_time(folder: Path) -> float:
    """The time by the clock that stamps heartbeats, which is the file server's and may differ from ours."""
    probe = folder / "clock"
    try:
        probe.touch(mode=0o600)
        return probe.stat().st_mtime
    except OSError:
        return time.time()


@cache
def _this_machine() -> str:
    """Containers on one machine share its locks under different host names, and machines may share a name."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return socket.gethostname()

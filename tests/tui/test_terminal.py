"""The installed command in a real pseudo-terminal."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import pyte
import pytest

from tests.tui.driving import PATIENCE

LEAVES_ALTERNATE_SCREEN = b"\x1b[?1049l"


class Terminal:
    def __init__(self, child):
        self.child = child
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)

    def read(self, seconds):
        with suppress(pexpect.TIMEOUT):
            output = self.child.read_nonblocking(1 << 16, seconds)
            # pyte would print the end of this keyboard request as text.
            self._stream.feed(output.replace(b"\x1b[>1u", b""))
            return output
        return b""

    def sees(self, *texts, seconds=60):
        deadline = time.monotonic() + seconds
        while not all(text in (shown := "\n".join(self._screen.display)) for text in texts):
            assert time.monotonic() < deadline, shown
            time.sleep(0.05)
            self.read(1)

    def ends(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        return self.child.exitstatus, self.child.before


@contextmanager
def terminal(*arguments):
    command = shutil.which("varimp", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    environment = {**os.environ, "TERM": "xterm-256color", "PYTHONUTF8": "1"}
    child = pexpect.spawn(command, list(arguments), dimensions=(24, 80), env=environment)
    try:
        yield Terminal(child)
    finally:
        child.close(force=True)


def test_two_keys_lead_from_a_file_to_a_verdict_and_then_nothing_is_sent(plant):
    with terminal(plant, "--trees", "20", "--cascades", "1") as user:
        user.sees("Press Enter on the column to explain.")
        user.child.send("\rr")
        user.sees("[Answer]", "very sure", "output = ", "How well", seconds=PATIENCE)
        user.child.send(":")
        user.sees("Type to search")
        # However slow the machine, the painting ends; a blinking cursor or a timer would keep it going.
        assert any(not user.read(1.5) for _ in range(30))
        user.child.send("quit\r")
        status, output = user.ends()
    assert status == 0
    assert LEAVES_ALTERNATE_SCREEN in output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(number):
    with terminal() as user:
        user.sees("Built-in datasets")
        user.child.kill(number)
        status, output = user.ends()
    assert status == 128 + number
    assert LEAVES_ALTERNATE_SCREEN in output


def test_the_app_ends_when_its_terminal_goes_without_a_signal():
    ours, theirs = os.openpty()
    # In a new session the terminal is not its controlling one, so closing it sends no SIGHUP.
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    app = subprocess.Popen([sys.executable, "-m", "varimp_tui"], start_new_session=True, env=environment, **streams)
    os.close(theirs)
    try:
        seen = b""
        while b"Built-in" not in seen:
            seen += os.read(ours, 1 << 16)
        os.close(ours)
        assert app.wait(60) != 0
    finally:
        app.kill()


def test_the_first_screen_needs_no_heavy_library():
    code = "import sys, varimp_tui.tui.app as app; app.VarimpApp('linear'); print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, check=True)
    assert not {b"numpy", b"polars", b"pydantic", b"plotext", b"numba", b"sympy"} & set(found.stdout.split())

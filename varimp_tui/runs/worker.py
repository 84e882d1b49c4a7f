"""A worker process: it calls the functions that arrive on its connection, one at a time."""

import os
import signal
import sys
import threading
from multiprocessing.connection import Connection


def serve(connection: Connection) -> None:
    """Answer each `(function, arguments)` with `(value, error)`."""
    while True:
        try:
            function, arguments = connection.recv()
        except (EOFError, ConnectionError):
            return
        try:
            answer: tuple[object, Exception | None] = (function(*arguments), None)
        except Exception as error:
            answer = (None, error)
        try:
            connection.send(answer)
        except ConnectionError:
            return


def _exit_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    # What the terminal sends to the whole job is for the runner to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    serve(Connection(int(sys.argv[1])))

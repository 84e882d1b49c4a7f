"""Starting one of our own modules in a new interpreter."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from varimp_tui.core.paths import PACKAGE

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def spawn(module: str, *arguments: object, **options: Any) -> subprocess.Popen[bytes]:
    """The process gets one BLAS thread, and imports nothing from the user's working directory."""
    environment = {**os.environ, **dict.fromkeys(_THREAD_COUNTS, "1")}
    if (PACKAGE.parent / "pyproject.toml").is_file():  # A checkout, which need not be installed.
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, cwd="/", env=environment, **options)


def exit_after(wait: Callable[[], object]) -> None:
    """End this process as soon as `wait` returns, whatever it is doing then."""

    def watch() -> None:
        wait()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()

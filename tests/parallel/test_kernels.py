"""The kernel cache, in real processes, with one tiny kernel standing in for an engine."""

import os
import subprocess
import sys

SCRIPT = """
from varimp_tui.core import jit
from varimp_tui.core.settings.all import make_settings
from varimp_tui.parallel.kernels import ready_kernels

def double(number):
    return 2 * number

def warm_up(settings):
    kernel(1)

double.__module__ = "varimp_tui.parallel.kernels"
kernel = jit.kernel(double)
ready_kernels(["__main__"], make_settings(), announce=lambda: print("compiling"))
print(kernel(21))
"""


def test_of_two_first_runs_at_once_only_one_compiles(tmp_path):
    (tmp_path / "engine.py").write_text(SCRIPT + 'print("misses", sum(kernel.stats.cache_misses.values()))')
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    both = [subprocess.Popen([sys.executable, tmp_path / "engine.py"], env=environment, stdout=-1) for _ in range(2)]
    # Looking into the cache is a miss too, and compiling is a second one.
    assert sorted(int(each.communicate()[0].split()[-1]) for each in both) in ([0, 2], [1, 2])


def test_only_a_cold_or_damaged_cache_compiles_and_says_so(tmp_path):
    (tmp_path / "engine.py").write_text(SCRIPT)

    def run(cache):
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache), "HOME": str(cache), "TMPDIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, tmp_path / "engine.py"], env=environment, text=True).split()

    assert run(tmp_path / "cache") == ["compiling", "42"]
    assert run(tmp_path / "cache") == ["42"]
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:50])
    assert run(tmp_path / "cache") == ["compiling", "42"]
    # A home that cannot be written to, whoever runs the test.
    assert run(tmp_path / "engine.py") == ["compiling", "42"]
    assert list(tmp_path.glob("varimp-kernels-*/*/*.nbc"))


def test_numbas_cache_folder_is_honoured_and_a_full_one_is_reported(tmp_path):
    full = "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
    full += "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))\n"
    told = "from varimp_tui.parallel.kernels import unsaved_notice\nprint(unsaved_notice())"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "chosen"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(script):
        (tmp_path / "engine.py").write_text(script + told)
        return subprocess.check_output([sys.executable, tmp_path / "engine.py"], env=environment, text=True)

    assert "File too large), so every run compiles" in run(full + SCRIPT)
    assert run(SCRIPT).split() == ["compiling", "42"] and list(tmp_path.glob("chosen/*/*/*.nbc"))

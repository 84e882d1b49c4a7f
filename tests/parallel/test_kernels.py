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

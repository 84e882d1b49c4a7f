"""What has to be settled before Polars is imported: whether it can run here, and on how many threads."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from varimp_tui.core.errors import VarimpError

# What its usual build for x86 asks of the processor, as Linux names them.
_NEEDED = {"avx2", "fma", "bmi2"}


def prepare_polars(root: Path = Path("/")) -> None:
    from varimp_tui.core.resources import granted_cpus

    if "polars" in sys.modules:
        return
    # It heeds affinity and the cgroup, but not a scheduler's grant.
    os.environ.setdefault("POLARS_MAX_THREADS", str(granted_cpus()))
    if (flags := _x86_flags(root)) and not flags >= _NEEDED and not find_spec("_polars_runtime_compat"):
        raise VarimpError(
            'this processor lacks AVX2, without which Polars would end with "Illegal instruction". Install its '
            'compatible runtime with: pip install "varimp-tui[compat]"'
        )


def _x86_flags(root: Path) -> set[str]:
    with suppress(OSError), (root / "proc/cpuinfo").open() as lines:
        return next((set(line.split()) for line in lines if line.startswith("flags")), set())
    return set()

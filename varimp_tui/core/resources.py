"""How many CPUs and how much memory this process may use."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# The first of these that is set is the scheduler's grant: SLURM, PBS, Grid Engine, LSF.
_GRANTS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")
# A worker process, beside its share of the table.
_WORKER_BYTES = 150e6


def granted_cpus(root: Path = Path("/")) -> int:
    """The least of what CPU affinity, the cgroup quotas and a batch scheduler allow."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    grants = [*filter(None, map(_grant, _GRANTS))]
    quotas = [
        quota
        for group in _cgroups(root, "cpu")
        if (quota := _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"))
    ]
    return min([affinity, *grants[:1], *(math.ceil(quota / period) for quota, period in quotas)])


def affordable_workers(table_bytes: int) -> int:
    """One for each CPU granted, as far as memory goes: each keeps about a table's worth of its own."""
    return max(1, min(granted_cpus(), int((free_memory() - table_bytes) / (_WORKER_BYTES + table_bytes))))


def free_memory(root: Path = Path("/")) -> int:
    """Bytes left under the tightest of the machine's memory, its cgroups, SLURM's grant and `ulimit -v`."""
    import psutil

    own = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    for group in _cgroups(root, "memory"):
        limits = [_numbers(group / name) for name in ("memory.max", "memory.high", "memory.limit_in_bytes")]
        room += [limit[0] - max(_in_use(group), own.rss) for limit in limits if limit]
    megabytes = _grant("SLURM_MEM_PER_NODE") or _grant("SLURM_MEM_PER_CPU") * (
        _grant("SLURM_CPUS_ON_NODE") or granted_cpus(root)
    )
    if megabytes:
        room.append((megabytes << 20) - own.rss)
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        room.append(address_space - own.vms)
    return max(0, min(room))


def _grant(name: str) -> int:
    return int(text) if (text := os.environ.get(name, "")).isdecimal() else 0


def _in_use(group: Path) -> int:
    """By all processes of a cgroup, less the cached files that the system would drop for us."""
    used = _numbers(group / "memory.current") or _numbers(group / "memory.usage_in_bytes") or [0]
    counts: dict[str, str] = {}
    with suppress(OSError, ValueError):
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    return used[0] - sum(
        int(counts.get(f"total_{name}", counts.get(name, 0))) for name in ("inactive_file", "active_file")
    )


def _numbers(*files: Path) -> list[int]:
    """Empty if they are not there, or say that there is no limit, by "max" or -1."""
    with suppress(OSError, ValueError):
        if min(numbers := [int(word) for file in files for word in file.read_text().split()]) > 0:
            return numbers
    return []


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Containers and schedulers may set a limit on our cgroup or on any above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if os.access(membership, os.R_OK) else []:
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            inside = Path(group.lstrip("/"))
            for level in (inside, *inside.parents):
                yield root / "sys/fs/cgroup" / (controller if controllers else "") / level

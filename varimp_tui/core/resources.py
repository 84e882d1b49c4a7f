"""How many CPUs and how much memory this process may use."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# The first of these that is set is the scheduler's grant: SLURM, PBS, Grid Engine, LSF.
_GRANTS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def granted_cpus(root: Path = Path("/")) -> int:
    """The least of what CPU affinity, the cgroup quotas and a batch scheduler allow."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    grants = [int(text) for name in _GRANTS if (text := os.environ.get(name, "")).isdecimal() and int(text)]
    quotas = _cgroup_limits(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([affinity, *grants[:1], *(math.ceil(quota / period) for quota, period in quotas)])


def free_memory(root: Path = Path("/")) -> int:
    """Bytes left under the tightest of the machine's memory, its cgroups and `ulimit -v`."""
    own = psutil.Process().memory_info()
    limits = _cgroup_limits(root, "memory", ["memory.limit_in_bytes"])
    room = [psutil.virtual_memory().available, *(limit - own.rss for (limit,) in limits)]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        room.append(address_space - own.vms)
    return max(0, min(room))


def _cgroup_limits(root: Path, controller: str, version_1_files: list[str]) -> Iterator[list[int]]:
    """The numbers of each limit. Containers and schedulers may set one on our cgroup or on any above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if os.access(membership, os.R_OK) else []:
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount, names = (controller, version_1_files) if controllers else ("", [f"{controller}.max"])
        inside = Path(group.lstrip("/"))
        for level in (inside, *inside.parents):
            with suppress(OSError, ValueError):  # No limit reads "max", or -1.
                texts = [(root / "sys/fs/cgroup" / mount / level / name).read_text() for name in names]
                if min(numbers := [int(word) for text in texts for word in text.split()]) > 0:
                    yield numbers

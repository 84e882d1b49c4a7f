import os

import pytest

from varimp_tui.core.resources import _GRANTS, free_memory, granted_cpus


@pytest.fixture(autouse=True)
def large_node(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    for name in _GRANTS:
        monkeypatch.delenv(name, raising=False)


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_affinity(tmp_path, monkeypatch):
    assert granted_cpus(tmp_path) == 64
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert granted_cpus(tmp_path) == 1


@pytest.mark.parametrize(("grant", "expected"), [("1", 1), ("8", 8), ("500", 64), ("0", 64), ("2(x3)", 64)])
def test_slurm(tmp_path, monkeypatch, grant, expected):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", grant)
    assert granted_cpus(tmp_path) == expected


@pytest.mark.parametrize(("quota", "expected"), [("100000", 1), ("50000", 1), ("250000", 3), ("max", 64)])
def test_quota_on_a_parent_cgroup(tmp_path, quota, expected):
    files = {
        "proc/self/cgroup": "0::/jobs/mine\n",
        "sys/fs/cgroup/jobs/cpu.max": f"{quota} 100000\n",
        "sys/fs/cgroup/jobs/mine/cpu.max": "max 100000\n",
    }
    assert granted_cpus(machine(tmp_path, files)) == expected


@pytest.mark.parametrize(("quota", "expected"), [("200000", 2), ("-1", 64)])
def test_quota_of_a_container_with_cgroup_v1(tmp_path, quota, expected):
    files = {
        "proc/self/cgroup": "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": quota,
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
    }
    assert granted_cpus(machine(tmp_path, files)) == expected


@pytest.mark.parametrize(
    ("membership", "limit"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job/step", "memory/job/memory.limit_in_bytes")],
)
def test_a_memory_limit_on_a_parent_cgroup_counts(tmp_path, membership, limit):
    files = {"proc/self/cgroup": membership, "sys/fs/cgroup/job/step/memory.max": "max\n"}
    assert free_memory(machine(tmp_path, files)) > 0
    assert free_memory(machine(tmp_path, {f"sys/fs/cgroup/{limit}": "4096\n"})) == 0


def test_what_else_the_cgroup_uses_counts_but_not_its_cached_files(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job\n",
        "sys/fs/cgroup/job/memory.max": "max\n",
        "sys/fs/cgroup/job/memory.high": f"{50 * 10**9 + 1000}\n",
        "sys/fs/cgroup/job/memory.current": f"{53 * 10**9}\n",
        "sys/fs/cgroup/job/memory.stat": f"anon 1\ninactive_file {2 * 10**9}\nactive_file {10**9}\n",
    }
    assert free_memory(machine(tmp_path, files)) == 1000

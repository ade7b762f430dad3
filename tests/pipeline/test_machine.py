import pytest

from gpcore.pipeline.machine import _memory_limits, most_jobs

GB = 2**30


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/slurm/job/step", {"slurm/job/memory.max": GB, "slurm/job/step/memory.max": "max"}),
        ("3:cpu:/a\n2:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": GB}),
        ("2:memory:/docker/outside", {"memory/memory.limit_in_bytes": GB}),
    ],
)
def test_the_memory_is_that_of_the_tightest_cgroup_above_this_process(tmp_path, membership, limits):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert min(_memory_limits(tmp_path)) == GB


@pytest.mark.parametrize(
    "allocation",
    [{"MEM_PER_NODE": 2000}, {"MEM_PER_CPU": 500, "CPUS_ON_NODE": 4}, {"CPUS_ON_NODE": 1}],
)
def test_an_allocation_limits_the_jobs(monkeypatch, allocation):
    monkeypatch.setattr("gpcore.pipeline.machine.cpu_count", lambda: 64)
    assert most_jobs(1000) > 1
    for name, value in allocation.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert most_jobs(1000) == 1

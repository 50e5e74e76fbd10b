"""The cores and memory of a cgroup, and how jobs share the memory."""

import time
from dataclasses import dataclass

import pytest

from outsample import AutoRegressor, SearchError, Spec
from outsample.api import resources
from outsample.execution import JobError, executor_for

MB = 2**20


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Puts this process in the cgroups that these files describe."""

    def cgroups(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (path := tmp_path / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        monkeypatch.setattr(resources, "CGROUPS", tmp_path / "cgroup")
        monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "cgroup" / "membership")

    return cgroups


LAYOUTS = {
    "systemd": (
        "0::/ml.slice/night:ly.service",
        {
            "ml.slice/memory.max": 500 * MB,
            "ml.slice/cpu.max": "max 100000",
            "ml.slice/night:ly.service/memory.max": "max",
            "ml.slice/night:ly.service/cpu.max": "250000 100000",
            "other.slice/memory.max": MB,
        },
    ),
    "slurm, version 1": (
        "5:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/",
        {
            "memory/slurm/job_7/memory.limit_in_bytes": 500 * MB,
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "cpu/slurm/job_7/cpu.cfs_quota_us": 300000,
            "cpu/slurm/job_7/cpu.cfs_period_us": 100000,
        },
    ),
    "a container, which sees its own as the root": (
        "0::/docker/abc",
        {"memory.max": 900 * MB, "memory.high": 500 * MB, "cpu.max": "300000 100000"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tightest_limit_above_this_process_holds(cgroups, monkeypatch, layout):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    cgroups(*LAYOUTS[layout])
    assert (resources.usable_cores(), resources.usable_memory()) == (3, 500 * MB)


HUNGRY = """
    import time
    class Hungry(HypothesisClass):
        name, bias, costly = "hungry", "None.", True
        megabytes: int = 0
        seconds_held: float = 0.3
        def fit(self, problem):
            held = np.ones(self.megabytes * 2**17)
            time.sleep(self.seconds_held)
            return {}
        def predict(self, state, features): return np.zeros((len(features.matrix), 1))
    @hookimpl
    def outsample_hypothesis_classes(): return [Hungry()]
"""


def test_a_job_on_every_core_may_have_all_the_memory_but_no_more(cgroups, install, line):
    install(HUNGRY)
    cgroups("0::/", {"memory.max": 1000 * MB})  # 400 MB for each of two workers
    settings = {"trials": 1, "workers": 2, "budget": 600}
    model = AutoRegressor(hypothesis="hungry:megabytes=450", **settings).fit(*line)
    assert model.leaderboard_["state"].tolist() == ["complete"]
    with pytest.raises(SearchError, match="out of memory: it passed 800 MB"):
        AutoRegressor(hypothesis="hungry:megabytes=900,seconds_held=60", **settings).fit(*line)


def test_a_job_on_one_core_may_have_what_the_others_leave(cgroups):
    @dataclass
    class Holding:
        megabytes: int
        seconds: float
        needs, libraries, threads = (), (), 1

        def __call__(self, shared):
            held = b"x" * (self.megabytes * 2**20)
            time.sleep(self.seconds)
            return len(held) // 2**20

    cgroups("0::/", {"memory.max": 1250 * MB})  # 500 MB for each of two workers
    with executor_for(Spec(workers=2)) as executor:
        assert executor.submit(Holding(550, 0.3), 60).result() == 550
        modest, greedy = (executor.submit(Holding(size, 600), 600) for size in (300, 750))
        with pytest.raises(JobError, match="out of memory: it passed 500 MB"):
            greedy.result()
        assert not modest.done()

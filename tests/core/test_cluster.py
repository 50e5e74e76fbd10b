"""The Dask executor, against a real scheduler and worker processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import wait
from dataclasses import dataclass

import numpy as np
import psutil
import pytest
from distributed import Client

from outsample.errors import InputError
from outsample.execution import JobError, executor_for
from outsample.spec import Spec

pytestmark = pytest.mark.xdist_group("cluster")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.environment = folder, [], dict(os.environ)
        written = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", str(written))
        self.client = Client(scheduler_file=written, timeout=120, set_as_default=False)
        self.address = json.loads(written.read_text())["address"]

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self.processes.append(
            psutil.Popen(command, cwd=self.folder, env=self.environment, stderr=subprocess.DEVNULL)
        )

    def add_worker(self):
        self._start("worker", self.address, "--nthreads", "1", "--no-nanny")

    @property
    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    try:
        cluster.add_worker()
        cluster.add_worker()
        cluster.client.wait_for_workers(2, timeout=120)
        yield cluster
    finally:
        cluster.client.close()
        for process in cluster.processes:
            if process.poll() is None:
                process.kill()
            process.wait()


@pytest.fixture
def job():
    """Makes a job of a function. It is pickled by value, since workers cannot import tests."""

    @dataclass
    class Call:
        function: object
        needs: tuple = ()
        libraries: tuple = ()

        def __call__(self, shared):
            return self.function(shared)

    return Call


def test_a_killed_worker_costs_nothing_and_the_model_is_the_local_one(
    cluster, line, train_on, on_each_trial
):
    def kill_one(trial):
        if trial.number == 2:
            cluster.workers[0].kill()
            cluster.add_worker()

    settings = {"trials": 10, "hypothesis": ["linear", "network"], "workers": None}
    listeners = [on_each_trial(kill_one)]
    remote = train_on(*line, settings | {"cluster": cluster.address}, listeners=listeners)
    assert "failed" not in {trial.state for trial in remote.search.trials}
    local = train_on(*line, settings | {"workers": 1})
    np.testing.assert_array_equal(remote.model.predict(line[0]), local.model.predict(line[0]))


def test_a_new_worker_is_used_and_gets_the_data_once(cluster, job):
    cluster.client.wait_for_workers(2, timeout=120)
    where = job(lambda shared: (os.getppid(), id(shared["rows"]), time.sleep(0.1))[:2], ("rows",))
    with executor_for(Spec(cluster=cluster.address)) as executor:
        executor.share("rows", np.arange(100_000))
        cluster.add_worker()
        seen, give_up = set(), time.monotonic() + 120
        while len({worker for worker, _ in seen}) < 3 and time.monotonic() < give_up:
            seen |= {future.result() for future in [executor.submit(where, 60) for _ in range(6)]}
        assert executor.slots == 3
        assert sorted(worker for worker, _ in seen) == sorted(w.pid for w in cluster.workers)
        copies = [key for key in cluster.client.who_has() if key.endswith("-rows")]
        assert len(copies) == 3
        children = [child for worker in cluster.workers for child in worker.children()]
    assert children
    assert not psutil.wait_procs(children, timeout=60)[1]
    cluster.workers[-1].kill()
    give_up = time.monotonic() + 60
    while len(cluster.client.nthreads()) > 2 and time.monotonic() < give_up:
        time.sleep(0.1)  # or the next test would call on it


def test_a_job_that_raises_hangs_or_crashes_fails_alone(cluster, job):
    faults = {
        "ZeroDivisionError": lambda _: 1 / 0,
        "timed out": lambda _: time.sleep(600),
        "crashed its process": lambda _: os._exit(3),
    }
    with executor_for(Spec(cluster=cluster.address)) as executor:
        for message, fault in faults.items():
            with pytest.raises(JobError, match=message):
                executor.submit(job(fault), 1).result()
        waiting = [executor.submit(job(faults["timed out"]), 600) for _ in range(4)]
        wait(waiting, 1)
        executor.abandon()
        assert all(isinstance(future.exception(0), JobError) for future in waiting)
        assert executor.submit(job(lambda _: 7), 60).result() == 7


def test_a_job_goes_only_to_workers_that_have_its_libraries(cluster, job):
    def hide(*names):
        sys.modules.update(dict.fromkeys(names))

    first = min(cluster.client.nthreads())
    cluster.client.run(hide, "cmaes")
    cluster.client.run(hide, "lightgbm", workers=[first])
    without = cluster.client.run(os.getpid)[first]
    try:
        with executor_for(Spec(cluster=cluster.address)) as executor:
            where = job(lambda _: os.getppid(), libraries=("lightgbm",))
            futures = [executor.submit(where, 60) for _ in range(6)]
            assert without not in {future.result() for future in futures}
            with pytest.raises(JobError, match="pip install cmaes"):
                executor.submit(job(lambda _: 7, libraries=("cmaes",)), 60).result()
    finally:
        cluster.client.run(
            lambda: [sys.modules.pop(name, 0) and 0 for name in ("cmaes", "lightgbm")]
        )


def test_a_worker_without_a_plugin_is_named_before_the_search(cluster, install):
    install("""
        class Mine(Loss):
            "A loss."
            name = "mine"
        @hookimpl
        def outsample_losses(): return [Mine()]
    """)
    message = r'worker tcp://127.0.0.1:\d+ lacks the loss "mine" of stranger 2.5'
    with pytest.raises(InputError, match=message):
        executor_for(Spec(cluster=cluster.address))


def test_a_worker_with_another_version_is_named(cluster, install):
    site = install("""
        class Mine(Loss):
            "A loss."
            name = "mine"
        @hookimpl
        def outsample_losses(): return [Mine()]
    """)
    theirs = site.with_name("theirs")
    shutil.copytree(site, theirs)
    (metadata,) = theirs.glob("*/METADATA")
    metadata.write_text(metadata.read_text().replace("2.5", "2.4"))
    cluster.client.run(lambda: sys.path.append(str(theirs)))
    try:
        with pytest.raises(InputError, match=r"has stranger 2\.4 in place of stranger 2\.5"):
            executor_for(Spec(cluster=cluster.address))
    finally:
        cluster.client.run(lambda: sys.path.remove(str(theirs)))


def test_a_job_outlives_every_worker_that_it_was_submitted_to(cluster, job, tmp_path):
    started = tmp_path / "started"

    def slow_at_first(shared):
        if not started.exists():
            started.touch()
            time.sleep(600)
        return shared["answer"]

    with executor_for(Spec(cluster=cluster.address)) as executor:
        executor.share("answer", 7)
        future = executor.submit(job(slow_at_first, ("answer",)), 600)
        while not (started.exists() or future.done()):
            time.sleep(0.05)
        for worker in cluster.workers:
            worker.kill()
        cluster.add_worker()
        assert future.result(120) == 7


def test_an_absent_scheduler_is_a_short_message(monkeypatch):
    monkeypatch.setattr("outsample.execution.cluster.SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            executor_for(Spec(cluster=f"tcp://127.0.0.1:{unused.getsockname()[1]}"))

"""The CPU time that a driver and its Dask scheduler spend on each job.

python benchmarks/driver_cost.py examples/penguins.csv species

It is the whole `train` flow's, with the journal and MLflow, between a first trial and a last.
"""

import os
import sys
import tempfile
import time
from subprocess import DEVNULL

import psutil

TRIALS, WARM_UP = 130, 10


def main(data: str, target: str) -> None:
    from outsample_flows.orchestration.server import PrivateServer

    with PrivateServer() as server:
        server.start()
        from distributed import Client

        from outsample import Spec
        from outsample.execution.cluster import ClusterExecutor
        from outsample.stages.search.events import Listener
        from outsample_flows.training import Training

        jobs, marks, submit = [], [], ClusterExecutor.submit
        ClusterExecutor.submit = lambda *arguments: jobs.append(1) or submit(*arguments)
        loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        dask = [sys.executable, "-m", "dask"]
        where = f"--scheduler-file={os.environ['OUTSAMPLE_HOME']}/scheduler.json"
        commands = ["scheduler", "--port=0"], *[["worker", "--nthreads=1", "--no-nanny"]] * 2
        cluster = [psutil.Popen([*dask, *c, where, *loopback], stderr=DEVNULL) for c in commands]
        try:
            with Client(scheduler_file=where.partition("=")[2], set_as_default=False) as client:
                client.wait_for_workers(2)
                address = client.scheduler.address
            spec = Spec(
                data=data,
                target=target,
                trials=TRIALS,
                hypothesis=["knn", "linear", "decision_tree"],
                cluster=address,
            )

            class Marks(Listener):
                def trial_ended(self, trial: object) -> None:
                    marks.append((len(jobs), time.process_time(), sum(cluster[0].cpu_times()[:2])))

            with server.in_use(set()):
                Training(listeners=[Marks()]).in_a_flow(spec)
        finally:
            for process in cluster:
                process.kill()
    count, driver, scheduler = (b - a for a, b in zip(marks[WARM_UP], marks[-1], strict=True))
    print(f"{count} jobs in {len(marks) - WARM_UP - 1} trials")
    for name, seconds in (("driver", driver), ("scheduler", scheduler)):
        print(f"{name}: {1000 * seconds / count:.1f} ms a job, or {count / seconds:.0f} a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(OUTSAMPLE_HOME=scratch, PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="ERROR")
        main(*sys.argv[1:])

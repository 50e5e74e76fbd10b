import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import tomllib
import uuid
from contextlib import closing
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from outsample import Spec, pipeline
from outsample.api import HypothesisClass
from outsample.execution import executor_for
from outsample.migration import migrated
from outsample.registry import Registry
from outsample.stages.load import assemble
from outsample.stages.search.events import Listener
from outsample.training.budget import Budget

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")
# Hypothesis also draws constants from whichever of our modules a process has imported, so that a
# seeded test's examples would depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants
for name in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI", "OUTSAMPLE_HOME"):
    os.environ.pop(name, None)
# A developer's own Prefect profile must not send the tests' runs to its server.
os.environ["PREFECT_HOME"] = (prefect_home := tempfile.TemporaryDirectory()).name
# Idle threads of OpenMP and OpenBLAS spin, on the core that the other test needs. These reach
# xdist's workers and all that a test starts.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.fixture(scope="session", autouse=True)
def entry_points_read_once():
    """Each registry reads every installed package's, which adds up over thousands of fits.

    They are read again whenever the path, or the list of a folder on it, has changed.
    """

    @cache
    def read(group, _):
        return entry_points(group=group)

    def remembered(group):
        folders = filter(Path.is_dir, map(Path, sys.path))
        return read(group, (*sys.path, *(folder.stat().st_mtime_ns for folder in folders)))

    with mock.patch("outsample.registry.entry_points", remembered):
        yield


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def penguins():
    return pd.read_csv(ROOT / "examples" / "penguins.csv")


@pytest.fixture
def line():
    """A noisy plane with a positive target."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 3)), columns=["a", "b", "c"])
    return X, 10 + 2 * X["a"] - X["b"] + random.normal(0, 0.3, len(X))


@pytest.fixture(scope="session")
def stored_project(registry):
    """Fills a folder as an earlier release would have left it. See each fixture's README.md."""
    from outsample_flows.runs.setting import installed_versions

    def stored_project(folder, release):
        shutil.copytree(ROOT / "tests/fixtures" / f"project_{release.replace('.', '_')}", folder)
        home = (folder / "home").rename(folder / ".outsample")
        for path in [*home.glob("artifacts/*/*/artifacts/*.json"), *home.glob("runs/*/run.json")]:
            text = path.read_text().replace("/tmp/project", json.dumps(str(folder))[1:-1])
            path.write_text(text)
        for path in home.glob("runs/*/run.json"):  # under other libraries it could not be resumed
            versions = installed_versions(registry) | {"outsample": release}
            header = json.loads(path.read_text())
            path.write_text(json.dumps(header | {"versions": versions}))
            (recorded,) = home.glob(f"artifacts/*/{header['run_id']}/artifacts/versions.json")
            recorded.write_text(json.dumps(versions))
        # The user's own file is theirs to update. The records in the home keep the former names.
        spec = folder / "homes.toml"
        for named in tomllib.loads(spec.read_text())["hypothesis"]:
            current = migrated(HypothesisClass, named, registry)
            spec.write_text(spec.read_text().replace(named, current))
        dump = (home / "mlflow.sql").read_text().replace("file:///tmp/project", folder.as_uri())
        with closing(sqlite3.connect(home / "mlflow.db")) as database:
            database.executescript(dump.replace("/tmp/project", str(folder).replace("'", "''")))
            database.execute("PRAGMA journal_mode = WAL")
        (home / "mlflow.sql").unlink()
        (home / "locks").mkdir()
        (home / "locks" / "mlflow").touch()
        return folder

    return stored_project


@pytest.fixture(scope="session")
def project_0_3_0(stored_project):
    return partial(stored_project, release="0.3.0")


def copy_database(original, copy):
    copy.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(original)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


@pytest.fixture(scope="session")
def prefect_environment(tmp_path_factory):
    """The variables that lead to a running Prefect server."""
    from outsample_flows.orchestration.server import PrivateServer

    home = tmp_path_factory.mktemp("prefect")
    with mock.patch.dict(os.environ, OUTSAMPLE_HOME=str(home)):
        server = PrivateServer().__enter__()
        server.start()
        server._wait_until_ready()
        variables = {key: value for key, value in os.environ.items() if key.startswith("PREFECT_")}
    copy_database(home / "prefect" / "prefect.db", home / "prefect" / "empty.db")
    yield variables
    server.__exit__()


@pytest.fixture(scope="session")
def prefect_database_in(prefect_environment):
    """Gives a folder a copy of an empty Prefect database, which takes seconds to make."""
    empty = Path(prefect_environment["PREFECT_HOME"], "empty.db")
    return lambda folder: copy_database(empty, folder / "prefect.db")


@pytest.fixture
def outsample_with_databases(outsample, with_store, prefect_database_in):
    """`outsample`, in a home that has no run but whose databases are made."""
    prefect_database_in(with_store(outsample.folder) / ".outsample" / "prefect")
    return outsample


@pytest.fixture(scope="session")
def with_store(tmp_path_factory):
    """Gives a folder's home a copy of an empty MLflow database, which takes seconds to make."""
    from outsample_flows.tracking.store import open_store

    first = tmp_path_factory.mktemp("store")
    with mock.patch.dict(os.environ, OUTSAMPLE_HOME=str(first), MLFLOW_TRACKING_URI=""):
        open_store()

    def with_store(folder):
        if not (copy := folder / ".outsample" / "mlflow.db").exists():
            (copy.parent / "locks").mkdir(parents=True)
            (copy.parent / "locks" / "mlflow").touch()
            copy_database(first / "mlflow.db", copy)
        return folder

    return with_store


class CommandLine:
    """The installed `outsample` command, run in one folder."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [Path(sys.executable).with_name("outsample"), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def __call__(self, *arguments, code=0, **environment):
        with self.start(*arguments, **environment) as process:
            try:
                out, err = process.communicate(timeout=400)
            finally:
                process.kill()
        assert process.returncode == code, out + err
        assert "Traceback" not in err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def run(self, *arguments, **environment):
        return json.loads(self("run", *arguments, "--json", **environment).stdout)

    @property
    def tracking_uri(self):
        return f"sqlite:///{self.folder}/.outsample/mlflow.db"

    @property
    def mlflow(self):
        import outsample_flows  # noqa: F401 - turns MLflow's telemetry off

        return __import__("mlflow").MlflowClient(self.tracking_uri)


@pytest.fixture(scope="session")
def command_line_in():
    return CommandLine


@pytest.fixture
def outsample(tmp_path):
    return CommandLine(tmp_path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs source code as a distribution with an entry point, for this test alone."""

    def install(source, package="stranger"):
        site, module = tmp_path / f"site-{package}", f"plugin_{uuid.uuid4().hex}"
        info = site / f"{package}-2.5.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(f"[outsample]\n{package} = {module}\n")
        preamble = "import numpy as np\nfrom outsample.api import *\n"
        (site / f"{module}.py").write_text(preamble + textwrap.dedent(source))
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        return site

    return install


@pytest.fixture(scope="session")
def train_on():
    """The pipeline, with no test rows. `settings` are the spec's."""

    def train_on(X, y, settings, budget=None, **options):
        spec, registry = Spec.of({"workers": 0, "no_report": True} | settings), Registry()
        examples = assemble(X, y.rename("y"), spec, registry)
        prepared = pipeline.prepare(spec, registry, examples=examples, seals=False)
        with executor_for(spec) as executor:
            budget = budget or Budget(spec.seconds)
            return pipeline.train(prepared, registry, executor, budget, **options)

    return train_on


@pytest.fixture(scope="session")
def on_each_trial():
    def on_each_trial(function):
        listener = Listener()
        listener.trial_ended = function
        return listener

    return on_each_trial

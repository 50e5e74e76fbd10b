"""deploy/compose.yaml: valid, and its commands run as plain processes against PostgreSQL."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

pytestmark = pytest.mark.xdist_group("stack")
SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/word:of-postgres",
    "MLFLOW_PASSWORD": "password-of-mlflow",
    "MLFLOW_SECRET_KEY": "a-secret-key-that-is-long-enough-for-flask",
    "PREFECT_PASSWORD": "password-of-prefect",
}


def program(name, *elsewhere):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, elsewhere)]))
    if found is None and os.environ.get("CI") != "true":
        pytest.skip(f"{name} is not installed")
    assert found, f"{name} is not installed"
    return Path(found).resolve()


def resolved(root, **variables):
    profiles = "--profile", "dask", "--profile", "serve"
    return subprocess.run(
        [program("docker-compose"), "--env-file", "env.example", *profiles, "config"],
        cwd=root / "deploy",
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services(root):
    done = resolved(root, **SECRETS, CRON="* * * * * */5")
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_no_secret_has_a_default(root):
    for name in SECRETS:
        done = resolved(root, **(SECRETS | {name: ""}))
        assert done.returncode
        assert "set it in .env" in done.stderr


def test_every_service_is_pinned_unprivileged_checked_and_on_loopback(services):
    for service in services.values():
        assert re.search(r":\d+\.\d+", service["image"])
        assert service["user"] not in ("root", "0")
        assert service["healthcheck"]["test"]
        assert all("127.0.0.1" in str(port) for port in service.get("ports", []))


def test_one_service_builds_the_image_that_the_others_use(services):
    (builder,) = [service for service in services.values() if "build" in service]
    assert not builder.get("profiles")
    users = [service for service in services.values() if service["image"] == builder["image"]]
    assert [service["pull_policy"] for service in users] == ["never"] * (len(services) - 1)


@contextmanager
def postgres(service, port, root, serving, eventually):
    """What the image does on a new volume."""
    tools = program("initdb", *Path("/usr/lib/postgresql").glob("*/bin")).parent
    user, password = (service["environment"][f"POSTGRES_{key}"] for key in ("USER", "PASSWORD"))
    with tempfile.TemporaryDirectory() as scratch:
        folder, owner = Path(scratch), {"user": "nobody"} if os.geteuid() == 0 else {}
        (folder / "password").write_text(password)
        if owner:
            shutil.chown(folder, **owner)
        initdb = [tools / "initdb", "-N", "-U", user, "-A", "scram-sha-256", "--pwfile=password"]
        subprocess.run([*initdb, "data"], cwd=folder, check=True, capture_output=True, **owner)
        server = [tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        with serving([*server, "-F"], folder / "log", cwd=folder, **owner):
            psql = [tools / "psql", "-h", "127.0.0.1", "-p", port, "-U", user, "postgres"]
            psql += ["-v", "ON_ERROR_STOP=1", "-f", root / "deploy" / "databases.sql"]
            eventually(lambda: not subprocess.run(psql, env={"PGPASSWORD": password}).returncode)
            yield


def test_the_stack_trains_on_schedule_refuses_strangers_and_serves_the_champion(
    services, root, tmp_path, serving, free_port, eventually, prefect_at
):
    ports = {
        port: str(free_port())
        for port in ["5432", "5000", "5001", "4200", "8080", "8786", "8787", "8790"]
    }

    def local(text, name):
        """With this machine's loopback, ports and folders in place of the containers'."""
        text = re.sub(
            rf"(?<=//)({'|'.join(services)})(?=:)|^postgres$|0\.0\.0\.0", "127.0.0.1", text
        )
        text = re.sub(rf"\b({'|'.join(ports)})\b", lambda port: ports[port[1]], text)
        text = re.sub("^/var/lib/outsample|^/home/outsample", str(tmp_path / name), text)
        text = re.sub("^/specs", str(tmp_path), text)
        return re.sub("^/etc", str(root / "deploy"), text)

    def start(*names):
        for name in names:
            service, folder = services[name], tmp_path / name
            command = service["command"]
            command = shlex.split(command) if isinstance(command, str) else command
            environment = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
            environment |= {k: local(v, name) for k, v in service.get("environment", {}).items()}
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            environment |= {"PATH": path, "HOME": str(folder), "no_proxy": "127.0.0.1"}
            folder.mkdir()
            command = [local(word, name) for word in command]
            running[name] = stack.enter_context(
                serving(command, folder / "log", cwd=folder, env=environment)
            )
        for name in names:
            address = local(services[name]["healthcheck"]["test"][-1], name)

            def healthy(name=name, address=address):
                assert running[name].poll() is None, (tmp_path / name / "log").read_text()
                return httpx.get(address, trust_env=False).is_success

            eventually(healthy)

    spec = (root / "deploy" / "specs" / "penguins.toml").read_text().replace("# cluster", "cluster")
    spec = spec.replace("/data", str(root / "examples"))
    spec = spec.replace("budget = 60", 'trials = 2\nhypothesis = "linear"')
    (tmp_path / "penguins.toml").write_text(local(spec, "runner"))
    mlflow, prefect, model = (
        f"http://127.0.0.1:{ports[port]}" for port in ("5000", "4200", "5001")
    )
    running = {}
    with ExitStack() as stack, httpx.Client(trust_env=False, timeout=60) as client:
        stack.enter_context(
            postgres(services["postgres"], ports["5432"], root, serving, eventually)
        )
        start("mlflow", "prefect", "dask-scheduler", "dask-worker")
        start("runner")
        log = tmp_path / "runner" / "log"
        told = eventually(lambda: re.search("penguins: .*", log.read_text()))
        assert "models:/penguins/1 was promoted" in told[0]
        api = prefect_at(f"{prefect}/api", f"admin:{SECRETS['PREFECT_PASSWORD']}")
        done = {"state": {"name": {"any_": ["Completed"]}}}
        eventually(
            lambda: any(r["deployment_id"] for r in api("/flow_runs/filter", flow_runs=done))
        )
        running["runner"].terminate()

        registered = f"{mlflow}/api/2.0/mlflow/registered-models/get?name=penguins"
        assert client.get(registered, auth=("admin", SECRETS["MLFLOW_PASSWORD"])).is_success
        assert client.get(registered).status_code == 401
        assert client.get(registered, auth=("admin", "password1234")).status_code == 401
        assert client.post(f"{prefect}/api/flow_runs/filter").status_code == 401

        start("model")
        rows = (root / "examples" / "new_penguins.csv").read_text()
        reply = client.post(
            f"{model}/invocations", content=rows, headers={"Content-Type": "text/csv"}
        )
        answers = [row["prediction"] for row in reply.json()["predictions"]]
        assert answers == ["Adelie", "Gentoo", "Chinstrap"]

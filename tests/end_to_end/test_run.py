"""One real run, and all that it should have left behind."""

import io
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import optuna
import pandas as pd
import psutil
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

pytestmark = pytest.mark.xdist_group("run")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, command_line_in, root):
    outsample = command_line_in(tmp_path_factory.mktemp("run"))
    data = root / "examples" / "penguins.csv"
    # The settings of a server that the user runs for other work.
    theirs = f"sqlite+aiosqlite:///{outsample.folder}/theirs.db"
    settings = f"PREFECT_API_DATABASE_CONNECTION_URL={theirs}\nPREFECT_SERVER_API_BASE_PATH=/v2\n"
    (outsample.folder / ".env").write_text(settings)
    arguments = "run", data, "--target", "species", "--trials", 12, "--json"
    done = outsample(*arguments, PREFECT_SERVER_DATABASE_CONNECTION_URL=theirs)
    return outsample, json.loads(done.stdout), done.stderr


def test_reports_the_losses_and_nothing_else(trained):
    _, result, progress = trained
    low, high = result["test_interval"]
    assert low <= result["test_loss"] <= high < result["baseline_loss"]
    assert result["gap"] == pytest.approx(result["test_loss"] - result["train_loss"])
    assert (result["task"], result["loss"], result["trials"]) == ("classification", "log_loss", 12)
    assert result["metrics"]["accuracy"] > 0.9
    assert "<svg" in Path(result["report"]).read_text(encoding="utf-8")
    first, *rest = progress.splitlines()
    assert first.startswith("Task: classification")
    assert rest
    assert all("best log_loss" in line for line in rest)


def test_mlflow_has_the_parent_and_every_trial(trained):
    outsample, result, _ = trained
    client = outsample.mlflow
    parent = client.get_run(result["run_id"])
    for name in ("train_loss", "validation_loss", "test_loss", "gap", "baseline_loss"):
        assert parent.data.metrics[name] == pytest.approx(result[name])
    assert parent.info.status == "FINISHED"
    assert parent.data.params["fingerprint"] == result["fingerprint"]
    files = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert files >= {"spec.json", "versions.json", "leaderboard.csv", "model"}
    best = sorted(client.get_metric_history(parent.info.run_id, "best_loss"), key=lambda m: m.step)
    assert [m.value for m in best] == sorted((m.value for m in best), reverse=True)

    children = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    assert sorted(int(child.data.params["trial"]) for child in children) == list(range(12))
    for child in children:
        metrics = child.data.metrics
        assert child.data.params["hypothesis"] in child.info.run_name
        assert metrics["gap"] == pytest.approx(metrics["validation_loss"] - metrics["train_loss"])
        assert (child.data.tags["state"] == "complete") == (not child.data.tags["reason"])
        assert child.info.status != "RUNNING"


def test_the_terminal_numbers_trials_as_mlflow_does(trained):
    outsample, _, progress = trained
    number, loss = re.findall(r"trial (\d+), best log_loss ([\d.]+)", progress)[0]
    (trial,) = outsample.mlflow.search_runs(["1"], f"params.trial = '{number}'")
    assert trial.data.metrics["validation_loss"] == pytest.approx(float(loss), rel=1e-3)


def test_mlflow_has_the_source_the_dataset_and_the_logged_model(trained, root):
    outsample, result, _ = trained
    client = outsample.mlflow
    run = client.get_run(result["run_id"])
    assert run.data.tags["mlflow.source.name"] == "outsample run"
    (data,) = (each.dataset for each in run.inputs.dataset_inputs)
    assert (data.name, json.loads(data.profile)["num_rows"]) == ("penguins", 344)
    assert result["fingerprint"].startswith(data.digest)
    assert json.loads(data.source) == {"uri": str(root / "examples" / "penguins.csv")}
    assert {"name": "species", "type": "string"} in json.loads(data.schema)["mlflow_colspec"]
    (output,) = run.outputs.model_outputs
    model = client.get_logged_model(output.model_id)
    assert {each.key: each.value for each in model.metrics}["gap"] == pytest.approx(result["gap"])
    assert json.loads(model.tags["mlflow.modelVersions"]) == [{"name": "penguins", "version": 1}]
    assert model.artifact_location == client.get_model_version("penguins", "1").source


def test_prefects_run_has_a_name_and_tags_and_each_stage_logs_what_it_did(trained):
    outsample, result, _ = trained
    with closing(sqlite3.connect(outsample.folder / ".outsample/prefect/prefect.db")) as database:
        ((name, tags),) = database.execute("SELECT name, tags FROM flow_run")
        query = "SELECT task.name, message FROM log JOIN task_run AS task ON task.id = task_run_id"
        logs = "\n".join(map(": ".join, database.execute(query)))
    assert name == outsample.mlflow.get_run(result["run_id"]).info.run_name
    assert re.fullmatch(r"penguins [\d-]+ [\d:]+", name)
    assert sorted(json.loads(tags)) == ["from:run", "name:penguins"]
    for line in (
        "load: Loaded 344 rows and 8 columns",
        f"split: Split into {344 - result['test_rows']} development rows",
        "search: Ran 12 trials",
        "search: The best validation loss is",
        "fit: The model has",
        f"evaluate: {result['in_words']}",
    ):
        assert line in logs


def test_prefect_has_five_completed_tasks_in_its_own_database(trained):
    assert not list(trained[0].folder.glob("theirs*"))
    with closing(sqlite3.connect(trained[0].folder / ".outsample/prefect/prefect.db")) as database:
        tasks = database.execute("SELECT name, state_type FROM task_run ORDER BY start_time")
        assert [(name.split("-")[0], state) for name, state in tasks] == [
            (stage, "COMPLETED") for stage in ("load", "split", "search", "fit", "evaluate")
        ]


def test_each_tasks_time_is_its_stages_though_the_command_loads_before_the_flow(
    tmp_path, install, working_in, inline, prefect, eventually
):
    install("""
        import time, pandas as pd
        class Slow(Source):
            name = "slow"
            def accepts(self, data): return str(data) == "slow:rows"
            def read(self, data, spec):
                time.sleep(2)
                return pd.DataFrame({"x": np.arange(99) % 50 / 7, "y": np.arange(99) / 3})
        @hookimpl
        def outsample_sources(): return [Slow()]
    """)
    flags = "--target y --hypothesis linear --trials 1 --workers 0 --no-report --name slow --json"
    with working_in(tmp_path):
        from outsample_flows.tracking.store import open_store

        result = json.loads(inline("run", "slow:rows", *flags.split()).stdout)
        flow_run = open_store().get_run(result["run_id"]).data.tags["prefect.flow_run_id"]

    def ended():
        runs = prefect("/task_runs/filter", flow_runs={"id": {"any_": [flow_run]}})
        return [run["state_type"] for run in runs] == ["COMPLETED"] * 5 and runs

    tasks = {run["name"].split("-")[0]: run for run in eventually(ended)}
    assert tasks["load"]["total_run_time"] >= 2
    assert tasks["load"]["end_time"] <= tasks["split"]["start_time"] < tasks["search"]["start_time"]


@pytest.mark.filterwarnings("ignore:Some regimes")
def test_the_study_is_an_artifact_that_optuna_opens(trained, tmp_path):
    outsample, result, _ = trained
    path = outsample.mlflow.download_artifacts(result["run_id"], "study.log", tmp_path)
    study = optuna.load_study(
        study_name="penguins", storage=JournalStorage(JournalFileBackend(path))
    )
    board = pd.read_csv(
        outsample.mlflow.download_artifacts(result["run_id"], "leaderboard.csv", tmp_path)
    )
    losses = board.sort_values("trial")["validation_loss"].tolist()
    assert [trial.value for trial in study.trials] == pytest.approx(losses)
    assert study.best_params["hypothesis"] == board["hypothesis"][0]
    assert "hypothesis" in optuna.importance.get_param_importances(study)


def test_pyfunc_answers_as_predict_does_with_missing_values(trained, root):
    outsample = trained[0]
    rows = pd.read_csv(root / "examples" / "new_penguins.csv").assign(sex=None)
    rows.loc[0, ["island", "year"]] = "Atlantis", None
    rows.to_csv(outsample.folder / "new.csv", index=False)
    done = outsample("predict", "penguins", "new.csv", "-o", "out.csv", PYTHONPROFILEIMPORTTIME="1")
    assert not re.search(r"\| +(mlflow|prefect|optuna)$", done.stderr, re.MULTILINE)
    ours = pd.read_csv(outsample.folder / "out.csv")
    script = (
        f"import mlflow, pandas; mlflow.set_tracking_uri({outsample.tracking_uri!r})\n"
        "rows = pandas.read_csv('new.csv').astype({'island': 'category'})\n"
        "model = mlflow.pyfunc.load_model('models:/penguins@champion')\n"
        "print(model.predict(rows).to_csv(index=False))"
    )
    served = subprocess.run(
        [sys.executable, "-c", script], cwd=outsample.folder, capture_output=True, text=True
    )
    assert served.returncode == 0, served.stderr
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(served.stdout)), ours)
    assert ours["prediction"].tolist() == ["Adelie", "Gentoo", "Chinstrap"]
    assert np.allclose(ours.filter(like="probability_").sum(axis=1), 1)


def test_an_unknown_model_gets_the_near_name(trained, root, working_in, inline):
    with working_in(trained[0].folder):
        done = inline("predict", "pengiuns", root / "examples" / "new_penguins.csv", code=2)
    assert 'Did you mean "penguins"?' in done.stderr


def test_the_ui_serves_on_loopback_and_only_those_with_its_token(trained):
    outsample, result, _ = trained
    experiment = outsample.mlflow.get_run(result["run_id"]).info.experiment_id
    (ports := outsample.folder / ".outsample/ports").mkdir()
    with outsample.start("ui") as process, httpx.Client(trust_env=False, timeout=60) as user:
        try:
            link = process.stdout.readline().strip()
            address, token = re.match(r"(http://127.0.0.1:\d+)/\?token=(\w{32,})#", link).groups()
            assert f"#/experiments/{experiment}/runs" in link
            api = f"{address}/ajax-api/2.0/mlflow/registered-models"
            read, penguins = f"{api}/get?name=penguins", {"name": "penguins"}
            artifact = f"{address}/get-artifact?run_id={result['run_id']}&path=spec.json"

            for url in (address, read, artifact, f"{read}&token=", f"{read}&token=é{token[1:]}"):
                assert user.get(url).status_code == 403
            assert user.request("DELETE", f"{api}/delete", json=penguins).status_code == 403
            assert user.get(read, headers={"Authorization": f"Bearer {token}"}).is_success
            assert "HttpOnly" in user.get(link).raise_for_status().headers["Set-Cookie"]
            assert user.get(read).json()["registered_model"]["aliases"]
            assert user.get(artifact).json()["target"] == "species"
            assert user.get(read, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403

            (ports / "prefect").write_text("4321")  # as `ui --prefect` does, long after the run
            run = user.get(f"{address}/ajax-api/2.0/mlflow/runs/get?run_id={result['run_id']}")
            tags = {tag["key"]: tag["value"] for tag in run.json()["run"]["data"]["tags"]}
            flow_run = f"http://127.0.0.1:4321/runs/flow-run/{tags['prefect.flow_run_id']}"
            assert f"[Prefect run]({flow_run})" in tags["mlflow.note.content"]
            assert address.endswith(":" + (ports / "mlflow").read_text().strip())

            server = psutil.Process(process.pid)
            for each in [server, *server.children(recursive=True)]:
                assert token not in str([each.cmdline(), each.environ()])
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]

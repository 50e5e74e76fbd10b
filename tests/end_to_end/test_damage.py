"""Finished work outlasts damaged files, odd names and figures that are hard to store."""

import io
import json
import shutil
from unittest import mock

import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("state")
QUICK = "--target", "y", "--trials", 1, "--workers", 0, "--json"


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def emptied(path):
    path.write_bytes(b"")


def zeroed(path):
    path.write_bytes(bytes(path.stat().st_size))


def flipped(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def deleted(path):
    path.unlink()


@pytest.fixture(scope="module")
def undelivered(tmp_path_factory, project_0_3_0, working_in, inline):
    """A project whose run was killed once its model was finished, and that model's answers."""
    with working_in(project := project_0_3_0(tmp_path_factory.mktemp("damage") / "project")):
        shutil.rmtree(project / ".outsample" / "runs")
        with mock.patch(
            "outsample_flows.runs.outbox.Outbox.deliver", side_effect=KeyboardInterrupt
        ):
            inline("run", project / "homes.toml", "--name", "cut", code=130)
        (model,) = project.glob(".outsample/runs/*/outbox/artifacts/model")
        return project, inline("predict", model, project / "new.csv").stdout


@pytest.mark.parametrize(
    "damage",
    [
        {"trials/0.npy": cut, "trials/1.json": emptied, "outbox/outcome.json": deleted},
        {"trials/0.fits.npz": flipped, "trials/1.npy": flipped, "outbox/outcome.json": cut},
        {"trials/*.fits.npz": deleted, "outbox/**/booster.txt": cut},
        {"trials/0.npy": deleted, "outbox/artifacts/*.np?": cut, "run.json": cut},
        {"trials/*": zeroed, "run.json": emptied},
    ],
    ids=lambda damage: " ".join(f"{name} {how.__name__}" for name, how in damage.items()),
)
def test_a_damaged_journal_resumes_to_the_same_model(
    undelivered, tmp_path, working_in, inline, children_of, damage
):
    project = shutil.copytree(undelivered[0], tmp_path / "copy")
    for pattern, how in damage.items():
        assert [how(path) for path in list(project.glob(f".outsample/runs/*/{pattern}"))]
    with working_in(project):
        done = inline("resume", "cut", "--json")
        assert "damaged" in done.stderr
        assert list(children_of(json.loads(done.stdout)["run_id"])) == [0, 1, 2]
        assert inline("predict", "cut", project / "new.csv").stdout == undelivered[1]
    assert not list(project.glob(".outsample/runs/*"))


def test_a_cut_journal_of_0_3_0_resumes(tmp_path, project_0_3_0, working_in, inline):
    with working_in(project := project_0_3_0(tmp_path / "a")):
        for name in ("run.json", "trials/0.npy"):
            cut(*project.glob(f".outsample/runs/*/{name}"))
        done = inline("resume", "homes", "--json")
    assert "without trial 0" in done.stderr
    assert "Resuming after 1 trial." in done.stderr
    assert json.loads(done.stdout)["trials"] == 3


@pytest.fixture
def project(tmp_path, project_0_3_0, working_in, plane):
    """Its database is there already, which saves the time to make one."""
    with working_in(folder := project_0_3_0(tmp_path / "José 数据")):
        plane(100).to_csv(folder / "plane.csv", index=False)
        yield folder


def test_a_name_too_long_for_a_file_keeps_its_model_and_report(project, inline):
    name, data = "数" * 90 + ' <"*|>.', project / "plane.csv"
    result = json.loads(inline("run", data, *QUICK, "--name", name).stdout)
    assert result["promoted"]
    (report,) = project.glob(".outsample/reports/*/*.html")
    assert result["report"] == str(report)
    assert not set('<"*|>') & set(report.parent.name)
    for model in (name, result["model_uri"]):
        assert len(pd.read_csv(io.StringIO(inline("predict", model, data).stdout))) == 100


def test_a_name_that_mlflow_would_refuse_never_reaches_training(project, inline):
    data = (project / "plane.csv").rename(project / "..plane.csv")
    assert '"..a"' in inline("run", data, *QUICK, "--name", "..a", code=2).stderr
    done = inline("run", data, *QUICK, "--no-report")
    assert json.loads(done.stdout)["model_uri"] == "models:/plane/1"


def test_odd_figures_and_reasons_are_recorded(project, inline, install, children_of):
    install("""
        from outsample_plugins.tasks.regression import Regression
        class Odd(Regression):
            name = "odd"
            def metrics(self, *given):
                return super().metrics(*given) | {"hits@5 (%)": 1.0, "ratio": float("inf")}
        class Broken(HypothesisClass):
            name, bias = "broken", "None."
            def starts(self, shape): return [Start(worth=1e6)]
            def fit(self, problem): raise ValueError("no file caf\\udce9\\0")
            def predict(self, state, features): ...
        @hookimpl
        def outsample_tasks(): return [Odd()]
        @hookimpl
        def outsample_hypothesis_classes(): return [Broken()]
    """)
    flags = "--task", "odd", "--hypothesis", "broken", "--hypothesis", "linear", "--no-report"
    flags += "--target", "y", "--trials", 2, "--workers", 0, "--json"
    result = json.loads(inline("run", project / "plane.csv", *flags).stdout)
    assert result["promoted"]
    assert list(children_of(result["run_id"])) == [0, 1]
    assert json.loads(inline("resume", "plane", "--json").stdout) == result


def test_a_journal_that_cannot_store_says_why(project, inline, children_of):
    with mock.patch("outsample_flows.journal.trials.fit_arrays", side_effect=TypeError("odd")):
        done = inline("run", project / "plane.csv", *QUICK, "--no-report")
    assert "a kill would lose them" in done.stderr
    assert "TypeError: odd" in done.stderr
    assert list(children_of(json.loads(done.stdout)["run_id"])) == [0]


def test_trials_reach_mlflow_if_its_tables_change_or_else_the_user_is_told(
    project, inline, children_of, monkeypatch
):
    from mlflow import MlflowClient
    from sqlalchemy import column, table

    monkeypatch.setattr("outsample_flows.tracking.bulk.TAGS", table("renamed", column("key")))
    arguments = "run", project / "plane.csv", *QUICK, "--no-report"
    assert list(children_of(json.loads(inline(*arguments).stdout)["run_id"])) == [0]

    def refusing(self, experiment, start, tags, name, create=MlflowClient.create_run):
        if "trial" in tags:
            raise ValueError("no room for trials")
        return create(self, experiment, start, tags, name)

    with monkeypatch.context() as broken:
        broken.setattr(MlflowClient, "create_run", refusing)
        broken.setattr("outsample_flows.tracking.children.SECONDS_BETWEEN_TRIES", 0.01)
        done = inline(*arguments)
    assert "1 of the 1 trials: no room for trials" in done.stderr
    assert "outsample resume plane" in done.stderr
    inline("resume", "plane")
    assert list(children_of(json.loads(done.stdout)["run_id"])) == [0]

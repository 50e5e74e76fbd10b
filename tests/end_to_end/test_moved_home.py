"""Homes that are moved or copied, starting from one that release 0.3.0 made."""

import io
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from typer.testing import CliRunner

from outsample_flows.cli import app

pytestmark = pytest.mark.xdist_group("state")
INTERRUPTED = "SELECT run_uuid FROM runs WHERE status = 'RUNNING'"


def rows(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return [row[0] for row in connection.execute(query)]


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return list(connection.iterdump())


def spoil(project):
    """So that whatever still reads its data or its models fails."""
    for path in [project / "homes.csv", *project.glob(".outsample/artifacts/**/*.*")]:
        path.write_text("spoiled")


def reproduces_from_its_data(reference):
    """Whether `reproduce` finds the run's data, and builds its stored model again."""
    done = CliRunner().invoke(app, ["reproduce", reference, "--json"], catch_exceptions=False)
    found = json.loads(done.stdout)
    return found["data_match"] and found["predictions_match"]


@pytest.fixture
def answers_as_before(inline):
    def answers_as_before(project, model="homes"):
        answers = pd.read_csv(io.StringIO(inline("predict", model, project / "new.csv").stdout))
        expected = pd.read_csv(project / "expected.csv")
        pd.testing.assert_series_equal(answers["prediction"], expected["prediction"])

    return answers_as_before


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0", "0.5.0", "0.6.0"])
def test_a_home_of_an_earlier_release_opens_whole(
    tmp_path, stored_project, release, working_in, inline, answers_as_before, children_of
):
    with working_in(project := stored_project(tmp_path / "a", release)):
        (run,) = rows(project / ".outsample/mlflow.db", INTERRUPTED)
        before = children_of(run)
        answers_as_before(project)
        assert reproduces_from_its_data("homes")
        result = json.loads(inline("resume", "homes", "--json").stdout)
        assert (result["run_id"], result["model_uri"]) == (run, "models:/homes/2")
        assert result["promotion"]["champion"] == 1
        assert list(children_of(run)) == [0, 1, 2]
        assert children_of(run).items() > before.items()


def test_no_command_in_a_copy_touches_the_original(
    tmp_path, project_0_3_0, working_in, inline, answers_as_before, contents
):
    original = project_0_3_0(tmp_path / "a")
    copy = shutil.copytree(original, tmp_path / "b #1 50%41 José?")
    spoil(original)
    before = contents(original), dump(original / ".outsample/mlflow.db")
    with working_in(copy):
        assert json.loads(inline("resume", "homes", "--json").stdout)["trials"] == 3
        answers_as_before(copy, "models:/homes/1")
        for version in (1, 2):
            assert reproduces_from_its_data(f"models:/homes/{version}")
        inline("run", copy / "homes.toml", "--trials", 1, "--promotion", "manual")
        assert "version 2" in inline("prune", "--keep", 1, "--yes").stdout
        inline("promote", "homes", 3)
    assert (contents(original), dump(original / ".outsample/mlflow.db")) == before
    assert len(list(copy.glob(".outsample/artifacts/*/*/artifacts/model"))) == 2
    assert sorted(tmp_path.iterdir()) == [original, copy]


def test_a_moved_home_serves_its_champion_and_its_reports(
    tmp_path, project_0_3_0, working_in, inline, answers_as_before, monkeypatch
):
    with working_in(first := project_0_3_0(tmp_path / "a")):
        monkeypatch.chdir(first)
        flags = "--target", "price", "--hypothesis", "linear", "--trials", 1, "--workers", 0
        inline("run", "homes.csv", *flags, "--name", "again")
    moved = shutil.move(first, tmp_path / "deeper" / "b")
    with working_in(moved):
        monkeypatch.chdir(moved)
        os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///.outsample/mlflow.db"  # as for serving
        answers_as_before(moved)
        import mlflow

        served = mlflow.pyfunc.load_model("models:/homes@champion").predict(pd.read_csv("new.csv"))
        assert served["prediction"].tolist() == pytest.approx(
            pd.read_csv("expected.csv")["prediction"].tolist()
        )
        (logged,) = mlflow.search_logged_models(["2"], output_format="list")
        assert len(mlflow.pyfunc.load_model(logged.model_uri).predict(pd.read_csv("new.csv")))
        del os.environ["MLFLOW_TRACKING_URI"]
        monkeypatch.chdir(tmp_path)
        (report,) = moved.glob(".outsample/reports/again/*.html")
        assert json.loads(inline("resume", "again", "--json").stdout)["report"] == str(report)
        inline("reproduce", "again")
    assert not first.exists()


def test_a_home_moved_without_its_data_reads_the_data_where_it_was(
    tmp_path, project_0_3_0, working_in, inline
):
    project = project_0_3_0(tmp_path / "a")
    shutil.move(project / ".outsample", tmp_path / "b" / ".outsample")
    with working_in(tmp_path / "b"):
        assert json.loads(inline("resume", "homes", "--json").stdout)["delivered"]
    assert not (project / ".outsample").exists()


def test_a_model_that_0_3_0_stored_at_the_former_place_is_fetched(
    tmp_path, project_0_3_0, working_in, answers_as_before
):
    original = project_0_3_0(tmp_path / "a")
    copy = shutil.copytree(original, tmp_path / "b", ignore=shutil.ignore_patterns("model"))
    with working_in(copy):
        answers_as_before(copy)
        shutil.rmtree(original)
        answers_as_before(copy)


def test_homes_that_share_a_database_keep_to_their_own_runs_and_files(
    tmp_path, project_0_3_0, working_in, inline, answers_as_before, contents, children_of
):
    first = project_0_3_0(tmp_path / "a")
    shared = (first / ".outsample/mlflow.db").rename(tmp_path / "shared.db")
    (run,) = rows(shared, INTERRUPTED)
    second = shutil.copytree(first, tmp_path / "b")

    def command(project, *arguments):
        with working_in(project):
            os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{shared}"
            return inline(*arguments).stdout

    before = contents(first)
    copied = json.loads(command(second, "resume", "homes", "--json"))
    assert copied["run_id"] != run
    assert (rows(shared, INTERRUPTED), contents(first)) == ([run], before)
    assert json.loads(command(first, "resume", "homes", "--json"))["run_id"] == run

    before = contents(first)
    command(second, "run", second / "homes.toml", "--trials", 1, "--promotion", "manual")
    pruned = command(second, "prune", "--keep", 1, "--yes")
    assert copied["run_id"] in pruned
    assert run not in pruned
    assert contents(first) == before

    with working_in(moved := first.rename(tmp_path / "c")):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{shared}"
        answers_as_before(moved)
        assert reproduces_from_its_data(run)
        assert list(children_of(run)) == [0, 1, 2]


def test_a_run_that_was_deleted_in_mlflow_resumes_in_a_new_one(
    tmp_path, project_0_3_0, working_in, inline, children_of
):
    with working_in(project := project_0_3_0(tmp_path / "a")):
        from outsample_flows.tracking.store import open_store

        open_store().delete_run(*rows(project / ".outsample/mlflow.db", INTERRUPTED))
        result = json.loads(inline("resume", "homes", "--json").stdout)
        assert list(children_of(result["run_id"])) == [0, 1, 2]


def test_the_registry_is_the_tracking_store_whatever_else_is_set(
    tmp_path, project_0_3_0, working_in, inline, answers_as_before
):
    project, other = project_0_3_0(tmp_path / "a"), project_0_3_0(tmp_path / "b")
    spoil(other)
    with working_in(project):
        os.environ["MLFLOW_REGISTRY_URI"] = f"sqlite:///{other}/.outsample/mlflow.db"
        for model in ("homes", "models:/homes/1", "models:/homes@champion", "models:/homes/latest"):
            answers_as_before(project, model)
        inline("promote", "homes", 1)
        for absent in ("models:/homes/7", "models:/homes@best", "models:/homes/Production"):
            assert absent in inline("predict", absent, project / "new.csv", code=2).stderr

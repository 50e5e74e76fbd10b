"""A name's life over several runs: promotion, rolling back, reproducing and pruning."""

import json
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("versions")
NAME = "it's a plane"
NOTE = "mlflow.note.content"


@pytest.fixture(scope="module")
def life(tmp_path_factory, working_in, plane):
    """Five versions: a poor first, a better one, a worse one, a manual one, and a timed one."""
    folder = tmp_path_factory.mktemp("versions")
    with working_in(folder):
        from prefect import flow

        from outsample_flows import train
        from outsample_flows.tracking.store import open_store

        data = folder / "plane.csv"
        spec = {"data": str(data), "target": "y", "name": NAME, "trials": 2, "workers": 0}
        spec |= {"hypothesis": "linear", "no_report": True}
        plane(400).to_csv(data, index=False)
        results = [flow(lambda: train(spec | {"drop": "b"}), name="outer")()]
        pd.concat([plane(400), plane(300, 1)]).to_csv(data, index=False)
        timed = {"hypothesis": "network", "optimizer": "adam:epochs=9999", "trials": 1, "budget": 3}
        changes = {}, {"drop": "a"}, {"promotion": "manual"}, timed | {"refit": True, "drop": "a"}
        results += [train(spec | change) for change in changes]
        yield SimpleNamespace(folder=folder, spec=spec, results=results, mlflow=open_store())


def champion(life):
    return int(life.mlflow.get_registered_model(NAME).aliases["champion"])


def test_only_a_better_challenger_is_promoted_and_the_record_says_why(life):
    assert [result.promoted for result in life.results] == [True, True, False, False, False]
    assert champion(life) == 2
    worse = life.results[2]
    recorded = life.mlflow.get_run(worse.run_id).data
    assert "worse than version 2" in recorded.tags["promotion"]
    assert (
        recorded.metrics["promotion.challenger_loss"] > recorded.metrics["promotion.champion_loss"]
    )
    assert 20 <= recorded.metrics["promotion.rows"] < worse.test_rows
    assert not list(life.folder.glob(".outsample/runs/*"))


def said_of(life, number):
    """All that a version and its run say in tags and descriptions."""
    version = life.mlflow.get_model_version(NAME, str(number))
    run = life.mlflow.get_run(version.run_id)
    return "\n".join([version.description, *version.tags.values(), *run.data.tags.values()])


def test_a_description_has_links_the_standing_and_the_summary(life):
    result = life.results[2]
    links, standing, *summary = life.mlflow.get_run(result.run_id).data.tags[NOTE].split("\n\n")
    assert "[Version 3](#/models/it%27s%20a%20plane/versions/3?" in links
    assert "[Report]" not in links  # it has none
    assert standing == f"**Version 3 was not promoted.** {result.promotion.reason}"
    assert result.in_words in summary
    assert not re.search("Saved as|Next:", str(summary))
    assert "Version 1 is a former champion. Version 2 took over automatically" in said_of(life, 1)
    assert "first champion" not in said_of(life, 1)


def test_prefect_and_mlflow_link_to_each_other_and_events_tell_of_it(life, prefect, eventually):
    result = life.results[0]
    tags = life.mlflow.get_run(result.run_id).data.tags
    flow_run = prefect.flow_run(tags["prefect.flow_run_id"])
    assert flow_run["parent_task_run_id"]
    assert flow_run["id"] in tags["prefect.flow_run_url"]
    assert flow_run["name"].startswith(NAME)
    assert sorted(flow_run["tags"]) == ["from:python", f"name:{NAME}"]
    found = prefect("/artifacts/filter", artifacts={"flow_run_id": {"any_": [flow_run["id"]]}})
    shown = {artifact["description"]: artifact["data"] for artifact in found}
    assert result.run_id in shown["This run in MLflow"]
    assert "the champion" in shown["Summary"]
    verdicts = lambda: [event for event in prefect.events(NAME) if ".model." in event]  # noqa: E731
    eventually(lambda: len(verdicts()) >= 5)
    assert verdicts()[:5] == ["outsample.model.promoted"] * 2 + ["outsample.model.not-promoted"] * 3


def test_a_failure_is_failed_in_both_and_leaves_the_champion(life, prefect, eventually):
    from outsample import InputError
    from outsample_flows import train

    with pytest.raises(InputError):
        train(life.spec | {"target": "nothing"})
    (failed,) = life.mlflow.search_runs(["1"], "attributes.status = 'FAILED'")
    assert 'No column "nothing"' in failed.data.tags["reason"]
    assert 'It failed: No column "nothing"' in failed.data.tags[NOTE]
    flow_run = prefect.flow_run(failed.data.tags["prefect.flow_run_id"])
    assert flow_run["state_type"] == "FAILED"
    of_it = {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}
    ended = lambda: [t for t in prefect("/task_runs/filter", **of_it) if t["end_time"]]  # noqa: E731
    assert [task["run_count"] for task in eventually(ended)] == [1]
    eventually(lambda: "outsample.run.failed" in prefect.events(NAME))
    assert champion(life) == 2


def test_a_timed_and_refitted_run_is_reproduced(life, inline):
    found = json.loads(inline("reproduce", life.results[4].run_id, "--json").stdout)
    assert found["data_match"] and found["versions_match"] and found["predictions_match"]
    changed = inline("reproduce", f"models:/{NAME}/1", code=1).stdout
    assert "the rows have changed" in changed
    assert "differ by up to" in changed
    assert 'No run "' in inline("reproduce", "0" * 32, code=2).stderr


def test_resuming_a_finished_run_gives_its_result(life, inline):
    assert json.loads(inline("resume", NAME, "--json").stdout)["run_id"] == life.results[4].run_id
    assert "no unfinished run" in inline("resume", "other", code=2).stderr


def test_versions_are_listed_and_can_be_promoted_and_rolled_back(life, inline):
    run = life.mlflow.get_run(life.results[3].run_id)
    life.mlflow.set_tag(run.info.run_id, NOTE, f"{run.data.tags[NOTE]}\n\nSeen by Ann.")
    life.mlflow.update_model_version(NAME, "4", life.results[3].promotion.reason)  # as 0.6.0 did
    assert "in place of version 2" in inline("promote", NAME, 4).stdout
    lost = '(?i)not promoted|former|is manual|"promoted":false'
    reigns = '(?m)is the champion|^champion$|^True$|"promoted":true'
    assert not re.search(lost, said_of(life, 4))
    assert not re.search(reigns, said_of(life, 2))
    inline("promote", NAME, 2)
    assert not re.search(lost, said_of(life, 2))
    assert not re.search(reigns, said_of(life, 4))
    assert "Version 2 is the champion. Promoted by hand" in said_of(life, 2)
    assert "Seen by Ann." in said_of(life, 4)
    assert "Its versions: 5, 4, 3, 2, 1" in inline("promote", NAME, 9, code=2).stderr
    assert "Did you mean" in inline("versions", "its a plane", code=2).stderr
    rows = json.loads(inline("versions", NAME, "--json").stdout)[::-1]
    assert [row["test_loss"] for row in rows] == [result.test_loss for result in life.results]
    assert [row["version"] for row in rows if row["was_champion"]] == [1, 4]
    assert "worse than version 2" in inline("versions", NAME).stdout
    assert champion(life) == 2


def test_a_name_is_found_without_mlflow_and_follows_each_change_made_with_it(life):
    from outsample_flows.tracking.lookup import local_folder

    def version(reference):
        folder = local_folder(reference)
        return folder and next(n for n, r in enumerate(life.results, 1) if r.run_id in folder.parts)

    assert [version(NAME), version(f"models:/{NAME}/4"), version(f"{NAME}@champion")] == [2, 4, 2]
    life.mlflow.set_registered_model_alias(NAME, "champion", "1")
    assert version(NAME) == 1
    life.mlflow.delete_registered_model_alias(NAME, "champion")
    assert version(NAME) is None
    life.mlflow.set_registered_model_alias(NAME, "champion", "2")
    for other in (NAME.upper(), "it_s a plane", f"models:/{NAME}/9", f"models:/{NAME}/latest"):
        assert version(other) is None

    copy = life.mlflow.copy_model_version(f"models:/{NAME}/1", "copy")
    assert version("models:/copy/1") == 1
    life.mlflow.delete_model_version("copy", copy.version)
    assert version("models:/copy/1") is None


def test_a_damaged_version_is_not_promoted(life, inline):
    stored = life.mlflow.get_run(life.results[2].run_id).info.artifact_uri.removeprefix("file://")
    shutil.rmtree(Path(stored, "model", "data", "model", "members"))
    assert "damaged" in inline("promote", NAME, 3, code=2).stderr
    assert champion(life) == 2


def test_pruning_shows_first_and_spares_every_champion(life, inline):
    inline("promote", NAME, 4)
    inline("promote", NAME, 2)
    doomed = life.mlflow.get_run(life.results[2].run_id).info
    before = len(life.mlflow.search_runs(["1"]))
    assert "Nothing" in inline("prune", "--keep", 1, "--older-than", 1).stdout
    assert f"{doomed.run_id}  version 3" in inline("prune", "--keep", 2).stdout
    assert len(life.mlflow.search_runs(["1"])) == before
    inline("prune", NAME, "--keep", 2, "--yes")
    left = json.loads(inline("versions", NAME, "--json").stdout)
    assert [row["version"] for row in left] == [5, 4, 2, 1]
    assert len(life.mlflow.search_runs(["1"], run_view_type=3)) == before - 3
    assert not Path(doomed.artifact_uri.removeprefix("file://")).exists()
    assert len(life.mlflow.search_logged_models(["1"])) == 4
    with closing(sqlite3.connect(life.folder / ".outsample/mlflow.db")) as database:
        left = [row for row in database.iterdump() if doomed.run_id in row]
    assert all("Deleted_Internal" in row for row in left)  # MLflow keeps a version's number


def test_a_run_without_trials_is_published_once_however_often_that_is_cut_short(
    life, tmp_path, monkeypatch
):
    from outsample_flows.results.candidate import Candidate
    from outsample_flows.runs.publication import publish
    from outsample_flows.tracking.parents import create_parent

    client, result = life.mlflow, life.results[1].model_copy(update={"name": "derived"})
    client.download_artifacts(result.run_id, "model", tmp_path)
    candidate = Candidate(objections=[], accepted=[], beats_baseline=True, manual=False)
    info = create_parent(client, "derived", "a script").info
    arguments = client, info.run_id, result, tmp_path, candidate
    steps = "log_outputs create_model_version set_logged_model_tags set_registered_model_alias"
    for step in (*steps.split(), "update_model_version", "log_text"):
        with monkeypatch.context() as killed, pytest.raises(TypeError):
            killed.setattr(client, step, None)
            publish(*arguments)
    assert publish(*arguments) == publish(*arguments)
    run = client.get_run(info.run_id)
    assert [int(each.version) for each in client.search_model_versions("name = 'derived'")] == [1]
    assert len(client.search_logged_models([info.experiment_id])) == 1
    assert len(run.outputs.model_outputs) == len(client.get_metric_history(info.run_id, "gap")) == 1
    assert run.data.tags[NOTE].count("Version 1 is the champion") == 1
    assert not re.search("Trials by gap|Prefect", run.data.tags[NOTE])


def test_a_leaky_champion_yields_and_a_leaky_challenger_waits(life, plane, prefect, eventually):
    from outsample_flows import train
    from outsample_flows.promotion import promote

    table = plane(300)
    table.assign(copy=table["y"] * 3).to_csv(life.folder / "leaky.csv", index=False)
    spec = life.spec | {"data": str(life.folder / "leaky.csv"), "name": "leaky", "trials": 1}
    results = [train(spec)]
    promote(life.mlflow, "leaky", 1)
    results += [train(spec | change) for change in ({"drop": "copy"}, {})]
    assert [result.promoted for result in results] == [False, True, False]
    assert all("leakage:copy" in result.promotion.reason for result in results)
    eventually(lambda: "outsample.finding.leakage" in prefect.events("leaky"))


def test_of_versions_that_finish_together_one_wins(life):
    from outsample_flows.promotion import CANDIDATE, challenge
    from outsample_flows.tracking.versions import register

    tags = {CANDIDATE: life.mlflow.get_model_version(NAME, "2").tags[CANDIDATE]}
    rivals = [register(life.mlflow, "race", life.results[1].run_id, tags) for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        verdicts = list(threads.map(lambda each: challenge(life.mlflow, each, None), rivals))
    (winner,) = (v for v, verdict in zip(rivals, verdicts, strict=True) if verdict.promoted)
    assert life.mlflow.get_registered_model("race").aliases["champion"] == winner.version


def test_the_lock_of_a_killed_promotion_is_broken(life, monkeypatch):
    from outsample_flows import promotion

    monkeypatch.setattr(promotion, "SECONDS_UNTIL_STALE", 0.2)
    life.mlflow.create_registered_model(f"{NAME} #promoting")
    assert promotion.promote(life.mlflow, NAME, 2) == 2
    assert not [m for m in life.mlflow.search_registered_models() if "#" in m.name]

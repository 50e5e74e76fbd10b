from outsample_flows.tracking.bulk import FinishedRun, insert_runs
from outsample_flows.tracking.store import log, open_store


def test_a_run_written_in_bulk_reads_as_one_that_mlflow_wrote(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSAMPLE_HOME", str(tmp_path))
    client = open_store()
    run = FinishedRun("001 knn", "KILLED", 1000, 2500, {"reason": ""}, {"k": "3"}, {"gap": -0.5})
    usual = client.create_run("0", run.began, dict(run.tags), run.name).info.run_id
    log(client, usual, parameters=run.parameters, metrics=run.metrics)
    client.set_terminated(usual, run.status, run.ended)
    insert_runs(client, "0", [run])

    found = client.search_runs(["0"], "metrics.gap < 0 AND params.k = '3'")
    first, second = (repr(each.to_dictionary()).replace(each.info.run_id, "") for each in found)
    assert first == second
    assert all(len(client.get_metric_history(each.info.run_id, "gap")) == 1 for each in found)

import json

from outsample import Spec, pipeline
from outsample.api.tables import limits
from outsample_flows.journal import Journal
from outsample_flows.runs.recovery import pin_setting


def test_a_sampled_run_is_resumed_and_reproduced_with_more_memory(
    tmp_path, with_store, working_in, inline, plane, registry, monkeypatch
):
    plane(5000).to_parquet(data := tmp_path / "plane.parquet")
    quick = {"trials": 1, "workers": 0, "hypothesis": "linear", "no_report": True}
    spec = Spec(data=data, target="y", **quick)
    with working_in(with_store(tmp_path)):
        with monkeypatch.context() as small, Journal.begin("plane", spec) as journal:
            small.setattr(limits, "SMALL", 0)
            small.setattr(limits, "_machine", lambda: 400_000)
            first = pipeline.prepare(spec, registry)
            pin_setting(journal, first.spec, first.dataset, registry)
        result = json.loads(inline("resume", "plane", "--json").stdout)
        assert result["fingerprint"] == first.dataset.fingerprint
        assert any("of the 5,000 rows" in note for note in result["notes"])
        found = json.loads(inline("reproduce", "plane", "--json").stdout)
        assert found["data_match"] and found["predictions_match"]

"""What Prefect's engine is handed. `test_remote.py` looks for secrets in all that a run writes."""

import os

from outsample_flows.orchestration.redaction import redacting_flow


def test_a_flow_and_its_variants_hand_prefect_no_secret(monkeypatch):
    @redacting_flow(name="first", retries=2)
    def learn(spec: dict): ...

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("prefect.flow_engine.run_flow", lambda parameters, **_: parameters)
    variant = learn.with_options(name="second").with_options(timeout_seconds=5)
    assert (variant.name, variant.retries, variant.timeout_seconds) == ("second", 2, 5)
    assert (learn.name, learn.timeout_seconds) == ("first", None)
    spec = {"data": "postgresql://ann:hunter2@db/homes", "token": "hunter2"}
    for handed in (learn(spec), variant(spec), variant(spec=spec)):
        assert handed["spec"].keys() == spec.keys()
        assert "hunter2" not in str(handed)

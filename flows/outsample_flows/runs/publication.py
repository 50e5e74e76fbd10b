"""Makes a finished model a version: its run's files and figures, the verdict, the description."""

import json
from pathlib import Path

from mlflow import MlflowClient
from pydantic import BaseModel

from outsample.spec import Spec
from outsample.stages.evaluate.blocking import objections
from outsample_flows.promotion import challenge
from outsample_flows.promotion.comparison import Contest
from outsample_flows.results.candidate import CANDIDATE, Backtest, Candidate
from outsample_flows.results.result import Result
from outsample_flows.runs.reports import add_standing
from outsample_flows.tracking.description import REPORT, describe
from outsample_flows.tracking.logged_models import link_to_version, log_model
from outsample_flows.tracking.tags import VERSION
from outsample_flows.tracking.versions import RESULT, SETTING, register, version_of_run


def publish(
    client: MlflowClient,
    run_id: str,
    result: Result,
    artifacts: Path,
    candidate: Candidate,
    contest: Contest | None = None,
    setting: str = "",
) -> Result:
    """Returns the result with its version and the verdict. The caller ends the run.

    Each file in `artifacts` becomes the run's, and the MLflow model is in its folder "model".
    Without a `contest` the version cannot be compared with a champion. A second call, as after a
    kill or an outage, only does what the first left undone.
    """
    run = client.get_run(run_id)
    # Files under a version are never written again, since someone may be reading them.
    if (version := version_of_run(client, run_id)) is None:
        client.log_artifacts(run_id, str(artifacts))
        log_model(client, run, result, artifacts / "model")
        tags = {
            "loss": result.loss,
            "test_loss": str(result.test_loss),
            "refitted": str(result.refitted),
            SETTING: setting,
            CANDIDATE: candidate.model_dump_json(),
        }
        version = register(client, result.name, run_id, tags)
    if VERSION not in run.data.tags:
        link_to_version(client, run, version)
        describe(client, run, result, version.version, (artifacts / REPORT).exists())
    verdict = challenge(client, version, contest)
    update = {
        "run_id": run_id,
        "model_uri": f"models:/{result.name}/{version.version}",
        "promoted": verdict.promoted,
        "promotion": verdict,
        "delivered": True,
    }
    result = result.model_copy(update=update)
    if (artifacts / REPORT).exists():
        add_standing(artifacts / REPORT, result)
        client.log_artifact(run_id, str(artifacts / REPORT))
    client.log_text(run_id, exactly(result), RESULT)
    return result


def candidate_of(result: Result, spec: Spec) -> Candidate:
    threshold = f" --threshold {spec.threshold}" * bool(spec.threshold)
    return Candidate(
        objections=objections(result.findings),
        accepted=list(spec.accept),
        beats_baseline=result.test_loss < result.baseline_loss
        and all(finding.kind != "no_signal" for finding in result.findings),
        manual=spec.promotion == "manual",
        constraints=result.constraints,
        contradicted=any(finding.kind == "constraint" for finding in result.findings),
        backtest=None
        if result.latest is None
        else Backtest(
            latest=result.latest,
            loss=result.loss,
            test_loss=result.test_loss,
            low=result.test_interval[0],
            baseline_loss=result.baseline_loss,
            series=result.series or 1,
            horizon=spec.horizon or 1,
        ),
        decision=f"--loss {result.loss}{threshold}" if result.decision else "",
    )


def exactly(record: BaseModel) -> str:
    """As JSON. Pydantic writes an infinite or undefined figure as null, and cannot read that."""
    return json.dumps(record.model_dump(mode="json"), indent=1)

"""Registers a version that is another with a new threshold or new costs. Nothing is trained."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from outsample import report
from outsample.decision import Decided, KeptPredictions, decided
from outsample.errors import InputError
from outsample.model import load_model
from outsample.model.record import named
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate.blocking import unaccepted
from outsample.stages.evaluate.diagnostics import Diagnostics
from outsample_flows.promotion.record import RECORD
from outsample_flows.results.result import Result
from outsample_flows.runs.artifacts import PREDICTIONS, decision_of
from outsample_flows.runs.publication import candidate_of, publish
from outsample_flows.runs.reports import keep_report
from outsample_flows.tracking.packaging import package
from outsample_flows.tracking.parents import create_parent
from outsample_flows.tracking.recorded import PACKAGED, SPEC, VERSIONS, recorded_spec
from outsample_flows.tracking.store import log
from outsample_flows.tracking.tags import MADE_FROM
from outsample_flows.tracking.versions import RESULT, SETTING, existing_store, named_version

OF_DECISIONS = ("disparity", "no_signal")
"""The findings that another rule may add or take away."""


def decide(reference: str, asked: Spec, registry: Registry) -> Result:
    """The new version is not promoted. Raises InputError before anything is recorded."""
    client = existing_store()
    version = named_version(client, reference)
    with tempfile.TemporaryDirectory() as scratch:
        old = Path(client.download_artifacts(version.run_id or "", "", scratch))
        model = load_model(old / "model" / PACKAGED)
        if not (old / PREDICTIONS).exists() or not (old / RESULT).exists():
            model.problem.task.deciding(asked.positive, asked.threshold)  # a better reason, if any
            raise InputError(
                f"Version {version.version} is from an earlier release, which kept no predictions. "
                "Train again, with --threshold or --loss."
            )
        new = decided(model, KeptPredictions.load(old / PREDICTIONS), asked, registry)
        cases = new.model.problem.task.cases
        positive = None if cases.positive is None else cases.labels[cases.positive]
        changes = {"loss": named(new.loss), "threshold": asked.threshold, "positive": positive}
        spec = recorded_spec(json.loads((old / SPEC).read_bytes()) | changes)
        before = Result.model_validate_json((old / RESULT).read_bytes())
        result = _result(before, new, version)
        model = replace(new.model, findings=unaccepted(result.findings, spec.accept))
        (artifacts := Path(scratch, "new")).mkdir()
        package(model, registry, Path(scratch, "packaging")).rename(artifacts / "model")
        for name in (PREDICTIONS, RECORD, VERSIONS):
            shutil.copy(old / name, artifacts)
        (artifacts / SPEC).write_text(spec.model_dump_json(), encoding="utf-8")
        run_id = _new_run(client, version, spec, result)
        result = result.model_copy(update={"run_id": run_id})
        try:
            if not spec.no_report:
                result = _with_report(result, new, spec, artifacts)
            origin = {"made_from": int(version.version)}
            candidate = candidate_of(result, spec).model_copy(update=origin)
            setting = version.tags.get(SETTING, "")  # by which a schedule knows unchanged data
            result = publish(client, run_id, result, artifacts, candidate, None, setting)
        except BaseException:
            client.set_terminated(run_id, "FAILED")
            raise
        client.set_terminated(run_id)
        return result


def _result(before: Result, new: Decided, version: ModelVersion) -> Result:
    measured = new.measured
    flattered = before.corrected_loss / before.validation_loss if before.validation_loss else 1
    kept = [finding for finding in before.findings if finding.kind not in OF_DECISIONS]
    return before.model_copy(
        update={
            "loss": str(new.loss),
            "train_loss": new.train_loss,
            "validation_loss": new.validation_loss,
            "corrected_loss": new.validation_loss * flattered,
            "test_loss": measured.test_loss,
            "test_interval": measured.test_interval,
            "gap": measured.test_loss - new.train_loss,
            "baseline_loss": measured.baseline_loss,
            "metrics": measured.metrics,
            "test_rows": measured.test_rows,
            "in_words": measured.in_words,
            "findings": [*kept, *measured.findings],
            "segments": measured.segments,
            "decision": decision_of(new.model),
            "remarks": [
                f"Nothing was trained: this is version {version.version} with another decision "
                "rule, measured on the same test rows. If you chose the rule by such figures, "
                "expect a little worse.",
                *measured.failures,
            ],
            "report": None,
        }
    )


def _new_run(client: MlflowClient, version: ModelVersion, spec: Spec, result: Result) -> str:
    earlier = client.get_run(version.run_id or "")
    given = {"loss": result.loss, "threshold": spec.threshold, "positive": spec.positive}
    parameters = {
        key: value for key, value in (earlier.data.params | given).items() if value is not None
    }
    run_id: str = create_parent(client, version.name, "outsample decide").info.run_id
    parameters[MADE_FROM] = f"models:/{version.name}/{version.version}"
    log(client, run_id, parameters=parameters)
    if earlier.inputs and earlier.inputs.dataset_inputs:
        client.log_inputs(run_id, earlier.inputs.dataset_inputs)
    return run_id


def _with_report(result: Result, new: Decided, spec: Spec, artifacts: Path) -> Result:
    facts = {
        "Run": result.run_id,
        "Data": f"The test rows of {spec.data}, fingerprint {result.fingerprint[:16]}",
        "Origin": f"{result.remarks[0]} Its report has the inputs and the search.",
    }
    measured = replace(new.measured, findings=result.findings)
    contents = report.Contents(result.name, facts, new.model, measured, new.rows, (), Diagnostics())
    copy, failures = keep_report(
        lambda: report.render(contents), result.name, result.run_id, artifacts
    )
    return result.model_copy(update={"report": copy, "remarks": result.remarks + failures})

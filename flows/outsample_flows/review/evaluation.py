"""Measures a stored model on answered rows, and writes its report."""

import json
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from outsample import report
from outsample.api import Array, Loss
from outsample.assessment import Assessed, assessed
from outsample.atomic import atomic_file
from outsample.data.dataset import Dataset
from outsample.errors import InputError
from outsample.model import Model
from outsample.model.ensemble import NamedLoss
from outsample.model.record import measuring, named
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.prediction.models import is_folder, open_model
from outsample_flows.promotion.champion import Champion, Unfair
from outsample_flows.promotion.record import FORMAT_1, RECORD, Record
from outsample_flows.results.evaluation import EvaluationResult
from outsample_flows.runs.reports import keep_copy, reports_folder
from outsample_flows.tracking.lookup import is_registered
from outsample_flows.tracking.recorded import SPEC, recorded_spec
from outsample_flows.tracking.versions import existing_store, named_version


@dataclass(frozen=True)
class Origin:
    """What the registry knows of a model, beyond its folder."""

    name: str
    facts: Mapping[str, str]
    settings: Mapping[str, Any] = field(default_factory=dict)
    record: Record | None = None
    """These two are fetched only for a model of an earlier release, which lacks its own."""


def evaluate(
    reference: str, flags: Mapping[str, Any], registry: Registry, output: Path | None = None
) -> EvaluationResult:
    """`flags` are a spec's keys. What they leave out is as in the model's training."""
    model, origin = _opened(reference)
    settings = model.training.settings if model.training else origin.settings or _implied(model)
    if flags.get("loss"):
        _require_same_decisions(model, registry.get(Loss, flags["loss"]), settings.get("loss"))
    elif isinstance(own := settings.get("loss"), dict) and not registry.find(Loss, own["name"]):
        settings = {**settings, "loss": None}
    spec = Spec.of({"target": model.problem.target or None, **settings, **flags}, "the flags")
    done = assessed(
        model, spec, registry, _seen(model, origin.record), settings.keys() - flags.keys()
    )
    measured, where = done.measured, None
    if not spec.no_report:
        where = str(_write_report(done, origin, output))
    return EvaluationResult(
        model=reference,
        loss_name=str(measured.evidence.loss),
        loss=measured.test_loss,
        interval=measured.test_interval,
        baseline_loss=measured.baseline_loss,
        metrics=measured.metrics,
        segments=measured.segments,
        findings=measured.findings,
        rows=measured.test_rows,
        trained_rows=done.trained_rows,
        new_rows_loss=done.new_rows_loss,
        in_words=measured.in_words,
        notes=[*done.notes, *measured.failures],
        report=where,
    )


def _opened(reference: str) -> tuple[Model, Origin]:
    if is_folder(reference) or not is_registered(reference):
        name = Path(reference).resolve().name
        return open_model(reference), Origin(name, {"Model": reference})
    version = named_version(client := existing_store(), reference)
    model, run = open_model(f"models:/{version.name}/{version.version}"), version.run_id or ""
    facts = {"Version": str(version.version), "Run": run}
    if model.training or not run:
        return model, Origin(version.name, facts)
    with tempfile.TemporaryDirectory() as scratch:
        files = {file.path for file in client.list_artifacts(run)} & {SPEC, RECORD, FORMAT_1}
        for name in files:
            client.download_artifacts(run, name, scratch)
        spec = recorded_spec(json.loads(Path(scratch, SPEC).read_bytes()) if SPEC in files else {})
        settings = measuring(spec) | {"loss": spec.loss}
        return model, Origin(version.name, facts, settings, Record.load(Path(scratch)))


def _implied(model: Model) -> dict[str, Any]:
    """Of a folder from an earlier release: what its schema tells of its spec."""
    if (past := model.problem.schema.past) is None:
        return {}
    if past.bars:
        raise InputError("This folder does not say how its bars were labelled. Give its version.")
    return {"time": past.time, "series": past.series, "lag": past.lagged}


def _require_same_decisions(model: Model, loss: Loss, recorded: Any) -> None:
    """`recorded` is the loss as its run was given it, before any threshold was tuned."""
    own = model.problem.loss
    if own.name == loss.name and (dict(own) == dict(loss) or named(loss) == recorded):
        return
    if not isinstance(own, NamedLoss) or loss.overrides(Loss, "decide"):
        raise InputError(
            f"Under {loss}, the model would answer otherwise than under {model.problem.loss}. "
            "`outsample decide` makes a version that does."
        )


def _seen(model: Model, record: Record | None) -> Callable[[Dataset], Array] | None:
    def seen(dataset: Dataset) -> Array:
        assert record is not None
        try:
            return Champion(model, record, dataset, dataset.rows.inputs, {}).seen()
        except Unfair as why:
            raise InputError(str(why).partition(". ")[0]) from None

    return seen if record else None


def _write_report(done: Assessed, origin: Origin, output: Path | None) -> Path:
    contents = report.Contents.of_assessed(done, origin.name, origin.facts)
    page = report.render(contents).encode(errors="replace")
    if output is None:
        file = f"{time.strftime('%Y%m%d-%H%M%S')}-{done.dataset.fingerprint[:8]}.html"
        return keep_copy(page, reports_folder(origin.name) / "evaluations" / file)
    with atomic_file(output.resolve()) as draft:
        draft.write(page)
    return output

"""Builds a run's model again, and compares it with the stored one."""

import json
import re
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from pydantic import BaseModel

from outsample.errors import InputError, figure
from outsample.model import Model, load_model
from outsample.pipeline import prepare
from outsample.registry import Registry
from outsample.spec.data import anchored
from outsample_flows.home.moved_data import likely_home, moved_locations
from outsample_flows.runs.recipe import FORMAT, RECIPE, Recipe
from outsample_flows.runs.setting import changed_versions
from outsample_flows.tracking.recorded import PACKAGED, SPEC, VERSIONS, recorded_spec
from outsample_flows.tracking.tags import HOME, MADE_FROM
from outsample_flows.tracking.versions import existing_store, named_version

ROWS_TO_COMPARE = 20_000
TOLERANCE = 1e-6  # of the predictions' range


class Reproduction(BaseModel):
    run_id: str
    data_match: bool
    versions_match: bool
    predictions_match: bool
    changed_versions: list[str]
    rows: int
    largest_difference: float | None
    """None where the stored model's predictions cannot be set beside the rebuilt one's."""

    def in_words(self) -> str:
        predictions = f"match on {self.rows:,} test rows"
        if self.largest_difference is None:
            predictions = (
                "differ: the stored model no longer fits these columns, labels or versions"
            )
        elif not self.predictions_match:
            predictions = f"differ by up to {figure(self.largest_difference)} on the test rows"
        versions = (
            f"differ: {'; '.join(self.changed_versions)}" if self.changed_versions else "match"
        )
        return (
            f"Rebuilt the model of run {self.run_id}.\n"
            f"  data         {'match' if self.data_match else 'differ: the rows have changed'}\n"
            f"  versions     {versions}\n"
            f"  predictions  {predictions}"
        )


def reproduce(
    reference: str, moved: Mapping[str, str], registry: Registry
) -> tuple[Reproduction, Model]:
    """Writes nothing to the store. `moved` has new places for the spec's "data" and "test"."""
    client = existing_store()
    run = _find_run(client, reference)
    if source := run.data.params.get(MADE_FROM):
        raise InputError(f"It is {source} with another decision rule. Reproduce that one.")
    with tempfile.TemporaryDirectory() as scratch:
        if RECIPE not in {file.path for file in client.list_artifacts(run.info.run_id)}:
            raise InputError(f"Run {run.info.run_id} is a trial, or did not end in a model.")
        record = Path(client.download_artifacts(run.info.run_id, "", scratch))
        written, versions, recipe = (
            json.loads((record / name).read_bytes()) for name in (SPEC, VERSIONS, RECIPE)
        )
        if recipe["format"] > FORMAT:
            raise InputError("A later Outsample recorded this run. Upgrade Outsample.")
        former_home = Path(run.data.tags.get(HOME) or likely_home(recipe["directory"]))
        written |= moved_locations(written, recipe["directory"], former_home)
        written |= {key: anchored(location, Path.cwd()) for key, location in moved.items()}
        spec = recorded_spec(written | {"cluster": None})
        with chdir(recipe["directory"] if Path(recipe["directory"]).is_dir() else "."):
            task = run.data.params.get("task")
            prepared = prepare(spec, registry.of_run(spec), usual_task=task, recorded=True)
            rebuilt = Recipe.model_validate(recipe).build(prepared, registry)
        rows = prepared.split.test.sample(ROWS_TO_COMPARE)
        now, largest = rebuilt.predictions(rows.inputs), None
        try:
            stored = load_model(record / "model" / PACKAGED)
            then = stored.predictions(stored.problem.schema.parse(rows.inputs))
            largest = float(np.abs(now - then).max()) if now.shape == then.shape else None
        except InputError:
            pass
    changes = changed_versions(versions, registry)
    found = Reproduction(
        run_id=run.info.run_id,
        data_match=prepared.dataset.fingerprint == run.data.params["fingerprint"],
        versions_match=not changes,
        predictions_match=largest is not None and largest <= TOLERANCE * np.ptp(now) + 1e-12,
        changed_versions=changes,
        rows=len(rows),
        largest_difference=largest,
    )
    return found, rebuilt


def _find_run(client: MlflowClient, reference: str) -> Run:
    try:
        if re.fullmatch("[0-9a-f]{32}", reference):
            return client.get_run(reference)
        return client.get_run(named_version(client, reference).run_id or "")
    except MlflowException as error:
        raise InputError(f'No run "{reference}". {error.message}') from None

"""Gives a classifier another decision rule, from the predictions that its run kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, Cases, Check, Loss, Truth, draw
from outsample.api.arrays import load_arrays, save_arrays
from outsample.data.dataset import Rows
from outsample.data.segments import groups_of
from outsample.errors import InputError, listed
from outsample.model import Model
from outsample.model.ensemble import for_prediction
from outsample.model.record import named
from outsample.pipeline import Run
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import assess
from outsample.stages.evaluate.measurement import Measurement
from outsample.stages.load.labelled import judging_loss
from outsample.stages.load.tasks import require_suited

MOST_CELLS = 1_000_000  # of each side's predictions
SIDES = ("train", "validation", "test")


@dataclass(frozen=True)
class KeptPredictions:
    """For training, validation and test rows: probabilities, answers and weights, and no input."""

    arrays: Arrays

    @staticmethod
    def of(run: Run) -> "KeptPredictions":
        evidence, (trained, said) = run.evaluation.evidence, run.evaluation.train
        sides = [(trained, said, np.arange(len(said)))]
        sides += [
            (each.truth, each.predictions, each.units)
            for each in (evidence.validation, evidence.test)
        ]
        arrays: Arrays = {}
        for side, (truth, predictions, units) in zip(SIDES, sides, strict=True):
            at = draw(np.arange(len(truth)), MOST_CELLS // len(truth.labels))
            own = {"predictions": predictions, "classes": truth.values.argmax(axis=1)}
            own |= {"weights": truth.weights, "units": units}
            own |= {f"column.{name}": column for name, column in truth.columns.items()}
            arrays |= {f"{side}.{key}": values[at] for key, values in own.items()}
        for name, values in run.dataset.groupings.items():
            codes, names = groups_of(values.iloc[run.split.test.origins])
            arrays |= {f"by.{name}": codes[at], f"names.{name}": np.array(names)}
        return KeptPredictions(arrays)

    def save(self, path: Path) -> None:
        save_arrays(self.arrays, path)

    @staticmethod
    def load(path: Path) -> "KeptPredictions":
        return KeptPredictions(load_arrays(path))

    def side(self, side: str, cases: Cases) -> tuple[Rows, Array]:
        own = self._under(side)
        truth = Truth(
            **vars(replace(cases, columns=self._under(f"{side}.column"))),
            values=np.eye(len(cases.labels), dtype=np.float32)[own["classes"]],
            weights=own["weights"],
        )
        inputs = pd.DataFrame(index=range(len(truth)))
        return Rows(inputs, truth, {"unit": pd.Series(own["units"])}), own["predictions"]

    @property
    def groupings(self) -> Mapping[str, pd.Series]:
        """For the test rows."""
        return {
            name: pd.Series(pd.Categorical(names[codes], categories=pd.unique(names)))
            for name, codes in self._under("by").items()
            for names in [self.arrays[f"names.{name}"]]
        }

    def _under(self, prefix: str) -> Arrays:
        pairs = (
            (key.removeprefix(f"{prefix}."), each)
            for key, each in self.arrays.items()
            if key.startswith(f"{prefix}.")
        )
        return dict(pairs)


@dataclass(frozen=True)
class Decided:
    model: Model
    loss: Loss
    """As the user named it, before any threshold was tuned."""
    rows: Rows
    measured: Measurement
    train_loss: float
    validation_loss: float


def decided(model: Model, kept: KeptPredictions, spec: Spec, registry: Registry) -> Decided:
    """With the spec's loss and threshold. The validation rows tune it; the test rows measure it."""
    problem, training = model.problem, model.training
    task = problem.task.deciding(spec.positive, spec.threshold)
    if (before := problem.task.cases.positive) not in (None, task.cases.positive):
        raise InputError(f'The positive class is "{task.cases.labels[before]}", and cannot change.')
    assert training is not None
    own = spec.model_copy(update={"loss": training.settings["loss"]})
    loss = registry.get(Loss, spec.loss) if spec.loss else judging_loss(problem, own, registry)
    require_suited(loss, task, "")
    train, validation, (rows, said) = (kept.side(side, task.cases) for side in SIDES)
    read = tuple(each for each in problem.schema.read_by_loss if each.name in loss.reads)
    deciding = loss.overrides(Loss, "decide")
    if absent := set(loss.reads) - (
        {each.name for each in read} if deciding else {*rows.truth.columns}
    ):
        raise InputError(f"The run did not keep {listed(absent)}. Train again with --loss {loss}.")
    loss.check(rows.truth)
    schema = problem.schema.model_copy(update={"read_by_loss": read})
    tuned = loss.tuned(validation[1], validation[0].truth)
    problem = replace(problem, task=task, loss=tuned, schema=schema)
    model = replace(
        model,
        problem=for_prediction(problem),
        training=replace(training, settings=training.settings | {"loss": named(loss)}),
    )
    unwatched, checks = replace(model, profile=()), registry.all(Check)
    measured = assess(
        unwatched, problem, rows, said, checks, kept.groupings, None, validation, loss
    )
    risks = (
        float(tuned.risk(predictions, side.truth)) for side, predictions in (train, validation)
    )
    return Decided(model, loss, rows, measured, *risks)

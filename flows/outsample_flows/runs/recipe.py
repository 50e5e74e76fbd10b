"""The choices that made a model, by which it can be built again."""

import base64
from array import array
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from outsample.api import Array
from outsample.execution import executor_for
from outsample.model import Model
from outsample.pipeline import Prepared, train
from outsample.registry import Registry
from outsample.stages.fit import Fit
from outsample.stages.search.recorded import RecordedMember
from outsample.training.budget import Budget
from outsample.training.trials import TrialRecord
from outsample_flows.journal.stored import StoredConfig

# 1 had no `seeds` or `one_step`, which their defaults stand in for. Up to 2, a part's later
# parameters are those of `Part.formerly`. Up to 3, its parameters have their former names. Up
# to 4, a booster has no `counts`, and the folds do not depend on the budget.
FORMAT = 5
RECIPE = "recipe.json"


class RecipeMember(BaseModel):
    plan: StoredConfig
    weight: float
    seeds: int = 1
    readings: list[str]
    """What each fold read on the clock: little-endian 32-bit floats, in base 64."""


class Recipe(BaseModel):
    format: int = FORMAT
    directory: str
    """What the spec's paths are relative to."""
    members: list[RecipeMember]

    @classmethod
    def of(cls, fitted: Fit, trials: Sequence[TrialRecord], directory: str | Path) -> Self:
        members = [
            RecipeMember(
                plan=StoredConfig.of(trial.config),
                weight=fitted.weights[trial.number],
                seeds=fitted.seeds[trial.number],
                readings=[_packed(fold.readings) for fold in trial.fits],
            )
            for trial in trials
            if trial.number in fitted.weights
        ]
        return cls(directory=str(directory), members=members)

    def build(self, prepared: Prepared, registry: Registry) -> Model:
        spec = prepared.spec.model_copy(update={"no_report": True})
        registry = registry.formerly() if self.format < 3 else registry.of_run(spec)
        recorded = [
            RecordedMember(
                member.plan.restored(registry),
                [_unpacked(each) for each in member.readings],
                member.weight,
                member.seeds,
            )
            for member in self.members
        ]
        with executor_for(spec) as executor:
            prepared = replace(prepared, spec=spec)
            return train(prepared, registry, executor, Budget(None), recorded=recorded).model


def _packed(readings: Array) -> str:
    return base64.b64encode(np.asarray(readings, "<f4").tobytes()).decode()


def _unpacked(text: str) -> Sequence[float]:
    return array("f", np.frombuffer(base64.b64decode(text), "<f4"))

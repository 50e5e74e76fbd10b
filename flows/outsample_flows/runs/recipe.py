"""The choices that made a model, by which it can be built again."""

import base64
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from outsample.api import Array
from outsample.data.dataset import Dataset, Split
from outsample.execution import executor_for
from outsample.model import Model
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.fit import Fit, fit, refit
from outsample.stages.search.replay import replay
from outsample.training.trials import TrialRecord
from outsample_flows.journal.stored import StoredConfig

# 1 had no `seeds` or `one_step`, which their defaults stand in for. Up to 2, a part's later
# parameters are those of `Part.formerly`.
FORMAT = 3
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

    def build(self, spec: Spec, dataset: Dataset, sides: Split, registry: Registry) -> Model:
        registry = registry.formerly() if self.format < 3 else registry.of_run(spec)
        recorded = [
            (member.plan.restored(registry), [_unpacked(each) for each in member.readings])
            for member in self.members
        ]
        with executor_for(spec) as executor:
            searched = replay(recorded, sides.train, spec, registry, executor)
            weights = [member.weight for member in self.members]
            fitted = fit(searched, spec, weights, [member.seeds for member in self.members])
            if spec.refit:
                fitted = refit(fitted, searched, dataset.rows, spec, registry)
            return fitted.model


def _packed(readings: Array) -> str:
    return base64.b64encode(np.asarray(readings, "<f4").tobytes()).decode()


def _unpacked(text: str) -> Sequence[float]:
    return array("f", np.frombuffer(base64.b64decode(text), "<f4"))

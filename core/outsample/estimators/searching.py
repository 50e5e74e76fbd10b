"""What all the estimators share: from their parameters to a spec, and a run of the pipeline."""

from __future__ import annotations  # keeps the signature that `help` shows short

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import (
    check_is_fitted,
)

from outsample import pipeline
from outsample.api import Part, Splitter
from outsample.errors import FindingWarning, InputError
from outsample.estimators.inputs import column_names
from outsample.estimators.objects import named
from outsample.estimators.parameters import in_python
from outsample.execution import executor_for
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.spec.run import BLOCKING
from outsample.spec.section import PartName
from outsample.training.budget import Budget
from outsample.training.trials import leaderboard

Several: TypeAlias = (
    PartName | Part | BaseEstimator | Sequence[PartName | Part | BaseEstimator] | None
)
WEIGHTS = "sample_weight"


class Searching(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[str]

    def _fit(
        self, spec: Spec, registry: Registry, prepare: Callable[[], pipeline.Prepared]
    ) -> Self:
        budget = Budget(spec.seconds)
        for message in registry.skipped:
            warnings.warn(message, stacklevel=3)
        with executor_for(spec, registry) as executor:
            run = pipeline.train(prepare(), registry, executor, budget)
        self.model_, self.study_ = run.model, run.search.study
        self.leaderboard_ = leaderboard(run.search.trials, run.fitted.weights)
        self.validation_loss_, self.risk_ = run.fitted.validation_loss, run.fitted.corrected_loss
        self.notes_ = (*run.dataset.notes, *run.remarks, *run.evaluation.failures)
        self.findings_, self.segments_ = run.evaluation.findings, run.evaluation.segments
        for remark in run.remarks:
            if spec.hypothesis or remark not in run.parts.remarks:  # nothing that was asked for
                warnings.warn(remark, stacklevel=3)
        for finding in self.findings_:
            if finding.kind not in BLOCKING or finding in run.model.findings:
                warnings.warn(
                    f"{finding.kind}: {in_python(finding.message)}", FindingWarning, stacklevel=3
                )
        return self

    def save(self, folder: str | Path) -> None:
        """Write the model as a folder that `load_model` and `outsample predict` open."""
        check_is_fitted(self)
        self.model_.save(folder)

    def _spec(self, weighted: bool) -> tuple[Spec, Registry]:
        live = self._live()
        settings = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in self.get_params(deep=False).items()
            if value is not None and key not in live
        }
        # A spec holds names. X's own are put in once it has been read.
        settings |= column_names(settings, None)
        if isinstance(cv := settings.get("cv"), Integral):
            settings["cv"] = str(cv)
        for key, other in (("cv", "folds"), ("sampler", "tuning")):
            if key in live and getattr(self, other) != Spec.model_fields[other].default:
                raise InputError(f"`{other}` has no effect beside `{key}`. Leave it out.")
        seed = settings.pop("random_state", None)
        if not isinstance(seed, Integral):
            random = np.random.RandomState() if seed is None else check_random_state(seed)
            seed = int(random.randint(2**31 - 1))
        if weighted:
            if "weight" in settings:
                raise InputError("Give either `weight` or `sample_weight`, not both.")
            settings["weight"] = WEIGHTS
        settings, registry = named(settings, Registry())
        fixed = {"seed": seed, "task": self._task, "no_report": True}
        return Spec.of(settings | fixed, type(self).__name__), registry

    def _live(self) -> dict[str, Any]:
        """The parameters that hold objects which are no parts, and so have no name."""
        given = self.get_params(deep=False)
        unnamed = {
            "loss": callable(given["loss"]) and not isinstance(given["loss"], type),
            "sampler": isinstance(given.get("sampler"), BaseSampler),
            "pruner": isinstance(given.get("pruner"), BasePruner),
            "cv": not isinstance(given.get("cv"), str | dict | Integral | Splitter | type | None),
        }
        return {key: given[key] for key, live in unnamed.items() if live}

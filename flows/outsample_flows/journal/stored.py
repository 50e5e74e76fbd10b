"""Plans and trials as JSON and arrays."""

import time
from array import array
from dataclasses import fields
from typing import Any, Self

import numpy as np
import xxhash
from pydantic import BaseModel, ConfigDict

from outsample.api import Array, Arrays, Calibration, HypothesisClass, Loss, Optimizer, Part
from outsample.migration import migrated
from outsample.registry import Registry
from outsample.training.trials import FoldFit, State, TrialConfig, TrialRecord
from outsample.training.triples import Triple

FIGURES = ("train_loss", "validation_loss", "gap", "seconds")


class StoredConfig(BaseModel):
    number: int
    hypothesis: dict[str, Any]
    loss: dict[str, Any] | None
    optimizer: dict[str, Any]
    seed: int
    rows: int | None
    threads: int = 1
    one_step: bool = False

    @classmethod
    def of(cls, config: TrialConfig) -> Self:
        def written(part: Part) -> dict[str, Any]:
            return {"name": part.name, **part.model_dump(mode="json", exclude_unset=True)}

        triple = config.triple
        return cls(
            number=config.number,
            hypothesis=written(triple.hypothesis),
            loss=written(triple.loss) if triple.loss else None,
            optimizer=written(triple.optimizer),
            seed=config.seed,
            rows=config.rows,
            threads=config.threads,
            one_step=config.one_step,
        )

    def restored(self, registry: Registry) -> TrialConfig:
        triple = Triple(
            registry.get(HypothesisClass, migrated(HypothesisClass, self.hypothesis, registry)),
            registry.get(Loss, migrated(Loss, self.loss, registry)) if self.loss else None,
            registry.get(Optimizer, migrated(Optimizer, self.optimizer, registry)),
        )
        return TrialConfig(self.number, triple, self.seed, self.rows, self.threads, self.one_step)


class StoredTrial(BaseModel):
    """Holds what MLflow is told, so that telling it later needs no plugin."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    plan: StoredConfig
    state: State
    reason: str
    ended: float
    ended_at: float
    """By the wall clock."""
    title: str
    parameters: dict[str, str]
    figures: dict[str, float]
    calibration: Calibration
    pruned_losses: tuple[float, ...] = ()
    checksum: str | None = None
    """Of all else here, and of its predictions. Release 0.3.0 wrote none."""

    @classmethod
    def of(cls, trial: TrialRecord) -> Self:
        row, config = trial.row(), trial.config
        parameters = {
            key: row[key] for key in ("trial", "hypothesis", "training_loss", "optimizer")
        }
        for role in ("hypothesis", "optimizer"):
            parameters |= {f"{role}.{key}": value for key, value in getattr(config.triple, role)}
        parameters |= {"seed": config.seed, "rows": config.rows or "all"}
        stored = cls(
            plan=StoredConfig.of(config),
            state=trial.state,
            reason=trial.reason,
            ended=trial.ended,
            ended_at=time.time(),
            title=f"{trial.number:03} {config.triple}",
            parameters={key: str(value) for key, value in parameters.items()},
            figures={key: row[key] for key in FIGURES if row[key] is not None},
            calibration=trial.calibration,
            pruned_losses=trial.pruned_losses,
        )
        return stored.model_copy(update={"checksum": stored.checksum_with(trial.predictions)})

    def checksum_with(self, predictions: Array) -> str:
        # Only the fields that were written, so that a later release may add others.
        written = self.model_dump_json(exclude={"checksum"}, exclude_unset=True)
        digest = xxhash.xxh3_64(written.encode())
        if self.state == "complete":
            digest.update(f"{predictions.dtype} {predictions.shape}".encode())
            digest.update(np.ascontiguousarray(predictions).data)
        return digest.hexdigest()

    def restored(self, registry: Registry, predictions: Any, fits: Arrays) -> TrialRecord:
        return TrialRecord(
            self.plan.restored(registry),
            self.state,
            self.reason,
            self.figures["seconds"],
            self.ended,
            self.figures.get("train_loss"),
            self.figures.get("validation_loss"),
            self.calibration,
            predictions,
            _fits(fits),
            self.pruned_losses,
        )


def fit_arrays(trial: TrialRecord) -> Arrays:
    return {
        f"{fold}.{key}": np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
        for fold, fit in enumerate(trial.fits)
        for key, value in vars(fit).items()
        if value is not None
    }


def _fits(arrays: Arrays) -> tuple[FoldFit, ...]:
    def fit(fold: int) -> FoldFit:
        values: dict[str, Any] = {f.name: arrays.get(f"{fold}.{f.name}") for f in fields(FoldFit)}
        values |= {k: v.item() for k, v in values.items() if v is not None and not v.ndim}
        values["pickled_state"] = values["pickled_state"].tobytes()
        values["readings"] = array("f", values["readings"])
        return FoldFit(**values)

    return tuple(map(fit, range(len({key.partition(".")[0] for key in arrays}))))

"""A trial whose folds are still coming in."""

import math
from dataclasses import dataclass, field

import numpy as np

from outsample.api import Array, Calibration
from outsample.data.dataset import TrainingSet
from outsample.execution import JobError
from outsample.training.calibration import calibration_of
from outsample.training.early_stopping import at_one_step
from outsample.training.trials import FoldFit, State, TrialConfig, TrialRecord


@dataclass(frozen=True)
class Assessment:
    predictions: Array
    calibration: Calibration
    train_loss: float
    validation_loss: float


@dataclass
class RunningTrial:
    config: TrialConfig
    waiting: list[int] = field(default_factory=list)
    """Folds not yet submitted."""
    promising: bool = True
    """Whether the folds after the first may run."""
    most_seconds: float = math.inf
    """For one fold, if that is to be less than the budget allows."""
    fault: str | None = None
    """Why it cannot run."""
    reported: list[float] = field(default_factory=list)
    """The losses of the folds that the pruner has seen."""
    fits: dict[int, FoldFit] = field(default_factory=dict)
    lost_seconds: float = 0.0
    assessment: Assessment | None = None

    @property
    def ready(self) -> bool:
        return bool(self.waiting) and (self.promising or self.waiting[0] == 0)

    def assess(self, development: TrainingSet, folds: int) -> Assessment:
        """Score the first `folds` folds by the user's loss. Raises JobError if that fails."""
        task, loss = development.problem.task, development.problem.loss
        fits = [self.fits[fold] for fold in range(folds)]
        if folds == len(development.folds):
            fits = at_one_step(fits, self.config.triple.link)
            self.fits = dict(enumerate(fits))
        predictions = np.concatenate([fit.held_out for fit in fits])
        truth = development.held_out_truth.take(slice(len(predictions)))
        seen = development.rows.truth.take(np.concatenate([fit.seen_rows for fit in fits]))
        try:
            # A surrogate's predictions are on another footing, such as a mean for a quantile.
            surrogate = str(self.config.triple.loss) != str(loss) and loss.differentiable
            calibration = calibration_of(predictions, development) if surrogate else {}
            predictions = task.adjust(predictions, calibration)
            on_seen = task.adjust(np.concatenate([fit.seen for fit in fits]), calibration)
            losses = float(loss.risk(on_seen, seen)), float(loss.risk(predictions, truth))
        except Exception as error:
            raise JobError(f"the loss {loss.name} raised {JobError.of(error)}") from error
        if not all(map(math.isfinite, losses)):
            raise JobError(f"its {loss.name} is NaN or infinite")
        self.assessment = Assessment(predictions, calibration, *losses)
        return self.assessment

    def fold_loss(self, development: TrainingSet, fold: int) -> tuple[float, Array]:
        """A fold's own loss and predictions, calibrated on the first."""
        assessment = self.assessment or self.assess(development, 1)
        if fold == 0:
            return assessment.validation_loss, assessment.predictions
        predictions = development.problem.task.adjust(
            self.fits[fold].held_out, assessment.calibration
        )
        return _loss_of_fold(predictions, development, fold), predictions

    def record(self, state: State, reason: str, ended: float) -> TrialRecord:
        seconds = self.lost_seconds + sum(fit.seconds for fit in self.fits.values())
        assessment, complete = self.assessment, state == "complete"
        if assessment is None or state == "failed":
            return TrialRecord(self.config, state, reason, seconds, ended)
        return TrialRecord(
            self.config,
            state,
            reason,
            seconds,
            ended,
            assessment.train_loss,
            assessment.validation_loss,
            assessment.calibration,
            assessment.predictions if complete else None,
            tuple(self.fits[fold] for fold in sorted(self.fits)) if complete else (),
            () if complete else tuple(self.reported),
        )


def fold_losses(trial: TrialRecord, development: TrainingSet) -> list[float]:
    """Of each fold that ran. Release 0.4.0 kept only the first of a pruned trial."""
    if trial.predictions is None:
        first = [] if trial.validation_loss is None else [trial.validation_loss]
        return list(trial.pruned_losses) or first
    ends = np.cumsum([len(fold.held_out) for fold in development.folds])
    parts = np.split(trial.predictions, ends[:-1])
    return [_loss_of_fold(part, development, fold) for fold, part in enumerate(parts)]


def _loss_of_fold(predictions: Array, development: TrainingSet, fold: int) -> float:
    truth = development.rows.truth.take(development.folds[fold].held_out)
    try:
        with np.errstate(all="ignore"):
            return float(development.problem.loss.risk(predictions, truth))
    except Exception:  # a user's loss may refuse one fold alone, such as one that lacks a class
        return math.nan

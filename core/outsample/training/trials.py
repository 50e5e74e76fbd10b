"""What a search tried, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from outsample.api import Array, Calibration
from outsample.training.triples import Triple

if TYPE_CHECKING:
    import pandas as pd

State: TypeAlias = Literal["complete", "pruned", "failed"]
MORE_STEPS = 1.1  # in a refit: more rows than a fold has bear a little more training


@dataclass(frozen=True)
class TrialConfig:
    """All that is needed to run a trial again."""

    number: int
    triple: Triple
    """With every parameter set."""
    seed: int
    rows: int | None = None
    """The most training rows to use, where all would take too long."""
    threads: int = 1
    one_step: bool = False
    """Whether all its folds are judged at one step, and not each at its own best."""


@dataclass(frozen=True)
class FoldFit:
    pickled_state: bytes
    """Empty but for `TrainingSet.shipped_fold` and a refit, since no other model can ship."""
    held_out: Array
    """Predictions for the fold's held-out rows."""
    seen: Array
    """Predictions for some of its training rows, whose positions are `seen_rows`."""
    seen_rows: Array
    steps: int | None
    """The best number of rounds or epochs, for a learner that has them."""
    seconds: float
    seconds_to_predict: float
    """For one row of a batch."""
    readings: Sequence[float] = ()
    """What it read on the clock, by which a timed fit can be repeated."""
    curve: Array = None
    """(checks, 2): each step at which it measured the training loss on held-out rows, and that."""
    scores: Array = None
    """(checks, held-out rows, outputs) along the curve. Only under `one_step`, until it is used."""


@dataclass(frozen=True)
class TrialRecord:
    config: TrialConfig
    state: State
    reason: str
    seconds: float
    """Summed over its folds."""
    ended: float
    """Seconds into the run."""
    train_loss: float | None = None
    validation_loss: float | None = None
    """On the folds that ran: all of them only if the trial is complete."""
    calibration: Calibration = field(default_factory=dict)
    predictions: Array = None
    """Calibrated, for `TrainingSet.held_out`. Complete trials only."""
    fits: tuple[FoldFit, ...] = ()
    """Kept only while the trial has a chance of being in the model."""
    pruned_losses: tuple[float, ...] = ()
    """Of a pruned trial: the loss of each fold that the pruner saw."""

    @property
    def number(self) -> int:
        return self.config.number

    @property
    def shippable(self) -> FoldFit:
        """The one of its fits that kept its model."""
        return next(fit for fit in self.fits if fit.pickled_state)

    @property
    def gap(self) -> float | None:
        if self.validation_loss is None or self.train_loss is None:
            return None
        return self.validation_loss - self.train_loss

    def row(self) -> dict[str, Any]:
        hypothesis, loss, optimizer = self.config.triple.names
        parts = self.config.triple.hypothesis, self.config.triple.optimizer
        return {
            "trial": self.number,
            "hypothesis": hypothesis,
            "training_loss": loss,
            "optimizer": optimizer,
            "state": self.state,
            "validation_loss": self.validation_loss,
            "train_loss": self.train_loss,
            "gap": self.gap,
            "seconds": self.seconds,
            "parameters": " ".join(str(part) for part in parts if part.settings),
            "reason": self.reason,
        }


def leaderboard(trials: Sequence[TrialRecord], weights: dict[int, float]) -> "pd.DataFrame":
    """One row for each trial, complete ones first and best first, with its weight in the model."""
    import pandas as pd  # the workers import this module, and need none

    table = pd.DataFrame([trial.row() for trial in trials])
    table.insert(5, "weight", [weights.get(trial.number, 0.0) for trial in trials])
    return table.sort_values(["state", "validation_loss", "trial"], ignore_index=True)

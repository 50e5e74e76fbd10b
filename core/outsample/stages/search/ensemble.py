"""A running ensemble of the trials so far, by which later ones are pruned and classes earn time."""

import math
from dataclasses import dataclass, field, replace

from outsample.api import Array, Ensembler, Scorer
from outsample.training.trials import TrialRecord

SLIGHT = 0.015  # a share below which a trial leaves the ensemble, and its model may be released


@dataclass(frozen=True)
class RunningEnsemble:
    """The ensembler weighs each trial once, as it joins. The fit stage has it weigh all afresh."""

    ensembler: Ensembler
    scorer: Scorer
    shares: dict[int, float] = field(default_factory=dict)
    """By trial number."""
    predictions: Array = None
    loss: float = math.inf
    leader: Array = None
    """The predictions of the best single trial."""
    leader_loss: float = math.inf

    def joined_by(self, trial: TrialRecord) -> "RunningEnsemble":
        old, new = self.predictions, trial.predictions
        own = self.scorer(new)
        led = replace(self, leader=new, leader_loss=own) if own < self.leader_loss else self
        share = 1.0 if old is None else self.ensembler.share(old, new, self.scorer)
        mixed = new if share == 1 else old + share * (new - old)
        if (loss := self.scorer(mixed)) >= self.loss:
            return led
        shares = {n: kept for n, was in self.shares.items() if (kept := was * (1 - share)) > SLIGHT}
        return replace(led, shares={**shares, trial.number: share}, predictions=mixed, loss=loss)

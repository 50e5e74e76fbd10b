"""A running blend of the trials so far, by which later ones are pruned and classes earn time."""

import math
from dataclasses import dataclass, field

from outsample.api import Array
from outsample.training.blending import Scorer
from outsample.training.trials import TrialRecord

SHARES = (0.05, 0.15, 0.3, 0.5, 0.75, 1.0)
SLIGHT = 0.015  # a share below which a trial leaves the blend, and its model may be released
ROWS_TO_PRUNE = 30


@dataclass(frozen=True)
class Standings:
    """The fit stage blends afresh; this one only has to be cheap to keep up."""

    shares: dict[int, float] = field(default_factory=dict)
    blend: Array = None
    loss: float = math.inf
    leader: Array = None
    """The predictions of the best single trial."""
    leader_loss: float = math.inf

    def joined_by(self, trial: TrialRecord, scorer: Scorer, blendable: bool) -> "Standings":
        new, own = trial.predictions, scorer(trial.predictions)
        leader = (new, own) if own < self.leader_loss else (self.leader, self.leader_loss)
        loss, share = own, 1.0
        if self.blend is not None and blendable:
            loss, share = min((scorer(self.blend + s * (new - self.blend)), s) for s in SHARES)
        if loss >= self.loss:
            return Standings(self.shares, self.blend, self.loss, *leader)
        shares = {n: kept for n, old in self.shares.items() if (kept := old * (1 - share)) > SLIGHT}
        blend = new if share == 1 else self.blend + share * (new - self.blend)
        return Standings({**shares, trial.number: share}, blend, loss, *leader)

    def prunes(self, first_fold: Array, scorer: Scorer, blendable: bool) -> bool:
        """Whether, on its first fold, a trial is clearly behind and adds nothing to the blend."""
        rows = len(first_fold)
        if self.blend is None or rows < ROWS_TO_PRUNE:
            return False
        leader, blend = scorer(self.leader[:rows]), self.blend[:rows]
        if scorer(first_fold) <= leader + abs(leader) * 0.3 / math.sqrt(rows):
            return False
        return not blendable or scorer(blend + 0.1 * (first_fold - blend)) >= scorer(blend)

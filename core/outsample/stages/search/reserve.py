"""What shipping a set of trials will cost, for which the search must leave time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outsample.dataset import Development
from outsample.trials import TrialRecord


@dataclass(frozen=True)
class Shipping:
    development: Development
    slots: int
    rows_to_score: int

    def seconds(self, members: Sequence[TrialRecord]) -> float:
        """To refit them side by side, and then to predict the rows that are scored."""
        fits = [member.fits[-1] for member in members]
        scoring = self.rows_to_score * sum(fit.seconds_to_predict for fit in fits) / self.slots
        unpickling = 2e-8 * sum(len(fit.pickled_state) for fit in fits)
        if not self.development.refit:
            return scoring + unpickling
        lanes = [0.0] * self.slots
        for seconds in sorted(map(self._refit, members), reverse=True):
            lanes[lanes.index(min(lanes))] += seconds
        return scoring + unpickling + max(lanes)

    def _refit(self, trial: TrialRecord) -> float:
        rows = [len(fold.train) for fold in self.development.folds]
        growth = 1 if trial.plan.rows else len(self.development.rows) * len(rows) / sum(rows)
        return growth * sum(fit.seconds for fit in trial.fits) / len(trial.fits)

    def affordable(
        self, contenders: Sequence[TrialRecord], shares: Mapping[int, float], seconds: float
    ) -> list[TrialRecord]:
        """Those that can all be shipped in the time, heaviest in the running blend first."""
        kept: list[TrialRecord] = []
        for trial in sorted(
            contenders, key=lambda t: (-shares.get(t.number, 0), t.validation_loss)
        ):
            if not kept or self.seconds([*kept, trial]) <= max(seconds, self.seconds(kept[:1])):
                kept.append(trial)
        return kept

"""What refitting a set of trials will cost, for which the search must leave time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outsample.data.dataset import TrainingSet
from outsample.spec import Spec
from outsample.training.budget import Budget
from outsample.training.runner import FoldRunner
from outsample.training.trials import MORE_STEPS, FoldFit, TrialRecord

LIGHT = 0.08  # a weight at which a fit's own luck hardly shows in the ensemble


@dataclass(frozen=True)
class RefitBudget:
    development: TrainingSet
    slots: int
    rows_to_predict: int
    seconds_to_encode: float
    """For one row."""
    more_seeds: bool
    refits: float
    """How many times the development rows they are trained on: more with `Spec.refit`."""

    @staticmethod
    def of(runner: FoldRunner, budget: Budget, spec: Spec) -> "RefitBudget":
        slots, pace = runner.executor.slots, runner.seconds_to_encode
        again = spec.refit or (spec.refits and spec.data is not None)  # an estimator seals no rows
        refits = runner.development.refit + again / (1 - spec.test_size)
        more_seeds = spec.max_latency is None
        return RefitBudget(
            runner.development, slots, budget.rows_to_predict, pace, more_seeds, refits
        )

    def seconds(self, members: Sequence[TrialRecord]) -> float:
        """To refit them side by side, and then to predict the rows that are scored."""
        fits = [member.shippable for member in members]
        # A costly class predicts alone, with no other member to fill the other cores.
        pace = [m.shippable.seconds_to_predict * m.config.threads / self.slots for m in members]
        scoring = self.rows_to_predict * (sum(pace) + self.seconds_to_encode)
        unpickling = 2e-8 * sum(len(fit.pickled_state) for fit in fits)
        workers = [0.0] * self.slots
        for seconds in sorted(map(self._refit, members), reverse=True):
            workers[workers.index(min(workers))] += seconds
        return scoring + unpickling + self.refits * max(workers)

    def _refit(self, trial: TrialRecord) -> float:
        rows = [len(fold.train) for fold in self.development.folds]
        growth = 1 if trial.config.rows else len(self.development.rows) * len(rows) / sum(rows)
        return growth * trial.config.threads * sum(map(_needed, trial.fits)) / len(trial.fits)

    def with_seeds(
        self, members: Sequence[TrialRecord], weights: Mapping[int, float], seconds: float
    ) -> list[TrialRecord]:
        """Each member, once for each seed that there is time to refit it with."""
        fits, counts = list(members), Counter(member.number for member in members)
        allowed = self.more_seeds and self.development.refit
        wanting = [m for m in members if allowed and m.config.triple.hypothesis.varies]

        def gain(member: TrialRecord) -> float:
            """What one more seed takes off the ensemble's variance, for its seconds."""
            count = counts[member.number]
            return weights[member.number] ** 2 / (count * (count + 1)) / self._refit(member)

        while wanting := [m for m in wanting if weights[m.number] > LIGHT * counts[m.number]]:
            best = max(wanting, key=gain)
            if self.seconds([*fits, best]) <= seconds:
                fits.append(best)
                counts[best.number] += 1
            else:
                wanting = [member for member in wanting if member is not best]
        return fits

    def affordable(
        self, contenders: Sequence[TrialRecord], shares: Mapping[int, float], seconds: float
    ) -> list[TrialRecord]:
        """Those that can all be refitted in the time, heaviest in the running ensemble first."""
        kept: list[TrialRecord] = []
        for trial in sorted(
            contenders, key=lambda t: (-shares.get(t.number, 0), t.validation_loss)
        ):
            if not kept or self.seconds([*kept, trial]) <= max(seconds, self.seconds(kept[:1])):
                kept.append(trial)
        return kept


def _needed(fit: FoldFit) -> float:
    """Its seconds, less the steps that only showed that it should have stopped."""
    if fit.curve is None or fit.steps is None:
        return fit.seconds
    return fit.seconds * float(min(1, 0.1 + MORE_STEPS * fit.steps / max(fit.curve[-1, 0], 1)))

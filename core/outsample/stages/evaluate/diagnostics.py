"""What the report shows beyond the losses: extra fits and predictions, as far as time allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from outsample.data.dataset import Rows
from outsample.execution import JobError
from outsample.stages.evaluate.curves import Curve, Curves
from outsample.stages.evaluate.importance import importance
from outsample.stages.fit import Fit
from outsample.training.budget import Budget
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialRecord

UNTIMED_PREDICTIONS = 5000


@dataclass(frozen=True)
class Diagnostics:
    complexity: Curve | None = None
    learning: Curve | None = None
    importance: Mapping[str, float] = field(default_factory=dict)
    failures: Sequence[str] = ()


def diagnose(
    fitted: Fit,
    test: Rows,
    trials: Sequence[TrialRecord],
    rows_per_second: float,
    runner: FoldRunner,
    budget: Budget,
    last: bool,
) -> Diagnostics:
    """If no refit follows, this is the `last` work, and may use the time that the rest left."""
    try:
        seconds = budget.claim("importance", stretch=last)
        affordable = int(rows_per_second * seconds) if budget.timed else UNTIMED_PREDICTIONS
        shuffled = importance(fitted, test, affordable)
        curves = Curves(trials, runner, budget.claim("curves", stretch=last))
        return Diagnostics(curves.complexity(), curves.learning(), shuffled)
    except Exception as error:
        return Diagnostics(failures=[f"No curves: {JobError.of(error)}"])

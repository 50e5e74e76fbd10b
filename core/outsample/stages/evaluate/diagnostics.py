"""What the report shows beyond the losses: extra fits and predictions, as far as time allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from outsample.api import Array, Loss
from outsample.api.resources import one_blas_thread
from outsample.data.dataset import Rows
from outsample.execution import JobError
from outsample.model import Model
from outsample.stages.evaluate.curves import Curve, Curves
from outsample.stages.evaluate.effects import FEWEST_PREDICTIONS, Effect, effects
from outsample.stages.evaluate.examples import Example, examples
from outsample.stages.evaluate.importance import importance
from outsample.stages.fit import Fit
from outsample.training.budget import Budget
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialRecord

UNTIMED_PREDICTIONS, LEAST_PREDICTIONS = 15_000, 7000
MOMENT = 0.35  # seconds
IMPORTANCE, EFFECTS, EXAMPLES = 0.3, 0.15, 0.55  # their shares of the predictions
MOST_FOR_EFFECTS = 0.45  # where their share would draw no curve. The examples are then rougher.


@dataclass(frozen=True)
class Diagnostics:
    complexity: Curve | None = None
    learning: Curve | None = None
    importance: Mapping[str, float] = field(default_factory=dict)
    effects: Sequence[Effect] = ()
    examples: Sequence[Example] = ()
    failures: Sequence[str] = ()


def diagnose(
    fitted: Fit,
    test: Rows,
    said: Array,
    trials: Sequence[TrialRecord],
    rows_per_second: float,
    runner: FoldRunner,
    budget: Budget,
    last: bool,
) -> Diagnostics:
    """If no refit follows, this is the `last` work, and may use the time that the rest left."""
    try:
        seconds = budget.claim("importance", stretch=last)
        # Even in a run that is late: a reviewer needs these, and they take a moment at most.
        seconds = max(seconds, min(LEAST_PREDICTIONS / rows_per_second, MOMENT))
        affordable = int(rows_per_second * seconds) if budget.timed else UNTIMED_PREDICTIONS
        with one_blas_thread:  # as when the model was timed
            inspected = inspect(fitted.model, fitted.loss, test, said, affordable)
        curves = Curves(trials, runner, budget.claim("curves", stretch=last))
        return replace(inspected, complexity=curves.complexity(), learning=curves.learning())
    except Exception as error:
        return Diagnostics(failures=[f"No curves: {JobError.of(error)}"])


def inspect(model: Model, loss: Loss, test: Rows, said: Array, predictions: int) -> Diagnostics:
    """What needs no fit, from about so many `predictions`. The model `said` this of the rows."""
    rises = importance(model, loss, test, int(IMPORTANCE * predictions))
    share = EFFECTS * predictions
    swept = max(share, min(FEWEST_PREDICTIONS, MOST_FOR_EFFECTS * predictions))
    curves = effects(model, test, rises, int(swept))
    left = EXAMPLES * predictions - (swept - share if curves else 0)
    explained = examples(model, loss, test, said, int(left))
    return Diagnostics(importance=rises, effects=curves, examples=explained)

"""Keeps the time that one row takes to predict under the user's limit."""

import timeit
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from outsample.errors import SearchError
from outsample.model import Model
from outsample.model.probe import novel
from outsample.stages.fit.result import Fit
from outsample.training.trials import TrialRecord

LATENCY_MARGIN = 0.8  # timings vary, so aim below the limit


def quick_enough(
    fitted: Fit,
    contenders: list[TrialRecord],
    build: Callable[[Sequence[TrialRecord]], Fit],
    limit: float,
) -> Fit:
    """Weigh again without the member that costs most for its weight, until one row is quick."""
    quickest = np.inf
    while (taken := _milliseconds(fitted.model)) > LATENCY_MARGIN * limit:
        quickest = min(quickest, taken)
        costs = [
            _milliseconds(replace(fitted.model, members=(member,))) / member.weight
            for member in fitted.model.members
        ]
        slowest = list(fitted.weights)[int(np.argmax(costs))]
        contenders = [trial for trial in contenders if trial.number != slowest]
        if not contenders:
            raise SearchError(
                f"No model predicts a row within {limit:g} ms. "
                f"The quickest needs a --max-latency of {quickest / LATENCY_MARGIN:.1f}."
            )
        fitted = build(contenders)
    return fitted


def _milliseconds(model: Model) -> float:
    rows = [novel(model.example(), model.problem.schema) for _ in range(7)]
    seconds = timeit.repeat(lambda: model.predict(rows.pop()), number=1, repeat=len(rows))
    return 1000 * float(np.median(seconds))

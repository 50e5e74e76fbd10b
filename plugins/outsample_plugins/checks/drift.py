"""Whether new inputs are spread as the training inputs were."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, Histogram, draw, listed

FALSE_ALARMS = 0.005  # for all columns together
MATERIAL = 0.1
FEWEST_IN_TEST = 30
FEWEST_IN_BATCH = 200
ROWS = 5000


class Drift(Check):
    """Test inputs, or a large batch at prediction, differ from the training inputs."""

    name = "drift"
    outcomes = None

    def examine(self, evidence: Evidence) -> list[Finding]:
        if len(evidence.test.inputs) < FEWEST_IN_TEST or not evidence.profile:
            return []
        advice = "The test loss includes this change. Expect more of it, and retrain often."
        # Sampled as thinly as the profile was, so that a group or a period has as many rows here.
        tested, counted = evidence.test.inputs, sum(evidence.profile[0].counts)
        most = max(FEWEST_IN_BATCH, len(tested) * counted // len(evidence.development.units))
        rows, profile = draw(np.arange(len(tested)), most), evidence.profile
        if not {"time", "group"} & evidence.test.roles.keys():
            # Copies of a row stay on one side, so the training rows do not show how many there are.
            sizes = np.unique(evidence.test.units[rows], return_counts=True)[1]
            copies = float(sizes @ sizes / len(rows))
            profile = [
                s.model_copy(update={"inflation": max(s.inflation, copies)}) for s in profile
            ]
        return self._moved(profile, tested.iloc[rows], "The test rows", advice)

    def watch(self, profile: Sequence[Histogram], inputs: pd.DataFrame) -> list[Finding]:
        if len(inputs) < FEWEST_IN_BATCH:
            return []
        advice = "The measured loss may not hold for them. Check how they were made, or retrain."
        return self._moved(profile, inputs, "These rows", advice)

    def _moved(
        self, profile: Sequence[Histogram], inputs: pd.DataFrame, subject: str, advice: str
    ) -> list[Finding]:
        inputs, moved = inputs.iloc[draw(np.arange(len(inputs)), ROWS)], {}
        for histogram in profile:
            then = np.array(histogram.counts)
            now = np.bincount(histogram.bins(inputs[histogram.column]), minlength=len(then))
            distance = float(np.abs(now / now.sum() - then / then.sum()).sum() / 2)
            if distance >= MATERIAL and _chance(histogram, then, now) < FALSE_ALARMS / len(profile):
                moved[histogram.column] = distance
        if not moved:
            return []
        columns = sorted(moved, key=lambda column: -moved[column])
        message = (
            f"{subject} differ from the training rows in {listed(columns, 5)}: "
            f'{moved[columns[0]]:.0%} of them would need another "{columns[0]}" to match. '
            f"{advice}"
        )
        return [self.found(message, columns, distance=moved[columns[0]])]


def _chance(histogram: Histogram, then: Array, now: Array) -> float:
    """Of so large a chi-square, where rows in one group or period count for less."""
    from scipy.special import chdtrc, fdtrc

    table = np.stack([then, now])
    scarce = table.sum(axis=0) * now.sum() / table.sum() < 3
    table = np.column_stack([table[:, ~scarce], table[:, scarce].sum(axis=1)])
    table = table[:, table.sum(axis=0) > 0]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    excess = np.sum(np.maximum(np.abs(table - expected) - 0.25, 0) ** 2 / expected)
    freedom = max(1, table.shape[1] - 1)
    if histogram.units is None:
        return float(chdtrc(freedom, excess / histogram.inflation))
    # Units that differ mostly do so in one direction, which leaves fewer degrees of freedom.
    fewer = 1 + (freedom - 1) / histogram.inflation
    return float(
        fdtrc(fewer, fewer * max(1, histogram.units - 1), excess / freedom / histogram.inflation)
    )

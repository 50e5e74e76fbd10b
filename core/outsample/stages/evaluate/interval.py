"""The 95% interval of the test loss."""

import math

import numpy as np

from outsample.api import Loss, Scored
from outsample.statistics.intervals import interval

UNSEEN = 3  # a sample of any size may by chance lack this many of the worst mistakes


def risk_interval(loss: Loss, test: Scored, validation: Scored) -> tuple[float, float]:
    risk, truth = float(loss.risk(test.predictions, test.truth)), validation.truth
    low, high = interval(test.losses, validation.losses)
    # A resample holds no mistake that the test rows happened to miss, so allow for a few. The
    # validation rows show how bad one is. Among classes it is at least a guess of the wrong one.
    share, worst, least = UNSEEN / (len(test.truth) + UNSEEN), 2 * test.baseline.mean, 0.0
    if loss.per_row:
        values = np.sort(loss.values(validation.predictions, truth))
        worst, least = values[-math.ceil(share * len(values)) :].mean(), values[0]
        if truth.labels:
            guesses = np.tile(truth.values.mean(axis=0), (len(truth), 1))
            worst = max(worst, loss.values(guesses, truth).max())
    elif not truth.labels:
        worst = risk
    if min(least, risk) >= 0:
        low = max(low, 0.0)
    high = max(high, risk + share * (worst - risk))
    if len(truth.labels) == 2:  # nothing is worse than being sure of the other class every time
        wrong = np.clip(truth.values[:, ::-1].astype(np.float64), 1e-9, 1 - 1e-9)
        high = min(high, np.max((loss.values if loss.per_row else loss.risk)(wrong, truth)))
    return min(low, risk), float(max(high, risk))

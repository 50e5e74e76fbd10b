"""The step at which a trial's folds are judged.

A fold that stops at its own best step flatters the trial: by a tenth of the loss, for a network on
a few hundred rows. The ensemble would then favour whichever class is flattered most.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from outsample.api import Array, Link
from outsample.training.trials import FoldFit, TrialRecord


def agreed_step(curves: Sequence[Array]) -> float:
    """Of the steps that at least half the curves reach, the one with the least summed loss."""
    ends = [curve[-1, 0] for curve in curves]
    steps = curves[np.argsort(ends)[len(ends) // 2]][:, 0]
    total = sum(np.interp(steps, *curve.T) for curve in curves)
    return float(steps[np.argmin(np.nan_to_num(total, nan=np.inf))])


def at_one_step(fits: Sequence[FoldFit], link: Link) -> list[FoldFit]:
    """With held-out predictions from the step that they agree on, if all kept their scores."""
    if any(fit.scores is None for fit in fits):
        return [replace(fit, scores=None) for fit in fits]
    step = agreed_step([fit.curve for fit in fits])

    def judged(fit: FoldFit) -> FoldFit:
        scores = fit.scores[np.argmin(np.abs(fit.curve[:, 0] - step))].astype(np.float64)
        return replace(fit, held_out=link.predictions(scores), steps=round(step), scores=None)

    return list(map(judged, fits))


def stopping_optimism(trial: TrialRecord) -> float:
    """What a trial gained by each fold having a say in its own step.

    Each fold's held-out curve is read again at the step that the other folds agree on.
    """
    fits = [fit for fit in trial.fits if fit.curve is not None]
    if len(fits) < 2 or not trial.validation_loss:
        return 0.0
    others = [agreed_step([other.curve for other in fits if other is not fit]) for fit in fits]
    then = np.mean([np.interp(step, *fit.curve.T) for step, fit in zip(others, fits, strict=True)])
    now = np.mean([np.interp(fit.steps or 0, *fit.curve.T) for fit in fits])
    # As a share, since the curves are in the training loss, which need not be the user's.
    share = (then - now) / max(abs(now), 1e-300)
    return abs(trial.validation_loss) * float(np.clip(share, 0, 1)) if np.isfinite(share) else 0.0

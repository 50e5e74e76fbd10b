"""Whether the loss changes along the way, in a split by time."""

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, figure

MOST_PERIODS = 100
FEWEST_ON_A_SIDE = 4
FALSE_ALARMS = 0.004
MATERIAL = 1.4
MOST_CHANGES = 3


class Regime(Check):
    """With --time, the loss changes at dates that it names."""

    name = "regime"

    def examine(self, evidence: Evidence) -> list[Finding]:
        if "time" not in evidence.test.roles:
            return []
        starts, losses = evidence.over_time(MOST_PERIODS)
        # Overlapping labels tie neighbouring periods more than so few of them can show.
        alarms = FALSE_ALARMS / (10 if "label_end" in evidence.test.roles else 1)
        # Losses are skewed, and their roots much less so.
        changes = sorted(_changes(losses, np.cbrt(losses), 0, alarms)[:MOST_CHANGES])
        if not changes:
            return []
        levels = [float(part.mean()) for part in np.split(losses, changes)]
        steps = ", then ".join(
            f"to {figure(level)} around {_written(starts[at])}"
            for at, level in zip(changes, levels[1:], strict=True)
        )
        column = str(evidence.test.roles["time"].name)
        message = (
            f"The loss on held-out rows changes over time: from {figure(levels[0])} {steps}. One "
            "period's loss may not hold in the next, so find what changed, and retrain often."
        )
        return [self.found(message, [column], first_loss=levels[0], last_loss=levels[-1])]


def _changes(losses: Array, roots: Array, offset: int, alarms: float) -> list[int]:
    """The clearest change of level, followed by those on each side of it."""
    from scipy.special import stdtr

    count = len(losses)
    cuts = np.arange(FEWEST_ON_A_SIDE, count - FEWEST_ON_A_SIDE + 1)
    if count < 3 * FEWEST_ON_A_SIDE:
        return []
    sums = np.cumsum(roots - roots.mean())[cuts - 1]
    scores = np.abs(sums) * np.sqrt(count / (cuts * (count - cuts)))
    cut = int(cuts[np.argmax(scores)])
    residuals = np.concatenate([part - part.mean() for part in np.split(roots, [cut])])
    # Further changes inflate the residuals, but hardly the steps between neighbours.
    noise = min(residuals.var(), 1.5 * np.mean(np.diff(residuals) ** 2) / 2) * count / (count - 2)
    memory = np.clip(residuals[1:] @ residuals[:-1] / max(residuals @ residuals, 1e-300), 0, 0.3)
    score = scores.max() / np.sqrt(max(noise * (1 + memory) / (1 - memory), 1e-300))
    low, high = sorted(abs(part.mean()) for part in np.split(losses, [cut]))
    # The best of all cuts is about as lucky as the best of 4 ln(count) independent ones.
    if 8 * np.log(count) * stdtr(count - 2, -score) > alarms or high < MATERIAL * low:
        return []
    earlier = _changes(losses[:cut], roots[:cut], offset, alarms)
    return [offset + cut, *earlier, *_changes(losses[cut:], roots[cut:], offset + cut, alarms)]


def _written(moment: Array) -> str:
    if isinstance(moment, np.datetime64):
        return str(pd.Timestamp(moment).floor("s")).removesuffix(" 00:00:00")
    return f"{moment:.12g}"

"""Whether the data goes against a constraint."""

import numpy as np
import pandas as pd

from outsample.api import Array, Assessment, Check, Evidence, Finding, GroupedLoss, Scored, draw
from outsample_plugins.checks import quick

ROWS, PREDICTED_ROWS, COLUMNS = 6000, 1500, 60
BANDS = 6
FALSE_ALARMS = 1e-4  # for each comparison


class Constraint(Check):
    """Held-out answers plainly move against --increasing or --decreasing."""

    name = "constraint"

    def examine(self, evidence: Evidence) -> list[Finding]:
        return self._contradicted(evidence, evidence.validation)

    def assess(self, assessment: Assessment) -> list[Finding]:
        return self._contradicted(assessment, assessment.test)

    def _contradicted(self, assessment: Assessment, held_out: Scored) -> list[Finding]:
        findings, truth = [], held_out.truth
        output = truth.focus if truth.labels else 0
        for column, direction in assessment.constraints.items():
            if column not in held_out.inputs:
                continue
            rows = draw(np.flatnonzero(held_out.inputs[column].notna()), ROWS)
            inputs, sign = held_out.inputs.iloc[rows], 1 if direction == "increasing" else -1
            if inputs[column].nunique() < 2:
                continue
            # What the column does to the answers, by the model and beyond it.
            missed = (truth.values - held_out.predictions)[rows, output]
            effects = sign * (missed + _modelled(assessment, inputs, column, output))
            if _falls(effects, inputs, column, truth.weights[rows], held_out.units[rows]):
                moves = "fall" if direction == "increasing" else "rise"
                message = (
                    f'The data contradicts --{direction} "{column}": in held-out rows that are '
                    f"otherwise alike, the answers {moves} as it rises, over all or part of its "
                    "range. The model keeps the constraint, at a cost. Check its direction."
                )
                findings.append(self.found(message, [column]))
        return findings


def _modelled(assessment: Assessment, inputs: pd.DataFrame, column: str, output: int) -> Array:
    """The model's mean prediction at each row's value of the column."""
    knots = np.unique(inputs[column].quantile(np.linspace(0, 1, 15), interpolation="nearest"))
    some = inputs.iloc[draw(np.arange(len(inputs)), PREDICTED_ROWS // len(knots))]
    swept = pd.concat([some.assign(**{column: knot}) for knot in knots], ignore_index=True)
    try:
        means = assessment.predict(swept)[:, output].reshape(len(knots), -1).mean(axis=1)
    except KeyError:  # it also reads images or lists, which a check is not given
        return 0.0
    return np.interp(inputs[column], knots, means)


def _falls(effects: Array, inputs: pd.DataFrame, column: str, weights: Array, units: Array) -> bool:
    """With what the other columns do not tell of this one; or from one band of it to a later."""
    ranks = inputs[column].rank(pct=True).to_numpy()
    others = pd.DataFrame(quick.table(inputs.drop(columns=column).iloc[:, :COLUMNS])[0].T)
    known = np.column_stack([np.ones(len(ranks)), others.rank(pct=True).fillna(0.5)])
    both = np.column_stack([ranks, effects])
    left = both - known @ np.linalg.lstsq(known, both)[0]
    contrasts = [-left[:, 0] * left[:, 1]] if left[:, 0].std() > 1e-6 else []
    bands = (ranks * BANDS).astype(int)
    common = [band for band in np.unique(bands) if np.count_nonzero(bands == band) >= 30]
    for first, later in ((a, b) for a in common for b in common if a < b):
        low, high = ((bands == band) / weights[bands == band].sum() for band in (first, later))
        middle = effects @ (weights * (low + high)) / 2
        contrasts.append((low - high) * (effects - middle))
    return any(GroupedLoss.of_rows(c, weights, units).chance() < FALSE_ALARMS for c in contrasts)

"""Whether a column that is said to be known ahead is the target in disguise."""

import numpy as np
import pandas as pd

from outsample.api import Check, Evidence, Finding, listed
from outsample_plugins.forecasting.covariates import KNOWN
from outsample_plugins.forecasting.training import AGE, SERIES

CERTAIN, FEWEST_CHANGES = 0.985, 30


class KnownLeakage(Check):
    """A forecaster's --known column changes just as its target does, in nearly every series."""

    name = "known_leakage"
    outcomes = None

    def examine(self, evidence: Evidence) -> list[Finding]:
        inputs, truth = evidence.development.inputs, evidence.development.truth
        names = [name for name in inputs.select_dtypes(float) if name.endswith(KNOWN)]
        if evidence.task.name != "forecasting" or not names:
            return []
        # Levels would mislead: whatever grows with a series, or with time, goes with them.
        keys = pd.DataFrame({name: truth.columns[name] for name in (SERIES, AGE)})
        rows = keys.drop_duplicates().sort_values([SERIES, AGE]).index
        table = inputs[names].iloc[rows].assign(target=truth.values[rows, 0])
        changes = table.groupby(series := truth.columns[SERIES][rows]).diff()
        changes /= np.sqrt((changes**2).groupby(series).transform("mean"))
        shares = changes.corr(min_periods=FEWEST_CHANGES)["target"][names] ** 2
        if not (leaks := [name.removesuffix(KNOWN) for name in shares.index[shares >= CERTAIN]]):
            return []
        message = (
            f"{listed(leaks, 5)} nearly gives the target away: alone, it explains "
            f"{shares.max():.1%} of the variance of the target's changes. If it is not known "
            "ahead, the loss here is too low: leave it out of --known."
        )
        figures = {"explained": float(shares.max())}
        return [Finding(kind="leakage", message=message, columns=leaks, figures=figures)]

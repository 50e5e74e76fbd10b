"""Whether the model is too flexible for its rows, or not flexible enough."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, GroupedLoss, Truth, draw, figure
from outsample_plugins.checks import quick

FEWEST_ROWS = 30


class Overfit(Check):
    """A simpler model does as well, or the test loss is well above what validation promised."""

    name = "overfit"

    def examine(self, evidence: Evidence) -> list[Finding]:
        test, validation = evidence.test.losses, evidence.validation.losses
        promised, trivial = validation.mean + evidence.optimism, abs(evidence.test.baseline.mean)
        excess = test.mean - promised
        standard_error = math.hypot(test.error, validation.error)
        if excess > max(0.25 * abs(promised), 0.02 * trivial, 3.2 * standard_error):
            message = (
                f"The test loss, {figure(test.mean)}, is well above the {figure(promised)} that "
                "validation promised. Trust the test loss, and look for what sets the test rows "
                "apart, or for rows that validation wrongly took to be independent."
            )
            return [self.found(message, test_loss=test.mean, promised_loss=promised)]

        train, held_out = evidence.train_loss, min(test.mean, promised)
        if train > 0.5 * held_out or held_out - train < 0.2 * trivial:
            return []
        if (compared := _against(quick.linear, evidence)) is None:
            return []
        simple, ours, baseline = compared
        if (ours - simple).chance() > 0.05 or (baseline - simple).chance() > 0.05:
            return []
        message = (
            f"The model fits its training rows far better than new ones ({figure(train)} against "
            f"{figure(test.mean)}), and a plain linear rule does no worse on held-out rows "
            f"({figure(simple.mean)} against {figure(ours.mean)}). Allow simpler classes, such as "
            "--hypothesis linear, or bring more rows."
        )
        return [self.found(message, simple_loss=simple.mean, model_loss=ours.mean)]


class Underfit(Check):
    """Both losses are high, and still falling with more capacity or time."""

    name = "underfit"

    def examine(self, evidence: Evidence) -> list[Finding]:
        validation, train = evidence.validation, evidence.train_loss
        loss = validation.losses.mean
        if loss < 0.25 * validation.baseline.mean or train < 0.75 * loss:
            return []
        both = (
            f"The loss is high on training rows ({figure(train)}) as on new ones ({figure(loss)})"
        )
        if compared := _against(partial(quick.forest, min_samples_leaf=3), evidence):
            flexible, ours, _ = compared
            if flexible.mean < 0.85 * ours.mean and (ours - flexible).chance() < 0.005:
                message = (
                    f"{both}, and a quick forest does better on held-out rows "
                    f"({figure(flexible.mean)} against {figure(ours.mean)}). Allow more flexible "
                    "classes, or a larger --budget."
                )
                return [self.found(message, flexible_loss=flexible.mean, model_loss=ours.mean)]
        best = evidence.progress
        earlier = best[(2 * len(best) - 1) // 3]
        if earlier - best[-1] > max(0.1 * abs(earlier), 3 * validation.losses.error):
            message = (
                f"{both}, and the last third of the trials still lowered it from {figure(earlier)} "
                f"to {figure(best[-1])}. Search for longer, with a larger --budget or --trials."
            )
            return [self.found(message, earlier_loss=earlier, model_loss=best[-1])]
        return []


def _against(
    rival: Callable[[pd.DataFrame, Truth, Array], Array], evidence: Evidence
) -> tuple[GroupedLoss, GroupedLoss, GroupedLoss] | None:
    """The losses of a quick rival, the model and the baseline, on the first fold and the test."""
    development, loss, task = evidence.development, evidence.loss, evidence.task
    train, held_out = evidence.first_fold
    train, validation, test = draw(train, quick.ROWS), evidence.validation, evidence.test
    first, second = (draw(np.arange(len(rows)), quick.ROWS) for rows in (held_out, test.units))
    if len(first) + len(second) < FEWEST_ROWS or development.inputs.empty:
        return None
    parts = (development, train), (validation, first), (test, second)
    inputs = pd.concat([side.inputs.iloc[rows] for side, rows in parts], ignore_index=True)
    everyone = Truth.joined([side.truth.take(rows) for side, rows in parts])
    truth = everyone.take(slice(len(train), None))
    theirs = rival(inputs, everyone, np.arange(len(train)))[len(train) :]
    theirs = task.adjust(theirs, task.calibrate(theirs, truth, loss))
    ours = np.concatenate([validation.predictions[first], test.predictions[second]])
    constant = np.tile(task.baseline(truth, loss), (len(truth), 1))
    units = np.concatenate([validation.units[first], -1 - test.units[second]])
    return (
        GroupedLoss.of(loss, theirs, truth, units),
        GroupedLoss.of(loss, ours, truth, units),
        GroupedLoss.of(loss, constant, truth, units),
    )

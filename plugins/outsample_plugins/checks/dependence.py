"""Whether a split by an entity or a clock, which the user did not name, gives another loss."""

import shlex
from collections.abc import Sequence

import numpy as np

from outsample.api import Array, Check, Evidence, Finding, GroupedLoss, draw, figure
from outsample_plugins.checks import quick
from outsample_plugins.checks.suspects import Suspect, clocks, entities

FEWEST_ROWS = 60
FEWEST_ON_A_SIDE = 10
ENTITIES = 400
LATEST = 0.3
LEAF_ROWS = 5  # or the noise of the last few rows would be forecast for all the later ones
FALSE_ALARMS = 0.01  # in each of two comparisons

Splits = Sequence[tuple[Array, Array]]
"""Pairs of masks: rows to train on, and rows to predict."""


class Dependence(Check):
    """Rows share an entity or a period that the split was not told about."""

    name = "dependence"

    def examine(self, evidence: Evidence) -> list[Finding]:
        rows = evidence.development
        if "time" in rows.roles or len(rows.truth) < FEWEST_ROWS:
            return []
        findings = []
        for suspects, compare, unseen, flag in (
            (entities(evidence), _by_entity, 'a "{}" that it has not seen', "--group"),
            (clocks(evidence), _by_clock, 'the latest "{}"', "--time"),
        ):
            for suspect in suspects:
                # Quick models are noisy, so a difference must show again on other halves.
                if (once := compare(suspect, evidence, 0)) and (
                    again := compare(suspect, evidence, 1)
                ):
                    name, (at_random, apart) = suspect.column, np.mean([once, again], axis=0)
                    message = (
                        f'Rows are tied together by "{name}": a quick model\'s loss is '
                        f"{figure(at_random)} on random rows, but {figure(apart)} on "
                        f"{unseen.format(name)}. If the model will meet such rows, the loss "
                        f"reported here is too low: run again with {flag} {shlex.quote(name)}."
                    )
                    findings.append(
                        self.found(message, [name], random_loss=at_random, split_loss=apart)
                    )
                    break
        return sorted(findings, key=lambda f: f.figures["random_loss"] - f.figures["split_loss"])


def _by_entity(suspect: Suspect, evidence: Evidence, seed: int) -> tuple[float, float] | None:
    # Whole entities are sampled first, or a sample of a large table would hold no two rows of one.
    chosen = draw(np.arange(suspect.values.max() + 1), ENTITIES)
    rows = draw(np.flatnonzero(np.isin(suspect.values, chosen)), quick.ROWS)

    def halves(units: Array) -> Splits:
        first = quick.random_half(units[rows], seed)
        return [(first, ~first), (~first, first)]

    return _compare(
        suspect, evidence, rows, halves(evidence.development.units), halves(suspect.values)
    )


def _by_clock(suspect: Suspect, evidence: Evidence, seed: int) -> tuple[float, float] | None:
    rows = draw(np.arange(len(suspect.values)), quick.ROWS)
    late = suspect.values[rows] > np.quantile(suspect.values[rows], 1 - LATEST)
    # Both models are judged on the same late rows, and learn from about as many.
    judged = late & quick.random_half(evidence.development.units[rows], seed)
    return _compare(suspect, evidence, rows, [(~judged, judged)], [(~late, judged)], LEAF_ROWS)


def _compare(
    suspect: Suspect,
    evidence: Evidence,
    rows: Array,
    at_random: Splits,
    apart: Splits,
    min_samples_leaf: int = 1,
) -> tuple[float, float] | None:
    """Both losses, if they differ materially and beyond chance."""
    task, loss, development = evidence.task, evidence.loss, evidence.development
    inputs = development.inputs.iloc[rows].drop(columns=list(suspect.hidden), errors="ignore")
    if inputs.empty or np.sum([*at_random, *apart], axis=-1).min() < FEWEST_ON_A_SIDE:
        return None
    everyone, judged = development.truth.take(rows), np.any([mask for _, mask in apart], axis=0)
    truth, units = everyone.take(judged), development.units[rows][judged]

    def predicted(splits: Splits) -> Array:
        """The forest's predictions, and the best constant's."""
        predictions = np.zeros((2, *everyone.values.shape))
        for train, held_out in splits:
            trees = quick.forest(inputs, everyone, np.flatnonzero(train), min_samples_leaf)
            predictions[0, held_out] = trees[held_out]
            predictions[1, held_out] = task.baseline(everyone.take(train), loss)
        return predictions[:, judged]

    (flattered, constant), (honest, constant_apart) = predicted(at_random), predicted(apart)
    calibration = task.calibrate(flattered, truth, loss)
    before = GroupedLoss.of(loss, task.adjust(flattered, calibration), truth, units)
    after = GroupedLoss.of(loss, task.adjust(honest, calibration), truth, units)
    trivial, shift = float(loss.risk(constant, truth)), 0.0
    if suspect.hidden:  # holding out an ordinary category's levels moves even the best constant
        shift = max(0.0, float(loss.risk(constant_apart, truth)) - trivial)
    validation = evidence.validation
    skill = max(trivial - before.mean, (validation.baseline - validation.losses).mean)
    lost = after.mean - before.mean - shift
    rise = lost / max(abs(before.mean), 1e-12)
    material = rise > 0.2 and lost > (0.1 if suspect.hidden or rise > 1 else 0.2) * skill
    if suspect.named:
        material = rise > 0.15 and lost > 0.03 * skill
    if material and before.mean < trivial and (after - before).chance(shift) < FALSE_ALARMS:
        return before.mean, after.mean
    return None

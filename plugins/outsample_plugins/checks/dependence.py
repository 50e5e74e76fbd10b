"""Whether a split by an entity or a clock, which the user did not name, gives another loss."""

import shlex
from collections.abc import Sequence

import numpy as np

from outsample.api import Array, Check, Evidence, Finding, Tally, figure
from outsample_plugins.checks import quick
from outsample_plugins.checks.suspects import Suspect, clocks, entities

FEWEST_ROWS = 60
ENTITIES = 400
LATEST = 0.3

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
            (entities(evidence), _by_entity, "a {} that it has not seen", "--group"),
            (clocks(evidence), _by_clock, "the latest {}", "--time"),
        ):
            for suspect in suspects:
                if not (losses := compare(suspect, evidence)):
                    continue
                at_random, apart = losses
                message = (
                    f'Rows are tied together by "{suspect.column}": a quick model\'s '
                    f"{evidence.loss.name} is {figure(at_random)} on random rows, but "
                    f"{figure(apart)} on {unseen.format(f'{chr(34)}{suspect.column}{chr(34)}')}. "
                    "If the model will meet such rows, the loss reported here is too low: run "
                    f"again with {flag} {shlex.quote(suspect.column)}."
                )
                figures = {"random_loss": at_random, "split_loss": apart}
                findings.append(
                    (apart - at_random, self.found(message, [suspect.column], **figures))
                )
                break
        return [finding for _, finding in sorted(findings, key=lambda pair: -pair[0])]


def _by_entity(suspect: Suspect, evidence: Evidence) -> tuple[float, float] | None:
    # Whole entities are sampled first, or a sample of a large table would hold no two rows of one.
    chosen = quick.some(np.arange(suspect.values.max() + 1), ENTITIES)
    rows = quick.some(np.flatnonzero(np.isin(suspect.values, chosen)))
    entity = suspect.values[rows]

    def halves(units: Array) -> Splits:
        first = _coin(units)
        return [(first, ~first), (~first, first)]

    at_random = halves(evidence.development.units[rows])
    return _compare(suspect, evidence, rows, at_random, halves(entity), entity)


def _by_clock(suspect: Suspect, evidence: Evidence) -> tuple[float, float] | None:
    rows = quick.some(np.arange(len(suspect.values)))
    readings, units = suspect.values[rows], evidence.development.units[rows]
    late = readings > np.quantile(readings, 1 - LATEST)
    # Both models are judged on the same late rows, and learn from about as many.
    judged = late & _coin(units)
    return _compare(
        suspect, evidence, rows, [(~judged, judged)], [(~late, judged)], units, margin=1.1
    )


def _coin(units: Array) -> Array:
    distinct, unit = np.unique(units, return_inverse=True)
    return (np.random.default_rng(0).permutation(len(distinct)) % 2 == 0)[unit]


def _compare(
    suspect: Suspect,
    evidence: Evidence,
    rows: Array,
    at_random: Splits,
    apart: Splits,
    units: Array,
    margin: float = 1.0,
) -> tuple[float, float] | None:
    """Both losses, if they differ materially and beyond chance."""
    task, loss = evidence.task, evidence.loss
    inputs = evidence.development.inputs.iloc[rows].drop(
        columns=list(suspect.hidden), errors="ignore"
    )
    everyone = evidence.development.truth.take(rows)
    if not inputs.shape[1] or any(
        mask.sum() < 10 for pair in (*at_random, *apart) for mask in pair
    ):
        return None
    judged = np.logical_or.reduce([mask for _, mask in apart])
    truth = everyone.take(judged)

    def predicted(splits: Splits) -> Array:
        predictions = np.zeros(everyone.values.shape)
        for train, held_out in splits:
            predictions[held_out] = quick.forest(inputs, everyone, np.flatnonzero(train))[held_out]
        return predictions[judged]

    flattered = predicted(at_random)
    calibration = task.calibrate(flattered, truth, loss)
    before, after = (
        Tally.of(loss, task.adjust(predictions, calibration), truth, units[judged])
        for predictions in (flattered, predicted(apart))
    )
    constant = np.tile(task.baseline(everyone, loss), (len(truth), 1))
    trivial, lost = float(loss.risk(constant, truth)), after.mean - before.mean
    skill = max(
        trivial - before.mean, evidence.validation.baseline.mean - evidence.validation.losses.mean
    )
    ratio = lost / max(abs(before.mean), 1e-12) + 1
    much = (ratio > 1.15 * margin and lost > 0.25 * skill) or (ratio > 2 and lost > 0.1 * skill)
    if suspect.named:
        much = ratio > 1.15 and lost > 0.03 * skill
    if (
        much
        and before.mean < trivial
        and (after - before).chance() < (0.01 if suspect.named else 0.003)
    ):
        return before.mean, after.mean
    return None

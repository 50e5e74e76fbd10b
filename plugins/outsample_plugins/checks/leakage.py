"""Whether an input gives the target away, or the test rows were in the training rows."""

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, listed
from outsample_plugins.checks import quick

ROWS = 4000
FEWEST_ROWS = 30
CERTAIN = 0.985
SUSPICIOUS = {"class": 0.8, "number": 0.96}  # where no other column comes near
NEAR = 0.5
BY_ABSENCE = 0.75
COPIED_SHARE = 0.02


class Leakage(Check):
    """A column, or whether it is missing, nearly gives the target away; or test rows are copies."""

    name = "leakage"

    def examine(self, evidence: Evidence) -> list[Finding]:
        return [*self._columns(evidence), *self._copies(evidence)]

    def _columns(self, evidence: Evidence) -> list[Finding]:
        development = evidence.development
        rows = np.random.default_rng(0).permutation(
            quick.some(np.arange(len(development.truth)), ROWS)
        )
        if "time" not in development.roles:
            # Rows of one group, and copies, agree with each other for no fault of any column.
            rows = (
                rows[np.sort(np.unique(development.units[rows], return_index=True)[1])]
                if "group" not in development.roles
                else rows
            )
        answers = development.truth.values[rows]
        classes = bool(development.truth.labels)
        answers = answers if classes else pd.DataFrame(answers).rank(pct=True).to_numpy()
        if len(rows) < FEWEST_ROWS or not (variance := answers.var(axis=0).sum()):
            return []
        if "time" in development.roles:
            # A target that moves slowly is told by anything else that does, such as its own past.
            keys = [
                development.roles[r].iloc[rows]
                for r in ("time", "series")
                if r in development.roles
            ]
            order = np.lexsort([pd.factorize(key, sort=True)[0] for key in keys])
            variance = min(variance, _jumps(answers[order]).mean())
        groups = development.units[rows] if "group" in development.roles else np.arange(len(rows))

        shares, absences = {}, {}
        for name, kind in evidence.kinds.items():
            values = quick.numbers(development.inputs[name].iloc[rows])
            left = _unexplained(values, answers, groups, ordered=kind not in ("category", "text"))
            shares[name] = 1 - left / max(variance, 1e-12)
            absences[name] = _told_by_absence(np.isnan(values), answers)
        bar = SUSPICIOUS["class" if classes else "number"]
        # In an easy problem, several columns each say much. A leak stands far above the rest.
        alone = max((s for s in shares.values() if s < bar), default=0) < NEAR
        alone = alone and sum(s >= bar for s in shares.values()) <= 2
        findings = []
        advice = "If it is not known before the answer is, the loss here is too low: use --drop."
        if absent := [name for name, share in absences.items() if share >= BY_ABSENCE]:
            share = max(absences.values())
            message = (
                f"Whether {listed(absent, 5)} is missing nearly gives the target away: that alone "
                f"explains {share:.0%} of {'one class' if answers.shape[1] > 2 else 'it'}. {advice}"
            )
            findings.append(self.found(message, absent, explained_by_absence=share))
        least = bar if alone else CERTAIN
        if leaks := [name for name, s in shares.items() if s >= least and name not in absent]:
            share = max(shares[name] for name in leaks)
            message = (
                f"{listed(leaks, 5)} nearly gives the target away: alone, it explains "
                f"{share:.1%} of the target's variation. {advice}"
            )
            findings.append(self.found(message, leaks, explained=share))
        return findings

    def _copies(self, evidence: Evidence) -> list[Finding]:
        copies, rows = int(evidence.copied.sum()), len(evidence.copied)
        if copies < max(3, COPIED_SHARE * rows):
            return []
        message = (
            f"{copies:,} of the {rows:,} test rows are copies of training rows, so the test "
            "rewards memory. Remove the copies, or keep them on one side with --group."
        )
        return [self.found(message, copied_share=copies / rows)]


def _jumps(answers: Array) -> Array:
    """Half the squared step from each answer to the next, whose mean is their local variance."""
    return np.sum(np.diff(answers, axis=0) ** 2, axis=1) / 2


def _unexplained(values: Array, answers: Array, groups: Array, ordered: bool) -> float:
    """The variance of the answers among rows that are neighbours in this column."""
    order = np.argsort(values, kind="stable")
    pairs = np.diff(groups[order]) != 0
    if not ordered:
        pairs &= np.diff(np.nan_to_num(values[order], nan=-1)) == 0
    if pairs.sum() < max(FEWEST_ROWS / 2, len(values) / 2):
        return np.inf
    return float(_jumps(answers[order])[pairs].mean())


def _told_by_absence(absent: Array, answers: Array) -> float:
    """The largest squared correlation of being missing with the answer, or with one class."""
    if min(absent.sum(), np.sum(~absent)) < 10:
        return 0.0
    step = answers[absent].mean(axis=0) - answers[~absent].mean(axis=0)
    return float(np.max(step**2 * absent.var() / np.maximum(answers.var(axis=0), 1e-12)))

"""Whether an input gives the target away, or the test rows were in the training rows."""

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, draw, listed
from outsample_plugins.checks import quick

ROWS = 4000
FEWEST_ROWS = 30
CERTAIN = 0.985
OF_CLASSES, OF_NUMBERS = 0.78, 0.96  # enough, for a column that leaves FAR less than any other
FAR = 0.3
BY_ABSENCE = 0.75
COPIED_SHARE = 0.02


class Leakage(Check):
    """A column, or whether it is missing, nearly gives the target away; or test rows are copies."""

    name = "leakage"

    def examine(self, evidence: Evidence) -> list[Finding]:
        return [*self._columns(evidence), *self._copies(evidence)]

    def _columns(self, evidence: Evidence) -> list[Finding]:
        development, classes = evidence.development, bool(evidence.development.truth.labels)
        rows = draw(np.arange(len(development.truth)), ROWS)
        rows = np.random.default_rng(0).permutation(rows)  # or ties would keep the file's order
        answers, units = development.truth.values[rows], development.units[rows]
        answers = answers if classes else pd.DataFrame(answers).rank(pct=True).to_numpy()
        if len(rows) < FEWEST_ROWS or not (variance := answers.var(axis=0).sum()):
            return []
        if "time" in development.roles:
            # A target that moves slowly is told by anything else that does, such as its own past.
            keys = [development.roles.get(role) for role in ("time", "series")]
            order = np.lexsort([pd.factorize(k.iloc[rows], True)[0] for k in keys if k is not None])
            variance, units = min(variance, _jumps(answers[order]).mean()), rows

        shares, absences = {}, {}
        columns = quick.table(development.inputs.iloc[rows][list(evidence.kinds)])[0]
        for (name, kind), values in zip(evidence.kinds.items(), columns, strict=True):
            left = _unexplained(values, answers, units, ordered=kind not in ("category", "text"))
            shares[name] = 1 - left / max(variance, 1e-12)
            absences[name] = _told_by_absence(np.isnan(values), answers)
        # In an easy problem, several columns each say much. A leak stands far above the rest.
        best, runner_up = sorted([0, 0, *(s for s in shares.values() if s < CERTAIN)])[::-1][:2]
        alone = best >= (OF_CLASSES if classes else OF_NUMBERS) and 1 - best < FAR * (1 - runner_up)
        findings = []
        advice = "If it is not known before the answer is, the loss here is too low: use --drop."
        if absent := [name for name, share in absences.items() if share >= BY_ABSENCE]:
            share = max(absences.values())
            of = (
                "its ranks" if not classes else "one class" if answers.shape[1] > 2 else "its class"
            )
            message = (
                f"Whether {listed(absent, 5)} is missing nearly gives the target away: that alone "
                f"explains {share:.0%} of the variance of {of}. {advice}"
            )
            findings.append(self.found(message, absent, explained_by_absence=share))
        least = best if alone else CERTAIN
        if leaks := [name for name, s in shares.items() if s >= least and name not in absent]:
            # The finding rests on ranks, on which a few huge answers have no more say than others.
            worst, actual = max(leaks, key=shares.__getitem__), development.truth.values[rows]
            share = _explained(development.inputs[worst].iloc[rows], actual, units)
            ranks = bool(not classes and shares[worst] > share + 0.02)
            message = (
                f"{listed(leaks, 5)} nearly gives the target away: alone, it "
                + "puts the targets in nearly the right order, and " * ranks
                + f"explains {share:.1%} of the target's variance. {advice}"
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


def _unexplained(values: Array, answers: Array, units: Array, ordered: bool) -> float:
    """The variance of the answers among rows that are neighbours in this column."""
    order = np.argsort(values, kind="stable")
    pairs = np.diff(units[order]) != 0  # copies, and rows of one group, agree anyway
    if not ordered:
        pairs &= np.diff(np.nan_to_num(values[order], nan=-1)) == 0
    if pairs.sum() < max(FEWEST_ROWS, 0 if ordered else len(values)) / 2:
        return np.inf
    return float(_jumps(answers[order])[pairs].mean())


def _explained(column: pd.Series, answers: Array, units: Array) -> float:
    """The share of the answers' variance that their neighbours in this column account for."""
    ordered = not isinstance(column.dtype, pd.CategoricalDtype)
    left = _unexplained(quick.numbers(column), answers, units, ordered)
    return max(0.0, 1 - left / float(answers.var(axis=0).sum()))


def _told_by_absence(absent: Array, answers: Array) -> float:
    """The largest squared correlation of being missing with the answer, or with one class."""
    if min(absent.sum(), np.sum(~absent)) < 10:
        return 0.0
    step = answers[absent].mean(axis=0) - answers[~absent].mean(axis=0)
    return float(np.max(step**2 * absent.var() / np.maximum(answers.var(axis=0), 1e-12)))

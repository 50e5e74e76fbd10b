"""The rules by which a challenger becomes the champion."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from outsample.api import Finding
from outsample.errors import figure
from outsample.spec.run import BLOCKING
from outsample_flows.promotion.comparison import Comparison, Unfair
from outsample_flows.result import Verdict


class Candidate(BaseModel):
    """What the rules know of a version, without its model."""

    objections: list[str]
    """Its blocking findings, as `accept` would name them."""
    accepted: list[str]
    beats_baseline: bool
    manual: bool

    def unaccepted(self, also: Sequence[str] = ()) -> list[str]:
        return [each for each in self.objections if each not in (*self.accepted, *also)]


def objections(findings: Sequence[Finding]) -> list[str]:
    named = [
        name
        for finding in findings
        if finding.kind in BLOCKING
        for name in [f"{finding.kind}:{column}" for column in finding.columns] or [finding.kind]
    ]
    return list(dict.fromkeys(named))


def judge(
    challenger: Candidate,
    champion: Candidate | None,
    version: int | None,
    compare: Callable[[], Comparison],
) -> Verdict:
    """`version` is the champion's. `champion` is None too if Outsample did not train it."""
    comparison, promoted, reason = None, True, "It is the first champion of this name."
    if version is not None:
        try:
            comparison = compare()
            promoted, reason = comparison.interval[1] < 0, _in_words(comparison, version)
        except Unfair as why:
            promoted, reason = False, f"No fair comparison with version {version}: {why}."
        faults = champion.unaccepted(challenger.accepted) if champion else []
        leaks = [each for each in faults if each.partition(":")[0] == "leakage"]
        if blocking := challenger.unaccepted():
            flags = " ".join(f'--accept "{each}"' for each in blocking)
            promoted = False
            reason = f"It has the finding {', '.join(blocking)}. If that is expected, add {flags}."
        elif leaks and challenger.beats_baseline:
            promoted = True
            reason = (
                f"Version {version} has the finding {', '.join(leaks)}, so its loss means little. "
                "This model is clean, and beats the baseline."
            )
    if challenger.manual:
        reason = reason if version else "This name has no champion yet."
        promoted, reason = False, f"Promotion is manual. {reason}"
    figures = comparison.model_dump(exclude={"loss"}) if comparison else {}
    return Verdict(promoted=promoted, reason=reason, champion=version, **figures)


def _in_words(comparison: Comparison, version: int) -> str:
    low, high = comparison.interval
    outcome = "better than" if high < 0 else "worse than" if low > 0 else "not clearly better than"
    return (
        f"It is {outcome} version {version}: {comparison.loss} {figure(comparison.challenger_loss)}"
        f" against {figure(comparison.champion_loss)} on {comparison.rows:,} rows that neither was "
        f"trained on (difference {figure(low)} to {figure(high)})."
    )

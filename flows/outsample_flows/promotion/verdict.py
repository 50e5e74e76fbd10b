"""The rules by which a challenger becomes the champion."""

import shlex
from collections.abc import Sequence

from outsample.errors import figure, listed
from outsample_flows.promotion.comparison import Comparison, Meeting
from outsample_flows.results.candidate import Backtest, Candidate
from outsample_flows.results.result import Verdict

CLEARLY = 1.1  # times the naive forecast's loss
FEWEST_SERIES = 0.5  # as a share of the champion's


def judge(
    challenger: Candidate, champion: Candidate | None, version: int | None, meeting: Meeting
) -> Verdict:
    """`version` is the champion's. `champion` is None too if Outsample did not train it."""
    promoted, reason = _ruling(challenger, champion, version, meeting)
    if challenger.manual:
        reason = "This name has no champion yet." if promoted and version is None else reason
        promoted, reason = False, f"Promotion is manual. {reason}"
    figures = meeting.comparison.model_dump(exclude={"loss"}) if meeting.comparison else {}
    return Verdict(promoted=promoted, reason=reason, champion=version, **figures)


def _ruling(
    challenger: Candidate, champion: Candidate | None, version: int | None, meeting: Meeting
) -> tuple[bool, str]:
    """The first rule that applies."""
    blocking, succession = challenger.unaccepted(), meeting.succession
    if challenger.made_from:
        return False, f"It is version {challenger.made_from} with another decision rule."
    if challenger.backtest:  # a tie with the naive forecast still gives a fresh one
        blocking = [each for each in blocking if each != "no_signal"]
    elif version is None:
        # Where earlier versions were held back, one that learned nothing must not slip in.
        blocking = _of_kind("leakage", blocking) + _of_kind("no_signal", blocking) * meeting.later
    elif succession and succession.same_history:
        # After a change, the model as it was measured fails on just the rows that its refit learns.
        blocking = [each for each in blocking if each != "no_signal"]
    if blocking:
        flags = " ".join(f"--accept {shlex.quote(each)}" for each in blocking)
        return False, f"It has the finding {', '.join(blocking)}. If that is expected, add {flags}."
    if version is None:
        return True, "It is the first champion of this name."
    if challenger.backtest:
        return _of_a_forecaster(
            challenger.backtest, champion.backtest if champion else None, version, meeting
        )
    if champion and (flags := _lacking(challenger, champion)):
        return False, (
            f"Version {version} keeps rules that this model lacks. Train with {flags}, or if you "
            "meant the change, promote by hand."
        )
    if meeting.damage:
        healthy = "is healthy" if challenger.beats_baseline else "does not beat the baseline"
        return challenger.beats_baseline, (
            f"Version {version} can never be loaded, and this model {healthy}. {meeting.damage}."
        )
    leaks = _of_kind("leakage", champion.unaccepted(challenger.accepted) if champion else [])
    if leaks and challenger.beats_baseline:
        return True, (
            f"Version {version} has the finding {', '.join(leaks)}, so its loss means little. "
            "This model is clean, and beats the baseline."
        )
    kept = champion.constraints if champion else {}
    added = [name for name, way in challenger.constraints.items() if kept.get(name) != way]
    # It is meant to lose a little, so a comparison would keep a champion that breaks the rules.
    sound = challenger.beats_baseline and not challenger.contradicted
    if added and champion and sound and not (succession and succession.broken):
        return True, (
            f"Version {version} lacks the constraint on {listed(added)}. This model keeps it, and "
            "beats the baseline."
        )
    if succession and succession.follows:
        return True, f"It has newer rows than version {version}, and {succession.why}."
    doubt = f"It has newer rows, but {succession.why}. " if succession else ""
    if succession and succession.broken:
        return False, doubt.strip()
    if meeting.comparison is None:
        return False, f"{doubt}No fair comparison with version {version}: {meeting.unfair}."
    return meeting.comparison.interval[1] < 0, doubt + _in_words(meeting.comparison, version)


def _of_a_forecaster(
    ours: Backtest, theirs: Backtest | None, version: int, meeting: Meeting
) -> tuple[bool, str]:
    """The champion's forecast goes stale, so the challenger need only show that nothing broke."""
    if theirs and ours.latest < theirs.latest and not meeting.damage:
        return False, f"Its history ends before that of version {version}."
    if theirs and ours.series < FEWEST_SERIES * theirs.series and not meeting.damage:
        return False, (
            f"It has {ours.series:,} current series, and version {version} has {theirs.series:,}. "
            "If the data is whole, promote by hand."
        )
    if ours.low > CLEARLY * ours.baseline_loss and not meeting.damage:
        return False, (
            f"It is clearly worse than a naive forecast: {ours.loss} {figure(ours.test_loss)} "
            f"against {figure(ours.baseline_loss)}."
        )
    if meeting.comparison:
        return meeting.comparison.interval[0] <= 0, _in_words(meeting.comparison, version)
    if theirs and theirs.test == ours.test and not meeting.damage:
        worse = ours.low > theirs.test_loss
        return not worse, (
            f"It is {'' if worse else 'not clearly '}worse than version {version} on the same test "
            f"periods: {ours.loss} {figure(ours.test_loss)} against {figure(theirs.test_loss)}."
        )
    return (
        True,
        f"It is healthy, and its forecast is at least as fresh as that of version {version}.",
    )


def _lacking(challenger: Candidate, champion: Candidate) -> str:
    """The flags of the champion's rules that one forgotten flag would otherwise undo."""
    kept = champion.constraints.items() - challenger.constraints.items()
    flags = [f"--{direction} {shlex.quote(column)}" for column, direction in sorted(kept)]
    # Two losses' own rules are compared fairly. A threshold is seen by no loss, so it must stay.
    strict = champion.made_from or "--threshold" in champion.decision or not challenger.decision
    if strict and champion.decision not in ("", challenger.decision):
        flags.append(champion.decision)
    return " ".join(flags)


def _of_kind(kind: str, named: Sequence[str]) -> list[str]:
    return [each for each in named if each.partition(":")[0] == kind]


def _in_words(comparison: Comparison, version: int) -> str:
    low, high = comparison.interval
    meeting = "better than" if high < 0 else "worse than" if low > 0 else "not clearly better than"
    return (
        f"It is {meeting} version {version}: {comparison.loss} {figure(comparison.challenger_loss)}"
        f" against {figure(comparison.champion_loss)} on {comparison.rows:,} rows that neither was "
        f"trained on (difference {figure(low)} to {figure(high)})."
    )

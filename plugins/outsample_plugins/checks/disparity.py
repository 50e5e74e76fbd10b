"""Whether the groups of --by get the same answer at very different rates."""

from outsample.api import Assessment, Check, Evidence, Finding, Segment

FOUR_FIFTHS = 0.8  # the usual rule of thumb for adverse impact
RATE = "selection_rate"
FEWEST_ROWS = 30


class Disparity(Check):
    """With --by, one group gets an answer at under four fifths of another's rate."""

    name = "disparity"
    outcomes = ("class",)

    def examine(self, evidence: Evidence) -> list[Finding]:
        return self.assess(evidence)

    def assess(self, assessment: Assessment) -> list[Finding]:
        asked = [
            each
            for each in assessment.segments
            if not each.worst and RATE in each.intervals and each.rows >= FEWEST_ROWS
        ]
        findings, truth = [], assessment.test.truth
        for column in dict.fromkeys(each.column for each in asked):
            groups = [each for each in asked if each.column == column]
            # By their intervals, so that a small group's luck is not taken for the extreme.
            low = min(groups, key=lambda each: each.intervals[RATE][1])
            high = max(groups, key=lambda each: each.intervals[RATE][0])
            least, most = low.metrics[RATE], high.metrics[RATE]
            # Either answer may be the one that people want.
            if low.intervals[RATE][1] >= high.intervals[RATE][0] or (
                (ratio := min(least / most, (1 - most) / (1 - least))) >= FOUR_FIFTHS
            ):
                continue
            message = (
                f'The model answers "{truth.labels[truth.focus]}" for {_said(low)}, and for '
                f"{_said(high)}. The true shares are {low.metrics['actual_rate']:.1%} and "
                f"{high.metrics['actual_rate']:.1%}. Decide whether that difference is justified."
            )
            findings.append(self.found(message, [column], lowest=least, highest=most, ratio=ratio))
        return findings


def _said(segment: Segment) -> str:
    return f'{segment.metrics[RATE]:.1%} of the rows where "{segment.column}" is {segment.group}'

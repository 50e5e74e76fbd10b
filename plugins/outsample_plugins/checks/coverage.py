"""Whether the prediction intervals hold."""

from dataclasses import replace

import numpy as np

from outsample.api import Assessment, Check, Evidence, Finding, GroupedLoss

MATERIAL, GROSS = 0.05, 0.15  # shares of the rows
FALSE_ALARMS = 0.002


class Coverage(Check):
    """The prediction intervals enclose far fewer answers than they should."""

    name = "coverage"
    outcomes = None

    def examine(self, evidence: Evidence) -> list[Finding]:
        return self.assess(evidence)

    def assess(self, assessment: Assessment) -> list[Finding]:
        from scipy.special import bdtr

        test, promised = assessment.test, assessment.coverage
        truth = replace(test.truth, inputs=test.inputs)
        metrics = assessment.task.row_metrics(test.predictions, truth, assessment.shipped_loss)
        if promised is None or (inside := metrics.get("coverage")) is None:
            return []
        missed = GroupedLoss.of_rows(1.0 - inside, truth.weights, test.units)
        covered = 1 - missed.mean
        by_rows = bdtr(np.round(covered * len(truth)), len(truth), promised) < FALSE_ALARMS / 10
        # A few groups or periods cannot prove much, but a gross shortfall is worth saying even so.
        plain = missed.chance(above=1 - promised) < FALSE_ALARMS or covered < promised - GROSS
        if covered > promised - MATERIAL or not (by_rows and plain):
            return []
        message = (
            f"The {promised:.0%} prediction intervals enclosed only {covered:.0%} of the answers. "
            "These rows are harder than those that set the intervals, so do not rely on `lower` "
            "and `upper`. Train on rows that are more like them."
        )
        return [self.found(message, covered=covered, promised=promised)]

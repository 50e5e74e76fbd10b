"""Whether the model has learned anything."""

from outsample.api import Assessment, Check, Evidence, Finding, figure

ON_TEST_ROWS = 0.015
ON_ALL_ROWS = 0.003  # stricter, because the validation rows chose the model
AGREEING = 0.3


class NoSignal(Check):
    """The model is not shown to beat the best constant, or the best naive forecast."""

    name = "no_signal"
    outcomes = None

    def examine(self, evidence: Evidence) -> list[Finding]:
        from scipy.special import ndtr, ndtri

        test, validation = evidence.test, evidence.validation
        luck = (test.baseline - test.losses).chance()
        if luck < ON_TEST_ROWS:
            return []
        # A few test rows cannot show even a clear signal. Many more were held out in validation.
        earlier = (validation.baseline - validation.losses).chance(above=evidence.optimism)
        together = ndtr((ndtri(luck) + ndtri(earlier)) / 2**0.5)
        if together < ON_ALL_ROWS and luck < AGREEING:
            return []
        return self._unproven(evidence)

    def assess(self, assessment: Assessment) -> list[Finding]:
        test, answers = assessment.test, assessment.test.truth.values
        if answers.size and (answers == answers[0]).all():  # the baseline knows that one answer
            return []
        return (
            []
            if (test.baseline - test.losses).chance() < ON_TEST_ROWS
            else self._unproven(assessment)
        )

    def _unproven(self, evidence: Assessment) -> list[Finding]:
        ours, trivial = evidence.test.losses.mean, evidence.test.baseline.mean
        verdict = "a gain that luck could explain" if ours < trivial else "so it is no better"
        message = (
            f"The model is not shown to beat {evidence.trivial}: its test loss is "
            f"{figure(ours)} against {figure(trivial)}, {verdict}. Do not rely on it; bring more "
            "rows, or inputs that say more about the target."
        )
        return [self.found(message, test_loss=ours, baseline_loss=trivial)]

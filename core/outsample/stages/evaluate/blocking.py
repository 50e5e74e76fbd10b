"""The findings that hold a model back, unless the user accepts them."""

from collections.abc import Collection, Sequence

from outsample.api import Finding
from outsample.spec.run import BLOCKING


def objections(findings: Sequence[Finding]) -> list[str]:
    named = [
        name
        for finding in findings
        if finding.kind in BLOCKING
        for name in [f"{finding.kind}:{column}" for column in finding.columns] or [finding.kind]
    ]
    return list(dict.fromkeys(named))


def unaccepted(findings: Sequence[Finding], accepted: Collection[str]) -> tuple[Finding, ...]:
    return tuple(each for each in findings if set(objections([each])) - set(accepted))

"""What is held against a version: its blocking findings, and those that were accepted."""

from collections.abc import Collection, Sequence

from pydantic import BaseModel

from outsample.api import Finding
from outsample.spec.run import BLOCKING

CANDIDATE = "outsample.candidate"
"""The version's tag that holds it."""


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


def unaccepted(findings: Sequence[Finding], accepted: Collection[str]) -> tuple[Finding, ...]:
    return tuple(each for each in findings if set(objections([each])) - set(accepted))

"""What is held against a version: its blocking findings, and those that were accepted."""

from collections.abc import Sequence

from pydantic import BaseModel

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

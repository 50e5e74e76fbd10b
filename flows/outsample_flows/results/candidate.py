"""What is held against a version: its blocking findings, and those that were accepted."""

from collections.abc import Sequence

from pydantic import BaseModel

CANDIDATE = "outsample.candidate"
"""The version's tag that holds it."""


class Backtest(BaseModel):
    latest: float
    """As `Result.latest`."""
    loss: str
    test_loss: float
    low: float
    """The lower end of its interval."""
    baseline_loss: float
    series: int
    horizon: int

    @property
    def test(self) -> tuple[float | str, ...]:
        """What two forecasters share if their test losses can be set side by side."""
        return self.latest, self.loss, self.series, self.horizon


class Candidate(BaseModel):
    """What the rules know of a version, without its model."""

    objections: list[str]
    """Its blocking findings, as `accept` would name them."""
    accepted: list[str]
    beats_baseline: bool
    manual: bool
    constraints: dict[str, str] = {}
    contradicted: bool = False
    """Whether the data goes against one of those."""
    decision: str = ""
    """The flags that give its decision rule, if it has one of its own."""
    made_from: int | None = None
    """The version to which `outsample decide` gave that rule."""
    backtest: Backtest | None = None
    """Of a forecaster."""

    def unaccepted(self, also: Sequence[str] = ()) -> list[str]:
        return [each for each in self.objections if each not in (*self.accepted, *also)]

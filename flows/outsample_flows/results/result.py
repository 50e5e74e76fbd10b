"""What a run reports: the flow's return value, and the object that `--json` prints."""

from pydantic import BaseModel, ConfigDict

from outsample.api import Finding, Segment


class Verdict(BaseModel):
    """Whether a model became the champion, and why. The figures are there if it was compared."""

    promoted: bool
    reason: str
    champion: int | None = None
    """The version that was champion before."""
    rows: int | None = None
    challenger_loss: float | None = None
    champion_loss: float | None = None
    interval: tuple[float, float] | None = None
    """For the challenger's loss less the champion's. Each end is a one-sided 95% bound."""

    @property
    def figures(self) -> dict[str, float]:
        """As MLflow's metrics."""
        named = self.model_dump(include={"rows", "challenger_loss", "champion_loss"})
        named |= zip(("interval_low", "interval_high"), self.interval or (), strict=False)
        return {f"promotion.{key}": value for key, value in named.items() if value is not None}


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    run_id: str
    model_uri: str = ""
    """A folder, while the model is not `delivered`."""
    delivered: bool = False
    """Whether MLflow has the model."""
    promoted: bool = False
    promotion: Verdict = Verdict(promoted=False, reason="")
    task: str
    loss: str
    train_loss: float
    validation_loss: float
    corrected_loss: float
    """The validation loss, plus the optimism of having chosen the model by it."""
    test_loss: float
    test_interval: tuple[float, float]
    gap: float
    baseline_loss: float
    metrics: dict[str, float]
    test_rows: int
    trials: int
    members: dict[str, float]
    """Each hypothesis class's weight in the model."""
    refitted: bool
    fingerprint: str
    in_words: str
    notes: list[str]
    findings: list[Finding]
    segments: list[Segment] = []
    """The groups of --by on the test rows, and where the model does worst."""
    constraints: dict[str, str] = {}
    """By input: "increasing" or "decreasing"."""
    decision: str | None = None
    """How a probability becomes an answer, where that is not just the likeliest class."""
    latest: float | None = None
    """Of a forecaster: the time of its newest answer, as a number or as days since 1970."""
    series: int | None = None
    """How many go on to about then."""
    needs_future: bool = False
    """Of a forecaster: whether `predict` must be given the planned values."""
    effective_rows: tuple[float, float] | None = None
    """With --label-end: how many separate labels the development and test rows amount to."""
    remarks: list[str] = []
    """Like `notes`, which are about reading the data, but about measuring the model."""
    report: str | None = None
    """The path of the HTML report."""

    @property
    def figures(self) -> dict[str, float]:
        """As MLflow's metrics: each loss and count here, under its own name."""
        named = {
            key: value for key, value in self if type(value) in (int, float) and key != "latest"
        }
        named["test_interval_low"], named["test_interval_high"] = self.test_interval
        named |= {f"metrics.{name}": value for name, value in self.metrics.items()}
        named |= zip(
            ("effective_rows", "effective_test_rows"), self.effective_rows or (), strict=False
        )
        for finding in reversed(self.findings):  # the first of a kind is the one that leads
            named |= {f"{finding.kind}.{name}": value for name, value in finding.figures.items()}
        return named

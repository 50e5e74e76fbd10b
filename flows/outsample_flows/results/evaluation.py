"""What `outsample evaluate` reports."""

from pydantic import BaseModel

from outsample.api import Finding, Segment
from outsample.errors import figure
from outsample_flows.results.lines import finding_lines, paragraph, segment_lines


class EvaluationResult(BaseModel):
    model: str
    loss_name: str
    loss: float
    interval: tuple[float, float]
    """A 95% interval for the loss on new rows like these."""
    baseline_loss: float
    metrics: dict[str, float]
    segments: list[Segment]
    findings: list[Finding]
    rows: int
    trained_rows: int | None
    """How many of them the model was trained on. None if that cannot be told."""
    new_rows_loss: float | None
    """On the others."""
    in_words: str
    notes: list[str]
    report: str | None = None

    def summary(self) -> str:
        low, high = self.interval
        lines = [
            *finding_lines(self.findings),
            *paragraph(self.in_words),
            f"Loss ({self.loss_name}; lower is better)",
            f"  these rows  {figure(self.loss)}  ({self.rows:,} rows; 95% interval "
            f"{figure(low)} to {figure(high)})",
            f"  baseline    {figure(self.baseline_loss)}",
            "",
            *paragraph(", ".join(f"{name} {figure(each)}" for name, each in self.metrics.items())),
            *segment_lines(self.segments),
            *paragraph(" ".join(self.notes)),
            *([f"Report: {self.report}"] if self.report else []),
        ]
        return "\n".join(lines).rstrip()

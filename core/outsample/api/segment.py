"""A model's figures in a part of the rows."""

from pydantic import BaseModel, ConfigDict


class Segment(BaseModel):
    """The rows in which one column has a value, or lies in a band. Intervals are of 95%."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    column: str
    group: str
    rows: int
    loss: float | None
    """None where it is not defined, as for AUC in rows of one class."""
    interval: tuple[float, float] | None
    metrics: dict[str, float] = {}
    """The means of `Task.row_metrics`."""
    intervals: dict[str, tuple[float, float]] = {}
    """Of those metrics, where the rows are enough to give one."""
    worst: bool = False
    """Whether it was found by looking for where the model does worst, and not asked for."""
    others_loss: float | None = None
    """Of such a one: the loss in all the other rows."""

"""What a check reports."""

from pydantic import BaseModel, ConfigDict


class Finding(BaseModel):
    """A reason to doubt a model or its estimate."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: str
    """Such as "leakage": the name of the check that made it."""
    columns: list[str] = []
    message: str
    """The evidence and what to do, in one or two plain sentences."""
    figures: dict[str, float] = {}
    """The numbers in the message. MLflow has each as the metric `<kind>.<name>`."""

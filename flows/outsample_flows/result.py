"""What a run reports: the flow's return value, and the object that `--json` prints."""

from pydantic import BaseModel, ConfigDict

from outsample.api import Finding


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    run_id: str
    model_uri: str
    promoted: bool
    task: str
    loss: str
    train_loss: float
    validation_loss: float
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

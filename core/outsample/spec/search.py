"""Settings that say what is searched, for how long, and by which loss."""

from typing import Literal

from pydantic import Field

from outsample.spec.section import Names, PartName, PartNames, Section

DEFAULT_BUDGET = 60.0


class SearchSpec(Section):
    loss: PartName | None = Field(
        default=None, description="How bad a miss is, such as absolute_error or cost:fn=10,fp=1."
    )
    threshold: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="Answer with the positive class where its probability is above this.",
    )
    increasing: Names = Field(
        default=(), description="A column with which the answer may only rise. Repeatable."
    )
    decreasing: Names = Field(
        default=(), description="A column with which the answer may only fall. Repeatable."
    )
    hypothesis: PartNames = Field(
        default=(), description="Search only this model family, such as lightgbm. Repeatable."
    )
    optimizer: PartNames = Field(default=(), description="Search only this optimizer. Repeatable.")
    training_loss: PartNames = Field(
        default=(), description="Train only under this loss. Repeatable."
    )
    encoder: PartNames = Field(
        default=(), description="Set up an encoder, as in embeddings:model=NAME. Repeatable."
    )
    tuning: Literal["tpe", "random", "none"] = Field(
        default="tpe", description="After the starting points: tpe, random or none."
    )
    sampler: PartName | None = Field(
        default=None, description="An Optuna sampler in place of ours, such as tpe, random or qmc."
    )
    pruner: PartName | None = Field(
        default=None, description="An Optuna pruner in place of ours, such as median or nop."
    )
    ensembler: PartName | None = Field(
        default=None, description="What weighs the trials into one model: greedy or best."
    )
    budget: float | None = Field(
        default=None, gt=0, description="Seconds to spend: 60, unless only --trials is given."
    )
    trials: int | None = Field(
        default=None,
        ge=1,
        description="How many trials to run. With no --budget, the run repeats exactly.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds the split and the search.")
    workers: int | None = Field(
        default=None, ge=0, description="Worker processes: one a core by default, 0 to use none."
    )
    max_latency: float | None = Field(
        default=None, gt=0, description="The most milliseconds that predicting one row may take."
    )
    job_timeout: float | None = Field(
        default=None, gt=0, description="Seconds after which one fit is taken to hang."
    )
    worker_memory: float | None = Field(
        default=None, gt=0, description="Megabytes that a worker may hold. Default: its share."
    )

    @property
    def seconds(self) -> float | None:
        """The budget in force. None means that no choice may read the clock."""
        return DEFAULT_BUDGET if self.budget is None and self.trials is None else self.budget

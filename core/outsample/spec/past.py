"""Settings that make labels and inputs out of rows in time."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from outsample.spec.section import Names, PartName
from outsample.spec.split import SplitSpec


class PastSpec(SplitSpec):
    labeler: PartName | None = Field(
        default=None,
        description="Makes the answers from price bars, such as triple_barrier:horizon=10. "
        "--target is then the closing price.",
    )
    lag: Names = Field(
        default=(),
        description="With --time, a column whose past becomes inputs: the target too. Repeatable.",
    )
    lags: tuple[PositiveInt, ...] = (1, 2, 3, 7)
    windows: tuple[PositiveInt, ...] = (5, 20, 60)

    @model_validator(mode="after")
    def _needs_order(self) -> Self:
        for flag, given in (("--labeler", self.labeler), ("--lag", self.lag)):
            if given and not self.time:
                raise ValueError(f"{flag} needs --time, the column that puts the rows in order.")
        if self.labeler and self.label_end:
            raise ValueError("A --labeler knows when its labels end. Leave out --label-end.")
        return self

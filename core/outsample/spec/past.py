"""Settings that make labels and inputs out of rows in time."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer, PositiveInt, model_validator

from outsample.spec.section import Names, PartName, several
from outsample.spec.split import SplitSpec

LAGS, WINDOWS = (1, 2, 3, 7), (5, 20, 60)


def _sizes(value: Any) -> Any:
    """From 24, "1,24", "none" or a list."""
    value = () if isinstance(value, str) and value == "none" else value
    return [
        n for each in several(value) for n in (each.split(",") if isinstance(each, str) else [each])
    ]


Sizes: TypeAlias = Annotated[
    tuple[PositiveInt, ...],
    BeforeValidator(_sizes),
    PlainSerializer(lambda sizes: sizes or "none", when_used="json"),
]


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
    lags: Sizes | None = Field(
        default=None,
        description="How many rows back --lag reads. Default: 1,2,3,7 and the season.",
    )
    windows: Sizes | None = Field(
        default=None, description="How many rows --lag averages, or none. Default: 5,20,60."
    )

    @model_validator(mode="after")
    def _needs_order(self) -> Self:
        for flag, given in (("--labeler", self.labeler), ("--lag", self.lag)):
            if given and not self.time:
                raise ValueError(f"{flag} needs --time, the column that puts the rows in order.")
        if self.labeler and self.label_end:
            raise ValueError("A --labeler knows when its labels end. Leave out --label-end.")
        return self

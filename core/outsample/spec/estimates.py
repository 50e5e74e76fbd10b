"""Settings that say what is reported beside the model's answers."""

from pydantic import Field

from outsample.spec.section import Names, Section


class EstimatesSpec(Section):
    coverage: float = Field(
        default=0.9,
        gt=0,
        lt=1,
        description="The share of new rows that a regression's lower and upper should enclose.",
    )
    by: Names = Field(
        default=(), description="Measure the model in each group of this column. Repeatable."
    )
    background_rows: int = Field(
        default=128,
        ge=0,
        le=2000,
        description="How many training rows the model keeps, to explain its answers against.",
    )
    no_report: bool = Field(default=False, description="Skip the HTML report and its extra fits.")

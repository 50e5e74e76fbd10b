"""Settings that say what is reported beside the model's answers."""

from pydantic import Field

from outsample.spec.section import Section


class EstimatesSpec(Section):
    coverage: float = Field(
        default=0.9,
        gt=0,
        lt=1,
        description="The share of new rows that a regression's lower and upper should enclose.",
    )
    no_report: bool = Field(default=False, description="Skip the HTML report and its extra fits.")
